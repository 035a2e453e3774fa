"""Rotations in numpy. scipy has them, but importing it would slow every command's start."""

from __future__ import annotations

import numpy as np


def rotation_matrix(turn: np.ndarray) -> np.ndarray:
    """Returns the matrix of a right-handed turn about this vector, by its length in radians."""
    angle, cross = np.linalg.norm(turn), np.cross(np.eye(3), turn)
    return np.asarray(np.eye(3) + np.sinc(angle / np.pi) * cross + np.sinc(angle / np.pi / 2) ** 2 / 2 * cross @ cross)


def frame_about(axis: np.ndarray) -> np.ndarray:
    """Returns as rows the unit vector along `axis`, and two across it that make a right-handed frame."""
    along = axis / np.linalg.norm(axis)
    across = np.cross(along, np.eye(3)[np.abs(along).argmin()])
    across /= np.linalg.norm(across)
    return np.array([along, across, np.cross(along, across)])
