"""The command of every rule: `python -P launch.py LOG`.

It imports the package that it lies in, installed or not, so the code that was hashed is the code
that runs, also in a conda environment.
"""

import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

if __name__ == "__main__":
    spec = PathFinder.find_spec("ketsmith", [str(Path(__file__).resolve().parents[2])])
    assert spec and spec.loader
    sys.modules["ketsmith"] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules["ketsmith"])

    from ketsmith.jobs.garbage import collect_garbage_sparingly
    from ketsmith.jobs.runner import main

    collect_garbage_sparingly()
    sys.exit(main(sys.argv[1]))
