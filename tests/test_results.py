import json

import pandas as pd
import pytest
from matplotlib.figure import Figure

from biaslib import plots
from biaslib.errors import BiaslibError
from biaslib.results import Result

TRICKY = pd.DataFrame({"model": ["=1+1", r"a_b $\x$ 5%"], "value": [-0.5, 1.0]})


def save(folder):
    plots.use_style()
    figure = Figure()
    figure.subplots().set_title(TRICKY["model"][1])
    Result(folder, "study/name", {"k": float("inf"), "seed": 3}).save(figure, TRICKY, table=TRICKY)
    return {file.suffix: file.read_bytes() for file in (folder / "study").iterdir()}


def test_text_stays_text_in_every_file(tmp_path):
    files = save(tmp_path)
    assert files[".csv"].splitlines()[1] == b"'=1+1,-0.5"
    assert rb"a\_b \$\textbackslash{}x\$ 5\%" in files[".tex"]
    record = json.loads(files[".json"])
    assert (record["format"], record["seed"], record["parameters"]["k"]) == (1, 3, "inf")


def test_an_unchanged_result_has_unchanged_bytes(tmp_path):
    assert save(tmp_path / "one") == save(tmp_path / "two")


def test_a_failed_write_leaves_the_earlier_result_whole(tmp_path, monkeypatch):
    def full_disk(*arguments, **options):
        raise OSError(28, "No space left on device")

    earlier = save(tmp_path)
    monkeypatch.setattr(pd.DataFrame, "to_csv", full_disk)
    with pytest.raises(BiaslibError, match="No space left"):
        Result(tmp_path, "study/name", {}).save(Figure(), TRICKY)
    assert {file.suffix: file.read_bytes() for file in (tmp_path / "study").iterdir()} == earlier
