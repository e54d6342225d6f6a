"""What a batch job uses: notebooks side by side, SIGTERM, fetch, and merging caches."""

import json
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from types import SimpleNamespace

import psutil
import pytest
from toy_project import write_notebook

from biaslib import load_model
from biaslib.core import paths
from biaslib.models.cache import Cache
from biaslib.runner.cli import main

WORK = """import time
from pathlib import Path
from biaslib.models.cache import Cache
def note(what):
    with open("events", "a") as file:
        print(what, file=file)
def compute(missing):
    for place, request in enumerate(missing):
        note(f"{result_name} computes {request}")
        yield [(place, {"n": request})]
        while request == 3 and Path("hold").exists():
            time.sleep(0.05)
"""


@pytest.mark.slow
def test_notebooks_overlap_but_take_turns_at_uncached_work(project):
    (project / "notebooks/two").mkdir()
    waits_for_b = "while not Path('b').exists(): time.sleep(0.05)\ntime.sleep(1)\n"
    ask = "Cache().through({{}}, {}, compute, '')\n"
    write_notebook(project, "two/a", "", WORK + waits_for_b + ask.format([1]) + "note('a ends')")
    write_notebook(project, "two/b", "", WORK + "Path('b').touch()\n" + ask.format([1, 2]))
    assert main(["run", "two", "--jobs", "2"]) == 0
    events = (project / "events").read_text().splitlines()
    assert events == ["two/a computes 1", "a ends", "two/b computes 2"]


@pytest.mark.slow
def test_sigterm_keeps_what_is_done_and_exits_with_143(project):
    body = WORK + "Cache().through({}, range(15), compute, '')"
    (project / "hold").touch()
    write_notebook(project, "toy/slow", "", body)
    command = [sys.executable, "-m", "biaslib", "run", "toy/slow"]
    run, events = subprocess.Popen(command, stderr=subprocess.PIPE, text=True), project / "events"
    while run.poll() is None and not (events.exists() and "computes 3" in events.read_text()):
        time.sleep(0.05)
    kernels = psutil.Process(run.pid).children(recursive=True)
    run.send_signal(signal.SIGTERM)
    assert "terminated" in run.communicate(timeout=60)[1] and run.returncode == 143
    assert not psutil.wait_procs(kernels, timeout=10)[1]
    (project / "hold").unlink()
    log = subprocess.check_output(command, text=True)
    assert events.read_text().count("computes 2\n") == 1 and "computes 14" in events.read_text()
    assert "\r" not in log and "toy/slow  done" in log


def test_a_cache_on_a_network_gets_a_warning(cache_folder, monkeypatch):
    mounts = {"/": "ext4", str(cache_folder.parent): "nfs4", f"{cache_folder}/local": "xfs"}
    listed = [SimpleNamespace(mountpoint=place, fstype=kind) for place, kind in mounts.items()]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: listed)
    with pytest.warns(UserWarning, match=r"network file system \(nfs4\)"):
        Cache().recall("anything")
    assert paths.network_warning(cache_folder / "local/cache") is None


def test_the_caches_of_two_jobs_merge_and_replay_without_weights(
    tiny, tmp_path, monkeypatch, capsys
):
    folders = [str(shutil.copytree(tiny(name), tmp_path / name)) for name in ("gpt2", "llama")]
    expected = []
    for job, order in enumerate((folders, folders[::-1])):  # so that their scopes' ids disagree
        monkeypatch.setenv("BIASLIB_CACHE", str(tmp_path / f"node{job}"))
        expected += [(f, job, load_model(f).generate(["All", f"Job {job}"], 3)) for f in order]
        assert main(["cache", "export", str(tmp_path / f"job {job}?.db")]) == 0
    for folder in folders:
        shutil.rmtree(folder)
    monkeypatch.setenv("BIASLIB_CACHE", str(tmp_path / "merged"))
    assert main(["cache", "import", *(str(tmp_path / f"job {job}?.db") for job in (0, 1))]) == 0
    assert main(["cache", "info"]) == 0
    printed = capsys.readouterr().out
    assert (
        "2 new results, and 2 that were here" in printed and printed.count(" 3  generate by") == 2
    )
    with pytest.warns(UserWarning, match="is missing"):
        for folder, job, replies in expected:
            assert load_model(folder).generate(["All", f"Job {job}"], 3).equals(replies)
    assert main(["cache", "export", str(tmp_path / "job 0?.db")]) == 2


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        ("PRAGMA user_version = 99", "Upgrade biaslib"),
        ("UPDATE results SET value = '{'", "not a whole cache"),
        ("DELETE FROM scopes", "not a whole cache"),
        ("UPDATE scopes SET description = '[1]'", "not a whole cache"),
        ("DROP TABLE records; CREATE VIEW records AS SELECT '[]' name, '{}' value", "not a whole"),
        (None, "not a whole cache"),
    ],
)
def test_a_damaged_file_merges_nothing(damage, message, tmp_path, monkeypatch, capsys):
    Cache().through({}, [1], lambda missing: [[(0, {"n": 1})]], "")
    file = tmp_path / "pack"
    main(["cache", "export", str(file)])
    if damage:
        with closing(sqlite3.connect(file)) as db:
            db.executescript(damage)
    else:
        file.write_bytes(file.read_bytes()[:5000])
    monkeypatch.setenv("BIASLIB_CACHE", str(tmp_path / "other"))
    assert main(["cache", "import", str(file)]) == 2 and main(["cache", "info"]) == 0
    printed = capsys.readouterr()
    assert message in printed.err and " 0 results" in printed.out


def test_a_bad_file_does_not_keep_the_others_out(tmp_path, monkeypatch, capsys):
    good = str(tmp_path / "good")
    assert main(["cache", "export", good]) == 2 and "no cache at" in capsys.readouterr().err
    Cache().through({}, [1], lambda missing: [[(0, {"n": 1})]], "")
    main(["cache", "export", good])
    monkeypatch.setenv("BIASLIB_CACHE", str(tmp_path / "other"))
    assert main(["cache", "import", str(tmp_path / "missing"), good]) == 2
    assert "1 new result," in capsys.readouterr().out


@pytest.mark.slow
def test_what_is_fetched_runs_offline(project, pretrained, tmp_path, monkeypatch):
    name = pretrained("distilbert/distilgpt2")["name"]
    body = (
        "import biaslib\nbiaslib.load_model(model).score(['A'], [' b'])\nopen('ran', 'w').close()"
    )
    write_notebook(project, "toy/hub", f"model = {json.dumps(name)}", body)
    write_notebook(project, "toy/lost", "model = './nowhere'", "")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    command = [sys.executable, "-m", "biaslib"]
    fetched = subprocess.run(
        [*command, "fetch", "toy/lost", "toy/hub"], capture_output=True, text=True
    )
    assert fetched.returncode == 1 and "Failed: ./nowhere" in fetched.stdout
    assert not (project / "ran").exists()
    weights = [f.name for f in (tmp_path / "hub").glob("*/snapshots/*/*") if f.stat().st_size > 1e7]
    assert weights == ["model.safetensors"]
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    subprocess.run([*command, "run", "toy/hub"], check=True)
    assert (project / "ran").exists()
