"""The user's own targets, with the names and values that the config gave them."""

import pandas as pd

from ketsmith.data.target_file import VALUE_PREFIX
from ketsmith.parquet import read_table
from ketsmith.report.results import Result


def described(result: Result) -> pd.DataFrame:
    """By target id: the name, and then each quantity, such as a field strength."""
    table = read_table(result.targets_file).slice(0, result.targets)
    columns = [name for name in table.column_names if name.startswith(VALUE_PREFIX)]
    found = table.select(["target_id", "name", *columns]).to_pandas().set_index("target_id")
    return found.rename(columns=lambda name: name.removeprefix(VALUE_PREFIX))
