"""Where bytes come from. Every source speaks the messages of `base`."""
