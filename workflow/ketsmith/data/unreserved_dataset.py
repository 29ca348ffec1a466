"""Stage: a dataset less the training records that the Pauli prompt shows as a reserved state."""

from pathlib import Path

from ketsmith.data.prompts import pauli_text
from ketsmith.data.reserve import reserved_states
from ketsmith.errors import KetsmithError
from ketsmith.parquet import read_table, states_of, write_table
from ketsmith.quantum.overlaps import are_among


def run(
    drawn_train: Path, drawn_validation: Path, pool: Path, train: Path, validation: Path
) -> None:
    records, reserve = read_table(drawn_train), reserved_states(pool)
    states, taken = states_of(records), set(map(pauli_text, reserve))
    worded_otherwise = [pauli_text(state) not in taken for state in states]
    kept = records.filter(~are_among(states, reserve) & worded_otherwise)
    if not len(kept):
        raise KetsmithError(
            "every training record has the prompt of a reserved state, so the fidelity recipe has "
            "nothing to learn from; choose circuits that reach more states."
        )
    write_table(train, kept)
    write_table(validation, read_table(drawn_validation))
