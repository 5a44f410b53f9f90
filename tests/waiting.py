"""Waiting for what another process, or a page, does in its own time."""

import time


def wait_until(read, seconds, holds=bool):
    """Fails with the last reading, if none holds in time."""
    deadline = time.monotonic() + seconds
    while not holds(reading := read()):
        assert time.monotonic() < deadline, f"still {reading!r} after {seconds} seconds"
        time.sleep(0.05)
