"""Results as plain data, which any later glmstab can open. `docs/reference/storing.md` states the format."""
