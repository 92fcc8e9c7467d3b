"""The panes of the dashboard, one module each."""
