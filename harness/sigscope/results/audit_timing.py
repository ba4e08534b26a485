"""The `timing` of an audit row."""

from sigscope.results.base import Entry


class TimingDetail(Entry):
    pass
