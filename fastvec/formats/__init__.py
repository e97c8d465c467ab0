"""Readers of annotated data: treebanks, tagged columns, sentence pairs, triples and word sets."""
