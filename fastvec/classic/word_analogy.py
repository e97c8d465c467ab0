"""`fastvec word-analogy`: a stand-in for word2vec's tool."""

from fastvec.classic.prompts import ANSWERS, FileTool, all_known, answers, print_answers, questions
from fastvec.vectors.vectors import Vectors


def run(path: str) -> None:
    vectors = Vectors.load(path).with_string_keys()
    for words in questions("Enter three words"):
        if len(words) < 3:
            print(
                f"Only {len(words)} words were entered.. three words are needed at the input to perform the calculation"
            )
        elif all_known(vectors, words, 0):
            found = answers(vectors, words[1:3], words[:1], ANSWERS + len(words))
            print_answers(
                "Distance", [(word, cosine) for word, cosine in found if cosine > 0 and word not in words][:ANSWERS]
            )


TOOL = FileTool("word-analogy", "FILE", "Completes the three words on each line of standard input.", "vectors.bin", run)
