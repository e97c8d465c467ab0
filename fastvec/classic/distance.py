"""`fastvec distance`: a stand-in for word2vec's tool."""

from fastvec.classic.prompts import ANSWERS, FileTool, all_known, answers, print_answers, questions
from fastvec.vectors.vectors import Vectors


def run(path: str) -> None:
    vectors = Vectors.load(path).with_string_keys()
    for words in questions("Enter word or sentence"):
        if all_known(vectors, words, -1):
            print_answers("Cosine distance", answers(vectors, words, [], ANSWERS))


TOOL = FileTool("distance", "FILE", "Lists the nearest words to each line of standard input.", "vectors.bin", run)
