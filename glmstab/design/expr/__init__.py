"""R's evaluator and its functions, for a batch of resamples at once."""
