"""The two ways in which a command fails."""

from .rig.errors import InputError, RigError

__all__ = ["InputError", "RigError", "RunError"]


class RunError(RuntimeError):
    """A run could not start or go on. The message names the cause; the commands exit with status 1."""
