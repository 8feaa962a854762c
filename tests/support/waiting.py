"""Waiting for what another thread or process does."""

import time

PATIENCE = 60


def eventually(condition):
    """What `condition` returns, once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
