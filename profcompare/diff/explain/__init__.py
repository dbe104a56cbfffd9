"""Where the time went, and why."""
