"""What opens over the dashboard, or before it."""
