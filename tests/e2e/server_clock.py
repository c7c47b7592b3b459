"""Moves the API server's clock, as the product sees it."""

import time
from datetime import timedelta
from email.utils import format_datetime, parsedate_to_datetime

from harness.proxy import Exchange, Hook


def shifted(offset: timedelta) -> Hook:
    def shift(exchange: Exchange) -> None:
        exchange.reply.headers = [
            (name, format_datetime(parsedate_to_datetime(value) + offset, True) if name == "Date" else value)
            for name, value in exchange.reply.headers
        ]

    return Hook(times=None, after=shift)


def await_next_second() -> None:
    """The API server dates objects in whole seconds."""
    time.sleep(1.01 - time.time() % 1)
