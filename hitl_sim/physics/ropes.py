"""Massless ropes, straight or over point sheaves. Ropes with mass share the record, and are in chains.py."""

from __future__ import annotations

import math

import numpy as np

from ..kernel.jit import inner
from ..kernel.memory import Record, record
from .joints import line, one_way_force, parting_speed, pull_together

ROPE = record(
    "length force force_a force_b broken energy breaking_force "
    "unstretched_length stiffness damping "  # of the whole if it is massless, otherwise of one segment
    "sheave_loss "  # the logarithm of the largest ratio of tensions across a sheave
    "node_mass node_mobility",  # the second is the inverse of the first, except while settling
    "a b first_span span_count first_node segments cut is_stale",  # it has either spans or segments
)
SPAN = record(
    "length dx dy dz growth share "  # `share` is its tension over the first span's
    "grip",  # the tension that the sheave at its start adds
    "a b",
)


@inner
def _share_tension(rope: Record, spans: np.ndarray, tension: float, growth: float, h: float) -> float:
    """Each sheave holds a difference of tension, like a stuck bearing, up to what its efficiency allows.

    Returns the first span's tension. The mean over the rope's length stays `tension`.
    """
    first = spans[rope.first_span]
    behind, behind_growth, weighted, share = first.length, first.growth, first.length, 1.0
    for index in range(rope.first_span + 1, rope.first_span + rope.span_count):
        span = spans[index]
        passing = growth * behind / rope.length - behind_growth  # the speed of the rope over the sheave, towards b
        ratio = (span.grip + rope.stiffness * passing * h) / tension
        ratio = min(max(ratio, -rope.sheave_loss), rope.sheave_loss)
        if h > 0.0:
            span.grip = ratio * tension
        share *= math.exp(ratio)
        span.share = share
        behind, behind_growth, weighted = (
            behind + span.length,
            behind_growth + span.growth,
            weighted + share * span.length,
        )
    return float(tension * rope.length / weighted)


@inner
def add_rope_forces(ropes: np.ndarray, spans: np.ndarray, joints: np.ndarray, world: Record, h: float) -> None:
    """`h` is the time since the last call; 0 leaves the sheaves and the rope's integrity as they are."""
    for index in range(len(ropes)):
        rope = ropes[index]
        if rope.segments:
            continue
        first, end = rope.first_span, rope.first_span + rope.span_count
        rope.length = growth = 0.0
        for at in range(first, end):
            span = spans[at]
            span.length, direction = line(joints[span.a], joints[span.b])
            span.dx, span.dy, span.dz = direction
            span.growth, span.share = parting_speed(joints[span.a], joints[span.b], direction), 1.0
            rope.length += span.length
            growth += span.growth
        stretch = 0.0 if rope.broken else max(rope.length - rope.unstretched_length, 0.0)
        greatest = tension = one_way_force(rope.stiffness * stretch, rope.damping, stretch, growth, world.h)
        if rope.sheave_loss > 0.0 and tension > 0.0:
            tension = _share_tension(rope, spans, tension, growth, h)
            for at in range(first, end):
                greatest = max(greatest, tension * spans[at].share)
        if greatest > rope.breaking_force and h > 0.0:
            rope.broken, greatest, tension, stretch = 1.0, 0.0, 0.0, 0.0
        rope.force, rope.force_a, rope.force_b = greatest, tension, tension * spans[end - 1].share
        rope.energy = 0.5 * rope.stiffness * stretch * stretch
        for at in range(first, end):
            span = spans[at]
            pull_together(joints[span.a], joints[span.b], (span.dx, span.dy, span.dz), tension * span.share)
