"""From what the user asked for to tasks for workers, and on to a result."""
