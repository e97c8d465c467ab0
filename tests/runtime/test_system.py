"""Only one module knows the operating system, and the package keeps to Windows's rules."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import pytest

from fastvec._runtime import system
from fastvec.io.urls import local_path

PACKAGE = Path(system.__file__).parents[1]
# Of these modules, the names that the package may use anywhere. Add one only if Linux, macOS and Windows all have it.
PORTABLE = {
    "os": "O_RDONLY O_WRONLY PathLike R_OK SEEK_END W_OK access curdir devnull dup2 environ fspath fstat fsync isatty "
    "listdir open path pathsep scandir sep stat stat_result strerror walk write",
    "mmap": "ACCESS_COPY ACCESS_READ mmap",
    "signal": "SIGINT SIGTERM SIG_IGN getsignal raise_signal signal",
    "time": "monotonic perf_counter sleep strftime time",
}
UNPORTABLE_MODULES = "ctypes curses fcntl grp msvcrt multiprocessing platform posix pty pwd resource select termios tty"
UNPORTABLE_NAMES = "creationflags madvise pass_fds platform preexec_fn process_group start_new_session"
UNPORTABLE_PATH = re.compile(r"(?<![\w/])/(dev|proc|sys|tmp|etc)\b")


def unportable(source):
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        match node:
            case ast.Import(names):
                yield from (each.name for each in names if each.name.split(".")[0] in UNPORTABLE_MODULES.split())
            case ast.ImportFrom(module) if module in UNPORTABLE_MODULES.split():
                yield module
            case ast.ImportFrom(module, names) if module in PORTABLE:
                yield from (each.name for each in names if each.name not in PORTABLE[module].split())
            case ast.Attribute(ast.Name(module), name) if module in PORTABLE and name not in PORTABLE[module].split():
                yield name
            case ast.Attribute(attr=name) | ast.keyword(name) if name in UNPORTABLE_NAMES.split():
                yield name
            case ast.Constant(str(text)) if node not in docstrings and UNPORTABLE_PATH.search(text):
                yield text


def test_one_module_knows_the_operating_system():
    found = {path: list(unportable(path.read_text("utf-8"))) for path in PACKAGE.rglob("*.py")}
    assert found.pop(Path(system.__file__))
    assert {path: names for path, names in found.items() if names} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import fcntl",
        "from resource import getrusage",
        "from os import fork",
        "os.sysconf(1)",
        "signal.SIGHUP",
        "mapping.madvise(0)",
        "sys.platform",
        "Popen(start_new_session=True)",
        "open(f'/proc/{pid}/maps')",
    ],
)
def test_an_unportable_call_is_seen(source):
    assert list(unportable(source))


def test_a_file_url_may_name_a_drive(monkeypatch):
    assert local_path("file:///C:/my%20texts/a.txt") == "/C:/my texts/a.txt"
    monkeypatch.setattr(system, "WINDOWS", True)
    assert local_path("file:///C:/my%20texts/a.txt") == "C:/my texts/a.txt"


@pytest.mark.skipif(sys.platform != "linux", reason="the imitation reads /proc")
def test_the_main_jobs_keep_to_the_rules_of_windows(corpus):
    program = Path(__file__).with_name("as_on_windows.py")
    done = subprocess.run([sys.executable, program], cwd=corpus.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "\n96 4\n" in done.stdout
