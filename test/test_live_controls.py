"""Services, sliders and viewers of a live run."""

import io
import math
import os
import re
import signal
from xml.etree import ElementTree

import numpy as np
import pytest

from hitl_sim import load_rig
from hitl_sim.launcher.options import RunOptions
from hitl_sim.live.run import LiveRun

pytest.importorskip("rclpy")

from live_support import nanoseconds, values
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray


def set_parameter(live, name, value):
    return live.call(
        "physics/set_parameters", SetParameters, parameters=[Parameter(name, value=value).to_parameter_msg()]
    ).results[0]


def test_pause_step_sliders_and_reset(live):
    physics, daq = live.trace(), live.trace("daq")
    live.run("oscillator_actuator", "--paused")
    live.until_state("paused")
    for _ in range(4):
        assert live.call("step", Trigger).success
    live.until(lambda: physics.messages and physics.times()[-1] == 0.04)

    (described,) = live.call("physics/describe_parameters", DescribeParameters, names=["ram_loop.target"]).descriptors
    assert (described.floating_point_range[0].from_value, described.floating_point_range[0].to_value) == (2, 8)
    for bad in (9.0, math.nan, math.inf, "far", True):
        result = set_parameter(live, "ram_loop.target", bad)
        assert not result.successful
        assert "ram_loop.target" in result.reason
    pushed = physics.last("mass.ax")
    assert set_parameter(live, "mass.damping", 20).successful  # an integer
    live.until(
        lambda: physics.last("mass.ax") == pytest.approx(pushed - 4 * physics.last("mass.vx")),
        "the change to show while paused",
    )
    assert physics.times()[-1] == 0.04
    for target in np.linspace(2, 7, 50):
        set_parameter(live, "ram_loop.target", float(target))
    assert live.call("resume", Trigger).success
    assert not live.call("step", Trigger).success
    live.until(lambda: physics.last("ram.length") == pytest.approx(7, abs=0.01) and daq.last("ram_loop.target") == 7)
    assert values(live.statuses[-1].status[1]) == {"mass.damping": "20.0", "ram_loop.target": "7.0"}

    assert live.call("pause", Trigger).success
    assert live.call("reset", Trigger).success
    live.until(lambda: live.status()["resets"] == "1" and physics.times()[-1] == 0 == daq.times()[-1])
    assert (physics.last("ram.length"), physics.last("mass.x")) == (5, 0)
    # A fresh integral, and the slider's target.
    assert daq.last("ram_loop.output") == pytest.approx(2.5 + 10 * 2 * 0.01)
    live.call("step", Trigger)
    live.call("step", Trigger)
    live.until(lambda: physics.last("ram.length") > 5.3, "control to resume")
    assert min(np.diff([nanoseconds(message) for message in physics.messages])) >= 0


def test_the_step_allows_for_the_whole_range_of_every_slider():
    rig = load_rig("oscillator")
    rig = type(rig)(**{**rig.given(), "sliders": {"coil.stiffness": [1, 1e7], "mass.mass": [0.01, 5]}})
    run = LiveRun(rig, RunOptions())
    run.slide({"coil.stiffness": 1e7, "mass.mass": 0.01})
    for _ in range(100):
        run.advance(0)
        assert -1e-9 <= run.machine.read("mass.x") <= 6 + 1e-9


def test_markers_and_every_curve_of_the_layout_are_published(live, cli, tmp_path):
    traces = {f"{live.namespace}/traces/{source}": live.trace(source) for source in ("physics", "sensors", "daq")}
    live.run("crane")
    live.until_state("running")
    live.until(lambda: all(trace.messages for trace in traces.values()) and "visualizer" in live.node.get_node_names())
    cli("export", "crane", "--plotjuggler", "a.xml", "--namespace", live.namespace)
    published = {f"{topic}/{name}/position" for topic, trace in traces.items() for name in trace.messages[0].name}
    curves = {curve.get("name") for curve in ElementTree.parse(tmp_path / "a.xml").iter("curve")}
    assert len(curves) > 10
    assert curves <= published

    assert live.node.count_subscribers("poses") == 0  # the visualizer is idle
    markers = live.collect("markers", MarkerArray)
    live.until(lambda: len(markers) > 30)
    gaps = np.diff([nanoseconds(array.markers[0]) for array in markers]) / 1e9
    assert np.median(gaps) >= 0.025
    assert {marker.ns for marker in markers[-1].markers} == {
        "ground",
        "joints",
        "ropes",
        "actuators",
        "forces",
        "labels",
    }


