"""Models of what sentences mean: sentiment and relatedness."""
