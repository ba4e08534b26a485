"""Compares two targets, or two result files."""
