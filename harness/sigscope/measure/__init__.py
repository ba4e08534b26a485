"""Cycles and memory of built targets."""
