"""The yardsticks for the live loop: an empty loop, and a relay on rclpy's stock executor. Each runs as a process."""

import contextlib
import math
import statistics
import sys
import time


def empty_loop(rate: float, duration: float, spin: float = math.inf) -> None:
    """Prints the share of deadlines that a loop with nothing to do misses by over half a period, and its worst delay.

    It sleeps until `spin` seconds before each.
    """
    began, missed, worst, count = time.perf_counter(), 0, 0.0, round(rate * duration)
    for tick in range(1, count + 1):
        if (rest := began + tick / rate - spin - time.perf_counter()) > 0:
            time.sleep(rest)
        while (late := time.perf_counter() - began - tick / rate) < 0:
            pass
        missed, worst = missed + (late > 0.5 / rate), max(worst, late)
    print(missed / count, worst)


def relay(hop: float, rate: float, duration: float) -> None:
    """Hop 0 sends a message around through hops 1 and 2, and prints the median time that it takes."""
    import rclpy
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from sensor_msgs.msg import Joy

    rclpy.init()
    node, delays = rclpy.create_node(f"hop_{hop:.0f}", namespace="/bare_relay"), []
    publisher = node.create_publisher(Joy, f"hop_{(hop + 1) % 3:.0f}", 100)

    def send() -> None:
        message = Joy(axes=[0.0] * 16)
        message.header.frame_id = repr(time.perf_counter())
        publisher.publish(message)

    def arrive(message: Joy) -> None:
        delays.append(time.perf_counter() - float(message.header.frame_id))
        if len(delays) >= rate * duration:
            print(statistics.median(delays))
            sys.exit()

    node.create_subscription(
        Joy,
        f"hop_{hop:.0f}",
        publisher.publish if hop else arrive,
        QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT),
    )
    if not hop:
        node.create_timer(1 / rate, send)
    with contextlib.suppress(rclpy.executors.ExternalShutdownException):
        rclpy.spin(node)


if __name__ == "__main__":
    {"empty_loop": empty_loop, "relay": relay}[sys.argv[1]](*map(float, sys.argv[2:]))
