"""What every other package speaks of: runs, systems, notes, names and errors."""
