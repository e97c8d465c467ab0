"""Every public name says what it is for, what it takes and gives, and has an example that runs."""

import doctest
import inspect
import os
import re
import shutil

import numpy as np
import pytest

import fastvec
from tests.data.manual import furnish

# These serve scikit-learn, and need only their purpose.
PROTOCOLS = {
    "get_params",
    "set_params",
    "get_feature_names_out",
    "set_output",
    "CountModel.fit_transform",
    "Classifier.score",
}
# `Storable` explains these for all its subclasses.
INHERITED = {"to_state", "from_state"}


def public_members():
    for name in fastvec.__all__:
        yield (owner := getattr(fastvec, name))
        for attribute, member in inspect.getmembers(owner) if inspect.isclass(owner) else ():
            member = getattr(member, "fget", getattr(member, "__func__", member))
            if (
                attribute[0] != "_"
                and attribute not in INHERITED
                and getattr(member, "__module__", "").startswith("fastvec")
            ):
                yield from [member] if inspect.isfunction(member) else []


MEMBERS = {member.__qualname__: member for member in public_members()}


def needs_only_a_purpose(name):
    owner, _, attribute = name.rpartition(".")
    is_property = owner and isinstance(getattr(inspect.getmodule(MEMBERS[name]), owner).__dict__[attribute], property)
    return is_property or bool({name, attribute} & PROTOCOLS) or name.endswith("Error") or name.startswith("Option.")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, former = tmp_path_factory.mktemp("examples"), os.getcwd()
    os.chdir(folder)
    try:
        furnish("docstrings")
    finally:
        os.chdir(former)
    return folder


@pytest.mark.parametrize("name", MEMBERS)
def test_the_docstring_is_complete(name):
    member = MEMBERS[name]
    text = inspect.getdoc(member) or ""
    assert re.match(r"[A-Z`].{10,}", text), "it lacks a purpose"
    if needs_only_a_purpose(name):
        return
    assert "Example:\n    >>> " in text
    signature = inspect.signature(member)
    arguments = text.partition("Args:")[2]
    wanted = [each for each in signature.parameters if each not in ("self", "cls") and not each.startswith("_")]
    assert [each for each in wanted if not re.search(rf"^ +(\w+, )*{each}(, \w+)*: ", arguments, re.MULTILINE)] == []
    assert inspect.isclass(member) or signature.return_annotation is None or "Returns:" in text


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.usefixtures("brief")
@pytest.mark.parametrize("name", [name for name, member in MEMBERS.items() if ">>>" in (member.__doc__ or "")])
def test_the_example_runs(name, files, tmp_path, monkeypatch):
    if name == "to_spacy":
        pytest.importorskip("spacy")
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    example = doctest.DocTestParser().get_doctest(MEMBERS[name].__doc__, {"fastvec": fastvec, "np": np}, name, None, 0)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(example, out=report.append).failed, "".join(report)
