"""Spare a process the garbage collections that find nothing."""

import atexit
import gc


def collect_garbage_sparingly() -> None:
    """Call it before the large imports.

    torch and transformers make very many objects that live to the end. Python searches them all
    for cycles over and over as they are imported, and again at exit, which takes a fifth of a
    short job. Young objects are still collected as often as ever.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 1000)
    atexit.register(gc.freeze)
