"""What stands around the panes: header, verdict, timeline and footer."""
