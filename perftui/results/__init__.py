"""Readers for what profilers and topology tools leave on disk."""
