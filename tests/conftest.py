import os

import pytest

from ketsmith.jobs.garbage import collect_garbage_sparingly

# Set before NumPy or torch is imported: on a busy machine, more threads are slower.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("RAYON_NUM_THREADS", "1")
collect_garbage_sparingly()


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the tests marked slow")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    # An option and not `-m`, which a second `-m` would replace.
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[i for i in items if i.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    # The long tests go first, so that no worker is left with one of them at the end.
    items.sort(key=lambda item: not item.get_closest_marker("workflow"))
