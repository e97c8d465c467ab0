"""fastvec: fast word vectors on a CPU."""

import lazy_loader

__version__ = "0.2.0"

# The public names are listed in __init__.pyi, and imported on first use, so that `fastvec --help` is quick.
_public, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name not in __all__:
        from fastvec._runtime.gensim_names import refuse_attribute

        refuse_attribute(f"module {__name__!r}", name)
    return _public(name)
