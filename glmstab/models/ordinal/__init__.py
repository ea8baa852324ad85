"""The cumulative link model of an ordered response, as R's `polr` fits it."""
