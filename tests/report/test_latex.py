import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from ketsmith.report.latex import latex

CELLS = ["0.977 [0.970, 0.984]", "0.253 ± 0.028t", "100.0%", "–", "[seen] |0> & #_", "WWW mmm"]
CELLS += ["amplitude-tiny-random-4q-25k-qasm-rfull-seed0", "A claim that goes on and on. " * 8]


def random_table(seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(1, 60), rng.integers(1, 14)
    kinds = [rng.choice(CELLS, 2) for _ in range(columns)]
    return pd.DataFrame({f"Column{n}x": rng.choice(kind, rows) for n, kind in enumerate(kinds)})


@pytest.mark.parametrize("seed", range(10))
def test_every_cell_stands_in_some_part_that_fits_the_line(seed):
    shown = random_table(seed).assign(Last=lambda table: [f"r{n}r" for n in range(len(table))])
    text = latex(shown, [])
    assert all(name in text for name in [*shown.columns, *shown["Last"]])
    gap = float(re.search(r"tabcolsep}{([\d.]+)", text)[1])
    for layout in re.findall(r"begin{tabular}(.*)", text):
        widths = [float(width) for width in re.findall(r"p{([\d.]+)", layout)]
        assert sum(widths) + 2 * gap * (len(widths) - 1) <= 1


def test_a_note_stays_a_comment():
    assert latex(pd.DataFrame({"A": ["1"]}), ["one\n\\input{x}"]).startswith(
        "% one\n% \\input{x}\n"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
@pytest.mark.parametrize("size", ["10pt", "11pt", "12pt"])
def test_tex_finds_nothing_too_wide_or_too_tall(tmp_path, size):
    tables = "\n".join(latex(random_table(seed), ["A note."]) for seed in range(10))
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass[{size}]{{article}}\usepackage{{booktabs}}\begin{{document}}"
        + f"\n{tables}\\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "paper.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log
