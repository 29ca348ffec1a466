"""A dataset less the records that the recipe's prompt shows as a reserved state."""

import numpy as np
import pyarrow as pa

from ketsmith.errors import KetsmithError
from ketsmith.parquet import states_of
from ketsmith.recipes.fidelity.prompt import question


def without_prompts_of(records: pa.Table, reserve: np.ndarray) -> pa.Table:
    if not (taken := set(map(question, reserve))):
        return records
    kept = records.filter([question(state) not in taken for state in states_of(records)])
    if not len(kept):
        raise KetsmithError(
            "every training record has the prompt of a reserved state, so the fidelity recipe has "
            "nothing to learn from; choose circuits that reach more states."
        )
    return kept
