"""From the events of a trace to the Tracks of its Summary."""
