"""From a procedure and data to a design, a learner, a scheme and a run."""