def test_viewers_that_are_missing_frozen_or_killed_do_not_disturb_the_loop(live, tmp_path):
    pytest.importorskip("viser")
    fake = live.write("rviz2", '#!/bin/sh\ncp "$2" shown.rviz\nexec sleep 200\n')
    fake.chmod(0o755)
    states, _ = live.collect("joint_states", JointState), live.collect("markers", MarkerArray)
    run = live.run(
        "hanging_stage",
        "--view",
        "--view-port",
        0,
        "--rviz",
        "--plotjuggler",
        PATH=os.pathsep.join([str(tmp_path), "/usr/bin", "/bin"]),
        AMENT_PREFIX_PATH="",
    )
    live.until(lambda: "in a browser" in run.output and states and (tmp_path / "shown.rviz").exists())
    assert f"{live.namespace}/markers" in (tmp_path / "shown.rviz").read_text()
    viewers = [run.node("viewer"), run.node("visualizer")]
    for viewer in viewers:
        viewer.suspend()
    frozen_at = len(states)
    live.until(lambda: len(states) > frozen_at + 400, "four seconds of ticks")
    for viewer in viewers:
        viewer.kill()
    live.until(lambda: len(states) > frozen_at + 500 and "goes on without it" in run.output)
    assert float(values(live.latest("physics: loop"))["lost_time_s"]) == 0
    run.popen.send_signal(signal.SIGINT)
    assert live.finish(run) == 0
    assert "plotjuggler is not installed, so the run goes on" in run.output


def page_address(live, run):
    return live.until(lambda: re.search(r"http://127.0.0.1:\d+", run.output), "the page's address")[0]


def test_the_page_refuses_foreign_origins_and_cannot_be_shared():
    viser = pytest.importorskip("viser")
    from websockets.exceptions import InvalidStatus
    from websockets.sync.client import connect

    from hitl_sim.view.server import local_server

    server = local_server(0, "test")
    own, protocol = f"127.0.0.1:{server.get_port()}", [f"viser-v{viser.__version__}"]
    try:
        assert server.get_host() == "127.0.0.1"
        assert not server._websock_server._incoming_handlers.get(viser._messages.ShareUrlRequest)
        assert server._websock_server._incoming_handlers[viser._messages.ShareUrlDisconnect]  # this is the right table
        with connect(f"ws://{own}", origin=f"http://{own}", subprotocols=protocol, proxy=None) as socket:
            assert socket.recv(10)
        for origin in ("http://example.invalid", "http://127.0.0.1:1", "null"):
            with pytest.raises(InvalidStatus, match="403"):
                connect(f"ws://{own}", origin=origin, subprotocols=protocol, proxy=None)
    finally:
        server.stop()


def test_the_browser_page(live, browser):
    from matplotlib.image import imread

    trace = live.trace()
    run = live.run("oscillator", "--view", "--view-port", 0, "--paused")
    address, requests = page_address(live, run), []
    page = browser.new_page(viewport={"width": 1000, "height": 600})
    page.set_default_timeout(120_000)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)

    def blue(columns, rows=slice(None)):
        """The columns of the blue pixels in a part of the page."""
        red, _, blue = imread(io.BytesIO(page.screenshot()))[rows, columns, :3].transpose(2, 0, 1)
        return np.nonzero(blue > red + 0.25)[1]

    def mass():
        return blue(slice(0, 570))

    def curve():
        return blue(slice(930, 985), slice(280, None))  # the newest end of the plots

    page.get_by_text("paused, t = 0.00 s").wait_for()
    live.until(lambda: len(mass()) > 50, "the mass to be drawn")
    start, empty = mass().mean(), len(curve())
    page.get_by_role("button", name="Step").click()
    page.get_by_text("paused, t = 0.01 s").wait_for()
    for _ in range(69):
        live.call("step", Trigger)
    live.until(lambda: (mass() > start + 60).sum() > 50, "the mass to move on the page")
    live.until(lambda: len(curve()) > empty + 50, "the plot to fill")

    live.until(lambda: trace.messages and trace.times()[-1] == 0.7, "the traces that queued up meanwhile")
    force, thumb = trace.last("coil.force"), page.get_by_role("slider").first.bounding_box()
    page.mouse.move(thumb["x"] + 2, thumb["y"] + 2)
    page.mouse.down()
    page.mouse.move(999, thumb["y"] + 2, steps=3)
    page.mouse.up()
    live.until(lambda: trace.last("coil.force") == pytest.approx(5 * force), "the stiffness to go from 100 to 500")

    page.reload()
    page.get_by_role("button", name="Reset").click()
    live.until(lambda: live.status()["resets"] == "1")
    assert all(url.startswith((address, "data:", "blob:")) for url in requests)
