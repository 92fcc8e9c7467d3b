"""MAQAO's experiment folders, read without MAQAO."""
