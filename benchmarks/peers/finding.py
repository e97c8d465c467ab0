"""Which peers are there: packages by their names, and programs by the paths given."""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Self

from fastvec import InputError

PACKAGES = {"gensim": "gensim", "fastText": "fasttext", "UDPipe": "ufal.udpipe", "CRFsuite": "python-crfsuite"}
PACKAGES |= {"implicit": "implicit"}
STANFORD = "Stanford GloVe"
FASTTEXT = "fastText's program"
GLOVE_TOOLS = ["vocab_count", "cooccur", "shuffle", "glove"]
PEERS = [*PACKAGES, "word2vec.c", "pWord2Vec", "PecanPy", FASTTEXT, STANFORD]


@dataclass
class Peers:
    """A program has no version to ask for, so its hash stands for one."""

    versions: dict[str, str]
    paths: dict[str, Path]

    @classmethod
    def find(cls, programs: dict[str, Path | None], glove: Path | None) -> Self:
        paths = {name: path.resolve() for name, path in (programs | {STANFORD: glove}).items() if path}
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
        return cls(versions, paths)
