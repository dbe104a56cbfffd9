"""What every other package speaks of: runs, systems, notes and names."""
