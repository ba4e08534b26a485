"""Cycles, memory and constant-time audits for post-quantum signatures."""

__version__ = "0.1.0"
