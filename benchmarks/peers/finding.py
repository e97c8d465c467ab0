"""Which peers are there: packages by their names, and programs by the paths given."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Self

from fastvec import InputError

PACKAGES = {"gensim": "gensim", "UDPipe": "ufal.udpipe", "CRFsuite": "python-crfsuite", "implicit": "implicit"}
STANFORD = "Stanford GloVe"
FASTTEXT = "fastText's program"
GLOVE_TOOLS = ["vocab_count", "cooccur", "shuffle", "glove"]
# The peers that a user compiles, and their options.
COMPILED = {"word2vec.c": "word2vec", "pWord2Vec": "pword2vec", FASTTEXT: "fasttext", STANFORD: "glove"}
PEERS = [*PACKAGES, *COMPILED, "PecanPy"]
FROM_PIP = "as pip installs it"


@dataclass
class Peers:
    """A program has no version to ask for, so its hash stands for one."""

    versions: dict[str, str]
    paths: dict[str, Path]
    flags: dict[str, str] = field(default_factory=dict)  # how each was compiled, as far as that is known

    @classmethod
    def find(cls, programs: dict[str, Path | None], flags: dict[str, str | None]) -> Self:
        paths = {name: path.resolve() for name, path in programs.items() if path}
        versions = {}
        for name, path in paths.items():
            files = [path / tool for tool in GLOVE_TOOLS] if name == STANFORD else [path]
            for file in files:
                if not (file.is_file() and os.access(file, os.X_OK)):
                    raise InputError(f"{file} is not a program of {name}")
            versions[name] = f"sha256:{hashlib.sha256(b''.join(map(Path.read_bytes, files))).hexdigest()[:16]}"
        for name, package in PACKAGES.items():
            with suppress(PackageNotFoundError):
                versions[name] = version(package)
        installed = {name: FROM_PIP for name in versions if name not in COMPILED}
        return cls(versions, paths, installed | {name: given for name, given in flags.items() if given})
