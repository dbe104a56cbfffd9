"""Text, configuration files, errors and atomic writes: nothing about GPUs."""
