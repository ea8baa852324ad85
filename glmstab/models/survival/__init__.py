"""Models of censored times: Cox's, and the parametric ones of R's `survreg`."""
