"""The trace engine: runs the timed binary with several secrets, and compares what it does."""

from sigscope.audit.trace.engine import audit

__all__ = ["audit"]
