"""The text classifier: a linear model over words and their n-grams."""
