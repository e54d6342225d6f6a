"""benchmarks/gpu.py is meant for a GPU. Its tiny form on a CPU keeps it in step with the code."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[1] / "benchmarks/gpu.py"


@pytest.mark.slow
def test_every_row_passes_with_tiny_models_on_a_cpu():
    command = [sys.executable, SCRIPT, "--device", "cpu", "--small", "--runs", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "times as fast" in done.stdout
