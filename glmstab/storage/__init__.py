"""Results as plain data, which any later glmstab can open. `docs/storing.md` states the format."""
