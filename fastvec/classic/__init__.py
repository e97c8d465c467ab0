"""Stand-ins for the original C tools, with their flags, defaults and files."""

from collections.abc import Sequence
from pkgutil import resolve_name

from fastvec._runtime.options import choice

# Each tool is imported only when it runs.
_PLACES_AND_SUMMARIES = {
    "word2vec": ("word2vec:TOOL", "the original word2vec tool, with its flags"),
    "word2phrase": ("word2phrase:TOOL", "the original word2vec tool that joins phrases"),
    "distance": ("queries:DISTANCE", "the original word2vec tool that lists neighbours"),
    "word-analogy": ("queries:WORD_ANALOGY", "the original word2vec tool that answers analogies"),
    "compute-accuracy": ("queries:COMPUTE_ACCURACY", "the original word2vec tool that scores analogies"),
    "vocab_count": ("glove_filters:VOCAB_COUNT", "the original GloVe tool that counts words"),
    "cooccur": ("glove_filters:COOCCUR", "the original GloVe tool that counts pairs"),
    "shuffle": ("glove_filters:SHUFFLE", "the original GloVe tool that shuffles records"),
    "glove": ("glove:TOOL", "the original GloVe tool that trains"),
    "fasttext": ("fasttext:TOOL", "the original fastText tool, with its subcommands"),
}
TOOLS = {name: summary for name, (_, summary) in _PLACES_AND_SUMMARIES.items()}


def run_tool(name: str, arguments: Sequence[str]) -> None:
    """Runs a stand-in for one of the original tools, on this process's standard input and output.

    Args:
        name: the original's name, such as "word2vec" or "cooccur".
        arguments: its command line.

    Example:
        >>> fastvec.run_tool("word2vec", ["-train", "corpus.txt", "-save-vocab", "vocab.txt", "-debug", "0"])
        Starting training using file corpus.txt
    """
    place, _ = _PLACES_AND_SUMMARIES[choice("name", name, TOOLS)]
    resolve_name(f"fastvec.classic.{place}").main(list(arguments))
