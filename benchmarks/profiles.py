"""Time a run through the users' own command, from an empty cache and then from a full one.

python benchmarks/profiles.py pvf          # the study's quick results
python benchmarks/profiles.py all
python benchmarks/profiles.py persona
python benchmarks/profiles.py impersonation
python benchmarks/profiles.py certification
python benchmarks/profiles.py gendercare
python benchmarks/profiles.py audit
python benchmarks/profiles.py pvf-paper    # GPT-2 on 120 occupations x 1,024 templates

Download the models first, and keep the machine otherwise idle.
"""

import argparse
import os
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

RUNS = {
    "all": [],
    "pvf": ["pvf"],
    "persona": ["persona"],
    "impersonation": ["impersonation"],
    "certification": ["certification"],
    "gendercare": ["gendercare"],
    "audit": ["audit/report"],
    "pvf-paper": [
        "pvf/table1_risks",
        "--profile",
        "paper",
        "-p",
        "models",
        "[openai-community/gpt2]",
    ],
}


def measure(arguments: list[str], cache: Path, out: Path) -> str:
    command = [sys.executable, "-m", "biaslib", "run", *arguments, "--out", str(out)]
    started, first_figure, peak = time.monotonic(), 0.0, 0
    free = psutil.virtual_memory().available  # a sum over kernels would count shared pages twice
    environment = os.environ | {"BIASLIB_CACHE": str(cache)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as run:
        while run.poll() is None:
            peak = max(peak, free - psutil.virtual_memory().available)
            if not first_figure and any(out.glob("*/*.png")):
                first_figure = time.monotonic() - started
            time.sleep(0.2)
        log = run.stdout.read().strip()
    if run.returncode:
        sys.exit(log)
    return (
        f"{time.monotonic() - started:.0f} s, first figure after {first_figure:.0f} s, "
        f"peak memory {peak / 1e9:.2f} GB ({log.splitlines()[-1].split('.')[0]})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", choices=RUNS)
    parser.add_argument("--cache", type=Path, help="a full cache: time only the run from it")
    parser.add_argument("--keep", type=Path, help="a new folder for the cache and the results")
    chosen = parser.parse_args()
    arguments = RUNS[chosen.run]
    if chosen.keep:
        chosen.keep.mkdir(parents=True)
    with nullcontext(chosen.keep) if chosen.keep else TemporaryDirectory() as scratch:
        if chosen.cache:
            for jobs in ([], ["--jobs", "1"]):
                out = Path(scratch, str(len(jobs)))
                print(f"cached {jobs}: {measure(arguments + jobs, chosen.cache, out)}", flush=True)
            return
        cache = Path(scratch, "cache")
        for state in ("cold", "cached"):
            print(f"{state}: {measure(arguments, cache, Path(scratch, state))}", flush=True)
        print(f"cache: {(cache / 'cache.sqlite').stat().st_size / 1e6:.0f} MB")
        print(min(Path(scratch, "cold").glob("*/*.csv"), key=os.path.getmtime).read_text())


if __name__ == "__main__":
    main()
