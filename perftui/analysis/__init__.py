"""Findings and comparisons: pure functions of the model."""
