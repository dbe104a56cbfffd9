"""Results as plain blocks and records. Views decide nothing."""
