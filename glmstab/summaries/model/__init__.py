"""Tables about one selected model: its coefficients, its terms, its effects and its predictions."""
