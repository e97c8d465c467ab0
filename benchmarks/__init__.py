"""fastvec against its peers. Run a module from the project's root: python -m benchmarks.word2vec --help."""
