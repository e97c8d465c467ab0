"""GloVe: vectors whose dot products fit the log co-occurrence counts."""
