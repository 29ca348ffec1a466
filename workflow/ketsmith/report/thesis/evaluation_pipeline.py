"""Figure 3.1."""

from dataclasses import replace

import pyarrow.compute as pc
from qiskit.quantum_info import Statevector

from ketsmith.data.target_file import read_targets
from ketsmith.files import Json
from ketsmith.parquet import read_table
from ketsmith.replies.qasm import read_qasm
from ketsmith.report.asking import prompt_for
from ketsmith.report.plotting import BLUE, Drawn, new_figure
from ketsmith.report.results import Result, some
from ketsmith.report.thesis.one_record import amplitude_lines, circuit_panel, text_panel

TITLE = "How a sample is scored"
CAPTION = "The first target, from its prompt to the fidelity of the model's best circuit."


def draw(results: list[Result], parts: dict[str, Json]) -> Drawn:
    (result,) = some(results)
    target = read_targets(result.targets_file)[0]
    columns = ["target_set", "target_id", "repeat", "sample", "text", "qasm", "reason", "fidelity"]
    first = (pc.field("target_id") == 0) & (pc.field("repeat") == 0)
    first &= (pc.field("sample") < result.samples) & (pc.field("target_set") == result.target_set)
    samples = read_table(result.scores_file, columns, first).to_pandas()
    best = samples.loc[samples["fidelity"].idxmax()]

    figure = new_figure(5.4)
    axes = figure.subplot_mosaic("ab;cc;de", height_ratios=[1.7, 1, 1.3])
    asked = prompt_for(result, target, **parts[result.run])
    text_panel(axes["a"], "1. Ask for the rounded state", asked, 54, 16)
    text_panel(
        axes["b"], f"2. Sample {len(samples)} replies; this is the best", best["text"], 54, 16
    )
    comparison = f"Target, normalised\n{amplitude_lines(target.state, 3, 4)}"
    if isinstance(best["qasm"], str):
        circuit_panel(axes["c"], "3. Read the circuit", best["qasm"], result.qubits)
        state = Statevector(read_qasm(best["qasm"], result.qubits)).data
        comparison += f"\nCircuit\n{amplitude_lines(state, 3, 4)}"
    else:
        text_panel(axes["c"], "3. Read the circuit", f"No valid circuit: {best['reason']}.", 100)
    text_panel(
        axes["d"], f"4. Simulate and compare: fidelity {best['fidelity']:.3f}", comparison, 58
    )
    axes["e"].hist(samples["fidelity"], 20, range=(0, 1), color=BLUE)
    axes["e"].set_title(
        f"5. Best {best['fidelity']:.3f}, average {samples['fidelity'].mean():.3f}", loc="left"
    )
    axes["e"].set(xlabel="Fidelity", ylabel="Samples")
    axes["e"].locator_params("y", integer=True)
    ours = f"The prompt and the reply are those of our {result.recipe} recipe, not the thesis's."
    return figure, [ours] if result.is_ours else [], [replace(result, targets=1, repeats=1)]
