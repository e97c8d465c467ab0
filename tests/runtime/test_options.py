"""Everything about an option follows from its one declaration."""

from typing import ClassVar

import numpy as np
import pytest

from fastvec import OptionError
from fastvec._runtime.options import Configurable, integers, one_of, option
from fastvec.cli._arguments import CommandParser


class Toy(Configurable):
    """A toy."""

    model: str = option("a", one_of(a="the first", b="the second", c="the third"), "model")
    top_depth: int | None = option(None, integers(1, 9), "levels")

    _model_defaults: ClassVar = {"a": {"top_depth": 2}, "b": {"top_depth": 3}}


def test_a_declaration_gives_the_check_the_docstring_and_the_flag():
    assert type(Toy(top_depth=np.int8(4)).top_depth) is int
    with pytest.raises(OptionError, match="top_depth must be at most 9"):
        Toy(top_depth=10)
    assert "\n    top_depth: levels (1 to 9; default: 2; b: 3)" in Toy.__doc__
    parser = CommandParser()
    parser.add_options(Toy)
    assert vars(parser.parse_args(["--top-depth", "4"])) == {"top_depth": 4}


def test_a_default_can_depend_on_the_model():
    assert [toy._setting("top_depth") for toy in (Toy(), Toy(model="b"), Toy(top_depth=7))] == [2, 3, 7]
    with pytest.raises(OptionError, match="does not apply to the model c"):
        Toy(model="c", top_depth=2)
