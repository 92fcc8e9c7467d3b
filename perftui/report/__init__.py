"""The model as text, JSON, CSV and SVG."""
