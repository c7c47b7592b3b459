import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def until(check: Callable[[], T | None], what: str | Callable[[], str], timeout: float = 60) -> T:
    """Returns the first true result of `check`. `what` describes it when none comes."""
    started = time.monotonic()
    while not (result := check()):
        waited = time.monotonic() - started
        if waited > timeout:
            raise TimeoutError(f"waited {timeout:g}s for {what() if callable(what) else what}")
        # A result is noticed at most a fifth late, and a long wait costs little CPU.
        time.sleep(min(0.01 + waited / 5, 0.4))
    return result
