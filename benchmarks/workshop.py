"""Time each lesson from a pack, with its slowest cell and its memory, and then a live exercise.

python benchmarks/workshop.py class.pack

Download the models first, and keep the machine otherwise idle.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from profiles import measure

LESSONS = sorted(Path(__file__).parents[1].glob("notebooks/workshop/*.ipynb"))
NEW_WORDS = ["-p", "words", "[nurse, lighthouse keeper]"]


def slowest_cell(executed: Path) -> float:
    return max(cell.metadata.papermill.duration or 0 for cell in nbformat.read(executed, 4).cells)


def main(pack: str) -> None:
    runs = [[f"workshop/{lesson.stem}"] for lesson in LESSONS]
    with TemporaryDirectory() as scratch:
        cache = Path(scratch, "cache")
        command = [sys.executable, "-m", "biaslib", "cache", "import", pack]
        subprocess.run(command, env=os.environ | {"BIASLIB_CACHE": str(cache)}, check=True)
        for number, arguments in enumerate([*runs, ["workshop/playground", *NEW_WORDS]]):
            # A folder each, or an earlier lesson's figure would count as this one's first.
            out = Path(scratch, str(number))
            whole = measure(arguments, cache, out)
            slowest = slowest_cell(out / f"{arguments[0]}.ipynb")
            print(f"{' '.join(arguments)}: slowest cell {slowest:.0f} s; {whole}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
