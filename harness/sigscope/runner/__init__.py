"""Builds the runner programs, and runs target code in them under limits."""
