"""Figure 2.2."""

import numpy as np
from matplotlib.colors import PowerNorm

from ketsmith.evaluation.labels import Labels
from ketsmith.files import Json
from ketsmith.report.plotting import Drawn, new_figure
from ketsmith.report.prose import spoken

TITLE = "Masked attention"
CAPTION = (
    "Attention weights of the fine-tuned model on one prompt. A token attends only to itself and "
    "to those before it."
)
LAST_TOKENS = 36


def draw(recorded: tuple[Labels, Json]) -> Drawn:
    labels, anatomy = recorded
    heads = np.array(anatomy["attention"])
    masked = np.where(np.tri(heads.shape[1], dtype=bool), heads, np.nan)
    figure = new_figure(6.0)
    small, large = figure.subfigures(2, 1, squeeze=False, height_ratios=[1, 2.2]).flat
    norm = PowerNorm(0.5, 0, 1)
    row = small.subplots(1, len(heads), sharey=True, squeeze=False)[0]
    for head, (axes, weights) in enumerate(zip(row, masked, strict=True), start=1):
        axes.imshow(weights, cmap="viridis", norm=norm)
        axes.set(title=f"Head {head}", xlabel="Key position")
    row[0].set_ylabel("Query position")

    axes = large.subplots()
    tokens = [token.encode("unicode_escape").decode() for token in anatomy["tokens"][-LAST_TOKENS:]]
    image = axes.imshow(masked[0, -LAST_TOKENS:, -LAST_TOKENS:], cmap="viridis", norm=norm)
    axes.set_xticks(range(len(tokens)), tokens, rotation=90, size=6, parse_math=False)
    axes.set_yticks(range(len(tokens)), tokens, size=6, parse_math=False)
    axes.set(title="Head 1, at the end of the prompt", xlabel="Key token", ylabel="Query token")
    large.colorbar(image, label="Attention weight", shrink=0.8)
    return figure, [
        f"This is block {anatomy['layer'] + 1} of {anatomy['blocks']} in {spoken(labels)}, on that "
        "recipe's own prompt. White is masked."
    ]
