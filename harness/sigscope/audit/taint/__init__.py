"""The taint engine: memcheck follows the secrets, and reports what they steer."""

from sigscope.audit.taint.engine import audit

__all__ = ["audit"]
