"""Is this machine ready to profile, and is this run sound? It looks, and changes nothing."""
