"""Constant-time audits: the engines, their rules and their reports."""
