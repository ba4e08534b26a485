"""The `trace` of an audit row."""

from sigscope.results.base import Entry


class TraceDetail(Entry):
    pass
