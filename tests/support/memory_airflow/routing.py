"""Finds the function for a REST call. A function's keyword arguments are the keys that it models."""

import inspect
import re
from datetime import datetime
from urllib.parse import parse_qs, unquote, urlsplit

from tests.support.memory_airflow.state import NotModelled

MAX_PAGE_SIZE = 100
_REPEATED_KEYS = {"state", "included_events"}
_ROUTES = []


class HttpError(Exception):
    def __init__(self, status, detail):
        self.status, self.detail = status, detail


def route(*lines):
    """Each line is a method and a path below /api/v2. Its `{}` parts follow the state as arguments."""

    def register(function):
        _ROUTES.extend((re.compile(line.replace("{}", "([^/]+)")), function) for line in lines)
        return function

    return register


def dispatch(state, method, address, body):
    parts = urlsplit(address)
    line = f"{method} {parts.path.removeprefix('/api/v2')}"
    query = parse_qs(parts.query, keep_blank_values=True)
    keys = {key: values if key in _REPEATED_KEYS else values[-1] for key, values in query.items()} | body
    for pattern, function in _ROUTES:
        if found := pattern.fullmatch(line):
            arguments = [state, *map(unquote, found.groups())]
            try:
                inspect.signature(function).bind(*arguments, **keys)
            except TypeError as error:
                raise NotModelled(f"{line}: {error}") from None
            return function(*arguments, **keys)
    raise NotModelled(line)


def only(value, *modelled):
    if value not in modelled:
        raise NotModelled(f"{value!r}, where only {modelled} are known")


def moment(text):
    return text and datetime.fromisoformat(text)


def is_between(value, earliest=None, latest=None):
    """As in SQL, a missing value passes no filter."""
    if value is None:
        return not (earliest or latest)
    return (not earliest or value >= moment(earliest)) and (not latest or value <= moment(latest))


def page(name, rows, offset=0, limit=50, order_by=None, max_size=MAX_PAGE_SIZE):
    if order_by and rows:
        column = order_by.removeprefix("-")
        only(column, *rows[0])
        rows = sorted(rows, key=lambda row: (row[column] is None, row[column]), reverse=order_by != column)
    return {name: rows[int(offset) :][: min(int(limit), max_size)], "total_entries": len(rows)}
