"""Multiple imputation: data sets that use the outcome, to be fitted; and values that do not, to be scored."""
