import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ketsmith.errors import KetsmithError
from ketsmith.files import atomic, read_json
from ketsmith.parquet import VERSION_KEY, read_table


def test_a_failed_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "result"
    path.write_text("old")
    with pytest.raises(OSError, match="disk"), atomic(path) as scratch:
        scratch.write_text("half")
        raise OSError("disk")
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("result", "old")]


def test_files_of_a_later_format_are_refused(tmp_path):
    (tmp_path / "a.json").write_text('{"format_version": 2}')
    pq.write_table(pa.table({"x": [1]}, metadata={VERSION_KEY: "2"}), tmp_path / "a.parquet")
    for read, name in (read_json, "a.json"), (read_table, "a.parquet"):
        with pytest.raises(KetsmithError, match="upgrade ketsmith"):
            read(tmp_path / name)
