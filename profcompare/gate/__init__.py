"""A Comparison and a policy to a pass or a fail, and snapshots to serve as baselines."""
