"""`fastvec word2phrase`: a stand-in for word2vec's tool."""

import os
from types import SimpleNamespace

from fastvec.classic.text import ORIGINAL_TOOLS, OriginalText
from fastvec.classic.tool import Flag, PrintedProgress, Tool, check_standard_output
from fastvec.corpus.blocks import Separators, token_blocks
from fastvec.errors import InputError, OptionError
from fastvec.io.read import display_name, read_text
from fastvec.io.write import atomic_output, check_output
from fastvec.phrases import Phrases, find_phrases

# The original counts the pair across a line end too, though it never joins one.
_ONE_LINE = Separators(b"".join(ORIGINAL_TOOLS), b"")


def run(flags: SimpleNamespace) -> None:
    options = Phrases(min_count=flags.min_count, threshold=flags.threshold)
    for flag in ("train", "output"):
        if getattr(flags, flag) is None:
            raise OptionError(flag, "must name a file")
    name = display_name(flags.train)
    if flags.train == "-" or (os.path.exists(flags.train) and not os.path.isfile(flags.train)):
        raise InputError(f"{name} is read twice, so it must be a file")
    check_output(flags.output, [flags.train])
    check_standard_output([flags.train])
    print(f"Starting training using file {name}", flush=True)
    source = OriginalText([flags.train]).source(_ONE_LINE)
    phrases = find_phrases(source, options, PrintedProgress(flags.debug > 0))
    texts = (text.replace("\r", "") for text in read_text(flags.train, errors="surrogateescape"))
    with atomic_output(flags.output) as file:
        file.writelines(phrases.join(token_blocks(name, texts, ORIGINAL_TOOLS), ORIGINAL_TOOLS, indent=True))


TOOL = Tool(
    "word2phrase",
    [
        Flag("train", str, None, "the corpus"),
        Flag("output", str, None, "where to write it with its phrases joined"),
        Flag("min-count", int, 5, "rarer words and pairs make no phrase"),
        Flag("threshold", float, 100.0, "higher gives fewer phrases"),
        Flag("debug", int, 2, "0 shows no progress"),
    ],
    "-train corpus.txt -output phrases.txt -threshold 100",
    run,
)
