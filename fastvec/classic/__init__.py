"""Stand-ins for the original C tools, with their flags, defaults and files. Each is a module with a TOOL."""

from collections.abc import Sequence
from importlib import import_module

from fastvec._runtime.options import choice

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


def run_tool(name: str, arguments: Sequence[str]) -> None:
    """Runs a stand-in for one of the original tools, on this process's standard input and output.

    Args:
        name: the original's name, such as "word2vec" or "cooccur".
        arguments: its command line.

    Example:
        >>> fastvec.run_tool("word2vec", ["-train", "corpus.txt", "-save-vocab", "vocab.txt", "-debug", "0"])
        Starting training using file corpus.txt
    """
    import_module(f"fastvec.classic.{choice('name', name, TOOLS).replace('-', '_')}").TOOL.main(list(arguments))
