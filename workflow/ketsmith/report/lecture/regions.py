"""Decision regions on the plane, of the re-uploading classifier and of the kernel SVM."""

from typing import Any

import numpy as np
from matplotlib.colors import ListedColormap

from ketsmith.files import Json
from ketsmith.report.plotting import (
    COLOURS,
    MARKERS,
    WIDTH,
    Drawn,
    panel_grid,
    shared_legend,
)

SHADING: dict[str, Any] = {"cmap": ListedColormap(COLOURS[:3]), "vmin": 0, "vmax": 2, "alpha": 0.25}


def _regions(record: Json, columns: int) -> Drawn:
    plots = record["plots"]
    figure, panels = panel_grid(len(plots), columns, row_height=WIDTH / columns + 0.25, margin=0.3)
    for index, (axes, plot) in enumerate(zip(panels, plots, strict=True)):
        points, labels = np.array(plot["points"]), np.array(plot["labels"])
        regions, extent = plot["regions"], plot["extent"]
        axes.imshow(regions, extent=extent, origin="lower", interpolation="nearest", **SHADING)
        for label in np.unique(labels):
            x, y = points[labels == label].T
            axes.plot(x, y, MARKERS[label], ms=1.8, color=COLOURS[label], label=f"class {label}")
        axes.set_title(f"{plot['title']}\naccuracy {plot['accuracy']:.3f}", size=7.5)
        axes.set(xlabel="$x_1$", ylabel="" if index % columns else "$x_2$")
    shared_legend(figure)
    settings = record["settings"]
    return figure, [
        f"The first seed, with {settings['train_size']} training and {settings['test_size']} test "
        "points. Shading is the prediction, and dots are test points in their true class."
    ]


REUPLOADING_REGIONS_TITLE = "Data re-uploading"
REUPLOADING_REGIONS_CAPTION = (
    "Decision regions on the circle and on three rings. Without entanglers, a second qubit cannot "
    "reach the one that is read."
)


def draw_reuploading_regions(record: Json) -> Drawn:
    return _regions(record, columns=4)


KERNEL_REGIONS_TITLE = "Quantum kernels"
KERNEL_REGIONS_CAPTION = "Decision regions of an SVM with a fidelity kernel."


def draw_kernel_regions(record: Json) -> Drawn:
    return _regions(record, columns=3)
