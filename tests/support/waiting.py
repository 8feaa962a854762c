"""Waiting for what another thread or process does."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE = 60


def eventually(condition):
    """What `condition` returns, once that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def awaited(coroutine):
    """Its result, from another thread: a browser's event loop may be running on this one."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, coroutine).result()
