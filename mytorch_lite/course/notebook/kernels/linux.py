"""Three things that Linux does for a process and that Python has no function for."""

import ctypes
import os
import signal

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_CAPABILITY_VERSION_3, _CAP_DAC_OVERRIDE = 0x20080522, 1 << 1


def die_with_parent() -> None:
    """Be killed when the parent ends, even if that is by SIGKILL."""
    _call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL)


def adopt_orphans() -> None:
    """Become the parent of any descendant whose own parent ends."""
    _call("prctl", _PR_SET_CHILD_SUBREAPER, 1)


def drop_capabilities() -> None:
    """Give up root's powers, but for one: Python itself may lie in another user's folder."""
    header, held = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)()
    _call("capget", header, held)
    kept = held[0] & _CAP_DAC_OVERRIDE
    _call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))  # effective and permitted


def _call(function: str, *arguments: object) -> None:
    if ctypes.CDLL(None, use_errno=True)[function](*arguments) == -1:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
