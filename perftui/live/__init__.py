"""Samples of running processes."""
