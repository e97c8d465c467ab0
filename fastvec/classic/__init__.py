"""Stand-ins for the original C tools, with their flags, defaults and files. Each is a module with a TOOL."""

TOOLS = {
    "word2vec": "the original word2vec tool, with its flags",
    "word2phrase": "the original word2vec tool that joins phrases",
    "distance": "the original word2vec tool that lists neighbours",
    "word-analogy": "the original word2vec tool that answers analogies",
    "compute-accuracy": "the original word2vec tool that scores analogies",
    "vocab_count": "the original GloVe tool that counts words",
    "cooccur": "the original GloVe tool that counts pairs",
    "shuffle": "the original GloVe tool that shuffles records",
    "glove": "the original GloVe tool that trains",
}
