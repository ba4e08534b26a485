"""The timing engine: a fixed secret against random ones, on the real CPU."""

from sigscope.audit.timing.engine import audit, check

__all__ = ["audit", "check"]
