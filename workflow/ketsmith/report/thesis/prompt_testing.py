"""Figure 2.6."""

from ketsmith.evaluation.statistics import Z95
from ketsmith.files import Json
from ketsmith.report.plotting import BLUE, GREY, Drawn, new_figure, shared_legend
from ketsmith.report.published import MODEL, published_value, worth_showing
from ketsmith.report.results import Result
from ketsmith.report.thesis.one_record import text_panel

TITLE = "Prompt testing"
CAPTION = (
    "The base model's replies to easy states before training, and the share of valid circuits "
    "after training on a terse prompt and on the full one."
)
PUBLISHED_AS = {"terse": "terse prompt", "full": "tested prompt"}


def draw(probe: Json, results: list[Result]) -> Drawn:
    results = [result for result in results if result.prompt in PUBLISHED_AS]
    figure = new_figure(3.9)
    panels = figure.subplot_mosaic("ac;bc", width_ratios=[1.7, 1])
    for key, exchange in zip("ab", probe["replies"], strict=True):
        text = f"User: {exchange['question']}\n\nModel: {exchange['reply'].strip()}"
        text_panel(panels[key], f"{probe['source']}, untrained", text, 66, 11)

    axes = panels["c"]
    for place, (style, setting) in enumerate(PUBLISHED_AS.items()):
        value = published_value("figure 2.6", setting=setting)
        label = f"published, {MODEL}"
        if worth_showing(results, samples=None):
            bar = axes.bar(place + 0.2, value, 0.38, fc="white", ec=GREY, hatch="///", label=label)
            axes.bar_label(bar, fmt="%.2f")
        matching = [result for result in results if result.prompt == style]
        if not matching:
            axes.text(
                place - 0.2, 0.02, "not run", rotation=90, ha="center", va="bottom", color=GREY
            )
        for index, result in enumerate(matching):
            valid, width = result.estimate("valid"), 0.38 / len(matching)
            centre, error = place - 0.39 + (index + 0.5) * width, Z95 * valid.standard_error
            bars = axes.bar(
                centre, valid.mean, width, yerr=error, color=BLUE, label=f"measured, {result.name}"
            )
            axes.bar_label(bars, fmt="%.2f")
    axes.set_xticks(range(len(PUBLISHED_AS)), list(PUBLISHED_AS))
    axes.set(xlabel="Prompt in training", xlim=(-0.5, 1.5))
    axes.set(ylabel="Share of valid circuits", ylim=(0, 1.1))
    shared_legend(figure)
    return figure, ["Replies are greedy. Bars show 95% intervals over targets."], results
