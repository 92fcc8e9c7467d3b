"""One module a tool. Each turns lines into events, with no I/O."""
