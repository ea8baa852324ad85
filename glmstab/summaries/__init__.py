"""From replicates to tables."""
