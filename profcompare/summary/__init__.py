"""A Run reduced to a small, mergeable Summary, and the snapshot, which is a saved one."""
