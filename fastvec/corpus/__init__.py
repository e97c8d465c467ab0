"""From a corpus to ids: its sources, its vocabulary and the encoded text.

`ReadOptions.open` (in `sources`) turns any corpus into a `Source` of blocks. `scan` reads those once, and gives a
`Vocabulary` and an `EncodedCorpus`, which are all that a trainer sees.
"""
