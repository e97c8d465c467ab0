"""The count models: a matrix of counts, a weighting and an SVD."""
