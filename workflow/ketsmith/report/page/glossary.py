"""The terms of the report and of the manual, which glossary.csv defines."""

import csv
import re
from pathlib import Path
from typing import NamedTuple


class Term(NamedTuple):
    topic: str  # its heading in docs/glossary.md; empty for a term that has a page of its own
    name: str
    pattern: str  # finds it in the report; empty for a term that only the manual explains
    meaning: str


def read_terms() -> list[Term]:
    with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        return [Term(**row) for row in csv.DictReader(file)]


class Glossary:
    """Reads a page from top to bottom, so that a term is explained where it is first used."""

    def __init__(self) -> None:
        self.unexplained = [term for term in read_terms() if term.pattern]

    def new_in(self, *texts: str) -> list[Term]:
        text = " ".join(texts)
        found = {term: re.search(term.pattern, text, re.IGNORECASE) for term in self.unexplained}
        places = {term: match.start() for term, match in found.items() if match}
        self.unexplained = [term for term in self.unexplained if term not in places]
        return sorted(places, key=places.__getitem__)
