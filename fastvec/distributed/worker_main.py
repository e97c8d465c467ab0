"""The program of a `local:N` worker. Its argument is the folder in which the client found Dask.

It is run by its path, and loads the fastvec that it is part of. A search by name might find another copy or none, and
searching the folder around a checkout would expose the checkout's other files.
"""

import importlib.util
import sys
from pathlib import Path


def main() -> None:
    if sys.argv[1] not in sys.path:
        sys.path.append(sys.argv[1])
    spec = importlib.util.spec_from_file_location("fastvec", Path(__file__).parents[1] / "__init__.py")
    assert spec and spec.loader
    package = importlib.util.module_from_spec(spec)
    sys.modules["fastvec"] = package
    spec.loader.exec_module(package)

    from fastvec.distributed.local import run_worker

    run_worker()


if __name__ == "__main__":
    main()
