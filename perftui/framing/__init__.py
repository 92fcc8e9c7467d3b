"""Bytes to lines: encodings, line ends, control codes and prefixes."""
