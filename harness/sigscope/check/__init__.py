"""Functional checks of a target."""
