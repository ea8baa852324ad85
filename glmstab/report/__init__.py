"""Tables as documents and figures. `plots` loads matplotlib, so it is imported only on first use."""
