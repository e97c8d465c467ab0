"""scikit-learn's protocols for estimators and transformers. Only what scikit-learn itself calls imports it."""

import difflib
import importlib
import sys
from abc import abstractmethod
from dataclasses import fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fastvec._runtime.gensim_names import refuse_arguments
from fastvec._runtime.options import Configurable, choice
from fastvec.errors import OptionError, UnknownOptionError, needs_package

_OUTPUTS = ("default", "pandas", "polars")


class Estimator(Configurable):
    """What `clone`, `Pipeline` and `GridSearchCV` need of any model."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The arguments of the constructor, for scikit-learn."""
        params = {each.name: getattr(self, each.name) for each in fields(self)}
        for name, part in list(params.items()) if deep else ():
            if isinstance(part, Estimator):
                params |= {f"{name}__{inner}": value for inner, value in part.get_params().items()}
        return params

    def set_params(self, **changes: Any) -> Self:
        """Changes arguments of the constructor, for scikit-learn. `fit` checks their values."""
        for name in sorted(changes, key=lambda name: "__" in name):  # A part is set before its own options.
            own, _, inner = name.partition("__")
            self._require_options([own])
            if inner and not isinstance(getattr(self, own), Estimator):
                raise UnknownOptionError(name, f"is not an option, since {own} is not a model")
            if inner and getattr(self, own).__sklearn_is_fitted__():
                raise OptionError(name, f"would have no effect, since {own} is trained; pass a model that is not")
            if inner:
                getattr(self, own).set_params(**{inner: changes[name]})
            else:
                setattr(self, own, changes[name])
        return self

    @classmethod
    def _require_options(cls, names: Any) -> None:
        known = [each.name for each in fields(cls)]
        unknown = sorted(set(names).difference(known))
        refuse_arguments(set(unknown) - {"epochs"})
        for name in unknown:
            close = "".join(f"; did you mean {each}?" for each in difflib.get_close_matches(name, known, 1))
            raise UnknownOptionError(name, f"is not an option of {cls.__name__}{close}")

    def __sklearn_clone__(self) -> Self:
        """The default would copy large arguments, such as vectors. A trained part is such an argument too."""
        params = self.get_params(deep=False)
        for name, part in params.items():
            if isinstance(part, Estimator) and not part.__sklearn_is_fitted__():
                params[name] = part.__sklearn_clone__()
        clone = type(self)(**params)
        vars(clone).update(params)  # as they were given, since the checks may convert them
        if config := getattr(self, "_sklearn_output_config", None):
            vars(clone)["_sklearn_output_config"] = dict(config)
        return clone

    @abstractmethod
    def __sklearn_is_fitted__(self) -> bool: ...

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        transformer = TransformerTags(preserves_dtype=[]) if isinstance(self, Transformer) else None
        inputs = InputTags(two_d_array=False, string=True, allow_nan=True)
        return Tags(None, TargetTags(required=False), transformer, input_tags=inputs)


class Transformer:
    """A step that turns sentences into something else."""

    def set_output(self, *, transform: str | None = None) -> Self:
        """Makes `transform` give a "pandas" or "polars" DataFrame in place of a matrix, for scikit-learn."""
        if transform is not None:
            self._sklearn_output_config = {"transform": choice("transform", transform, _OUTPUTS)}
        return self


class MatrixTransformer(Transformer):
    """A step that gives a row of numbers for each sentence."""

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """A name for each column of the result, for scikit-learn."""
        return np.array([f"{type(self).__name__.lower()}{column}" for column in range(self._output_dim())], object)

    @abstractmethod
    def _output_dim(self) -> int: ...

    def _as_output(self, matrix: NDArray[np.float32], given: Any) -> Any:
        """The rows of a pandas input keep their index, also through a step that says what it was `made_from`."""
        sklearn = sys.modules.get("sklearn")
        default = sklearn.get_config()["transform_output"] if sklearn else "default"
        if (output := getattr(self, "_sklearn_output_config", {}).get("transform", default)) == "default":
            return matrix
        with needs_package(output, output):
            library = importlib.import_module(output)
        names = self.get_feature_names_out().tolist()
        if output == "polars":
            return library.DataFrame(matrix, names, orient="row")
        while hasattr(type(given), "made_from"):
            given = given.made_from
        return library.DataFrame(matrix, given.index if hasattr(type(given), "iloc") else None, names, copy=False)
