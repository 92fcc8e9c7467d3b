"""Joins a source to the parser and the analysis, and hands out immutable views."""
