"""The [audit] table."""

from sigscope.manifest.base import Section


class AuditRules(Section):
    pass
