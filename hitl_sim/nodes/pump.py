"""Runs the callbacks of subscriptions and services from one reusable wait set.

rclpy's executors build a new wait set and a task for every message, which takes longer than our callbacks.
"""

from __future__ import annotations

import time

from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

_SERVICE_INTERVAL = 0.01  # each entity in a wait adds to the delay of every message, so services join only some waits


class Pump:
    def __init__(self, *nodes: Node) -> None:
        self._subscriptions = [subscription for node in nodes for subscription in node.subscriptions]
        self._services = [service for node in nodes for service in node.services]
        self._services_due = 0.0
        self._wait_set = rclpy_implementation.WaitSet(
            len(self._subscriptions), 0, 0, 0, len(self._services), 0, nodes[0].context.handle
        )

    def spin(self, timeout: float) -> bool:
        """Waits until something arrives, for `timeout` seconds at most, and handles it. Returns whether anything did.

        The callback of a raw subscription also gets the message's information.
        """
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in self._subscriptions:
            wait_set.add_subscription(subscription.handle)
        if (now := time.perf_counter()) >= self._services_due:
            self._services_due = now + _SERVICE_INTERVAL
            for service in self._services:
                wait_set.add_service(service.handle)
        wait_set.wait(max(int(timeout * 1e9), 0))
        if ready := wait_set.get_ready_entities("subscription"):
            for subscription in self._subscriptions:
                if subscription.handle.pointer in ready and (
                    taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)
                ):
                    subscription.callback(*taken[: 2 if subscription.raw else 1])
        has_arrived = bool(ready)
        if ready := wait_set.get_ready_entities("service"):
            for service in self._services:
                if service.handle.pointer in ready:
                    request, header = service.handle.service_take_request(service.srv_type.Request)
                    if header is not None:
                        service.send_response(service.callback(request, service.srv_type.Response()), header)
        return has_arrived or bool(ready)
