"""`python -m ketsmith.manual [results/<study> ...]`, from the top of a checkout."""

import argparse
import sys
from pathlib import Path

from ketsmith.errors import KetsmithError
from ketsmith.manual.pages import rewrite_pages
from ketsmith.manual.summaries import summarise


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the measured numbers into the manual.")
    parser.add_argument("results", nargs="*", type=Path, help="finished studies to summarise first")
    folders = parser.parse_args().results
    if not Path("docs/templates").is_dir():
        sys.exit("there is no docs/templates here; run this from the top of a checkout.")
    try:
        for folder in folders:
            summarise(folder, Path("docs"))
        rewrite_pages(Path())
    except KetsmithError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
