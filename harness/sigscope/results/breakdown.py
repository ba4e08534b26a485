"""The `breakdown` of a benchmark."""

from sigscope.results.base import Entry


class Breakdown(Entry):
    pass
