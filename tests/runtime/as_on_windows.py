"""Imports every module and runs the main jobs on ./corpus.txt, on Linux but under some of Windows's rules."""

import contextlib
import importlib
import mmap
import os
import pkgutil
import signal
import sys
from pathlib import Path

import fastvec
from fastvec._runtime import system

MISSING = {
    os: "chown fchown getxattr posix_fadvise pread pwrite removexattr sched_getaffinity setxattr sysconf",
    mmap: "MADV_DONTNEED MAP_PRIVATE MAP_SHARED PROT_READ",
    signal: "SIGALRM SIGHUP SIGKILL SIGPIPE",
}
QUICK = {"dim": 4, "epochs": 1, "threads": 1}


def files_in_use():
    yield from (line.split(maxsplit=5)[-1] for line in Path("/proc/self/maps").read_text().splitlines())
    for descriptor in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            yield os.readlink(f"/proc/self/fd/{descriptor}")


def refuse_files_in_use(event, arguments):
    """Python raises these events before it renames, replaces or removes a file or a folder."""
    paths = {"os.rename": arguments[:2], "os.remove": arguments[:1], "shutil.rmtree": arguments[:1]}.get(event, ())
    for path in map(os.path.realpath, paths):
        if any(f"{used}/".startswith(f"{path}/") for used in files_in_use()):
            raise PermissionError(f"{path} is open or mapped")


def imitate_windows():
    system.WINDOWS = system.MAPPING_LOCKS_FILES = True
    for module, names in MISSING.items():
        for name in names.split():
            delattr(module, name)
    sys.addaudithook(refuse_files_in_use)


def check_the_imitation():
    with open("held", "w"):
        try:
            os.remove("held")
        except PermissionError:
            return
    raise AssertionError("an open file was removed")


def import_everything():
    for module in pkgutil.walk_packages(fastvec.__path__, "fastvec."):
        if not module.name.endswith(("__main__", "worker_main")):
            importlib.import_module(module.name)


def save_over_loaded_files():
    model = fastvec.Word2Vec(subwords=True, buckets=100, **QUICK).fit("corpus.txt", progress=False)
    model.save("model.safetensors")
    fastvec.load("model.safetensors").save("model.safetensors")
    for name, format in [("v.safetensors", None), ("v.txt.gz", None), ("v.bin", None), ("ft.bin", "fasttext")]:
        model.vectors.save(name, format=format)
        fastvec.Vectors.load(name).save(name, format=format)
    fastvec.Classifier().fit(["good", "bad"], [1, 0], progress=False).save("labels.safetensors")
    fastvec.load("labels.safetensors").save("labels.safetensors")


def use_a_checkpoint_again():
    for kind in (fastvec.Word2Vec, fastvec.GloVe):
        kept = []
        for resume in (False, True, False):
            model = kind(checkpoint=kind.__name__, checkpoint_every=1e-9, resume=resume, **QUICK)
            kept.append(model.fit("corpus.txt", progress=False))


def write_to_standard_output():
    from fastvec.cli import main

    assert main(["word2vec", "-train", "corpus.txt", "-output", "w.txt", "-size", "4", "-iter", "1"]) == 0
    print()
    assert main(["convert", "v.bin", "-o", "/dev/stdout", "--format", "word2vec-text"]) == 0


if __name__ == "__main__":
    imitate_windows()
    check_the_imitation()
    import_everything()
    save_over_loaded_files()
    use_a_checkpoint_again()
    write_to_standard_output()
