"""The [breakdown] table."""

from sigscope.manifest.base import Section


class BreakdownRules(Section):
    pass
