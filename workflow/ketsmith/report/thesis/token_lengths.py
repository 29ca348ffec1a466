"""Figure 3.2."""

import numpy as np

from ketsmith.evaluation.labels import Labels
from ketsmith.files import Json
from ketsmith.report.plotting import (
    LANGUAGE_COLOURS,
    PUBLISHED_LINE,
    Drawn,
    new_figure,
    shared_legend,
)
from ketsmith.report.published import MODEL, published_value, worth_showing
from ketsmith.report.results import LANGUAGES, some

TITLE = "Token lengths"
CAPTION = "The length of a whole training sample: prompt, answer and chat template."


def draw(encodings: list[tuple[Labels, Json]]) -> Drawn:
    sizes = sorted({labels.qubits for labels, _ in some(encodings)})
    runs = [labels for labels, _ in encodings]
    beside = worth_showing(runs, None) and not any(run.is_ours for run in runs)
    figure = new_figure(2.7)
    row = figure.subplots(1, len(sizes), squeeze=False)[0]
    for axes, qubits in zip(row, sizes, strict=True):
        means = []
        for labels, encoding in (pair for pair in encodings if pair[0].qubits == qubits):
            counts, language = np.array(encoding["length_counts"]), labels.language
            lengths, name = np.arange(len(counts)), LANGUAGES[language]
            bins = np.arange(np.argmax(counts > 0), len(counts) + 5 * qubits, 5 * qubits)
            shares, colour = counts / counts.sum(), LANGUAGE_COLOURS[language]
            axes.hist(lengths, bins, weights=shares, histtype="step", color=colour, label=name)
            means.append(f"{name} {lengths @ shares:.0f}")
        published = published_value("figure 3.2", qubits=qubits)
        if not np.isnan(published) and beside:
            axes.axvline(published, ymax=0.7, label=f"published mean, {MODEL}", **PUBLISHED_LINE)
            means.append(f"published {published:.0f}")
        axes.set(title=f"{qubits} qubits", xlabel="Tokens", ylim=(0, 1.45 * axes.get_ylim()[1]))
        text = "Mean: " + "\n".join(means)
        axes.text(1, 1, text, transform=axes.transAxes, ha="right", va="top", size=7.5)
    row[0].set_ylabel("Share of records")
    shared_legend(figure)
    datasets = ", ".join(dict.fromkeys(str(labels.dataset) for labels, _ in encodings))
    note = f"The samples are the {runs[0].recipe} recipe's, from {datasets}, with the tokenizer of "
    note += f"{runs[0].model}."
    return figure, [note, "The thesis's prompt is not public, so the wording differs."]
