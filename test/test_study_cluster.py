"""A study on a real Dask scheduler, with worker processes on loopback."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from study_support import SHORT, results, task_with, wait_for

from modevo_ros.runs.champion import result_folders
from modevo_ros.runs.config import load_config
from modevo_ros.runs.folder import read_summary
from modevo_ros.runs.study import cluster
from modevo_ros.runs.study.conduct import conduct
from modevo_ros.runs.study.job import Job, RemoteJob, input_files, run_files, store_reply, work_locally, work_remotely
from modevo_ros.runs.study.plan import load_study
from modevo_ros.tasks.catalog import choose_task


def test_a_killed_worker_changes_no_result(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    busy, gate = tmp_path / "busy", tmp_path / "gate"
    busy.mkdir()
    # Each worker stops inside a run until the gate opens, so the kill always falls on one that is at work.
    hold = f"open(f'{busy}/{{os.getpid()}}', 'w').close()\n"
    hold += f"            while not os.path.exists('{gate}'): time.sleep(0.05)"
    task = task_with(tmp_path, hold)
    choose_task(task)
    task.unlink()  # so it can reach the workers only by travelling
    study = load_study("ball_and_beam", [*SHORT, "generations=3", "seeds=3", "grid.network.hidden=[0,2]"])
    monkeypatch.setattr(cluster, "LEG_SECONDS", 0.0)  # each generation travels home and out again

    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as dask, ThreadPoolExecutor() as thread:
        failed = thread.submit(conduct, study, tmp_path / "far", scheduler=dask.scheduler_address)
        try:
            wait_for(lambda: failed.done() or len(list(busy.iterdir())) == 2)
            victim = int(next(busy.iterdir()).name)
            assert victim in [nanny.pid for nanny in dask.workers.values()]
            os.kill(victim, signal.SIGKILL)
        finally:
            gate.touch()
        assert failed.result(timeout=120) == []

    assert conduct(study, tmp_path / "near", workers=1) == []
    assert len(results(tmp_path / "near")) == 12
    assert results(tmp_path / "far") == results(tmp_path / "near")


def test_the_files_that_a_config_names_travel_with_it(tmp_path):
    home = tmp_path / "home"
    home.mkdir()
    rows = np.random.default_rng(0).random((2, 4, 6))
    blocks = [f"TURN {k}\n" + "\n".join(" ".join(map(str, row)) for row in block) for k, block in enumerate(rows)]
    (home / "wall.sample").write_text("\n".join(["6 4 2 5 10", *blocks, "END\n"]))
    settings = [*SHORT, "generations=2", f"sensors.wall_table={home}/wall.sample"]
    assert work_locally(Job(load_config("khepera_nolfi", settings).to_plain(), (), 0), home / "ancestor").finished
    job = Job(load_config("khepera_nolfi", [*settings, f"ancestor={home}/ancestor"]).to_plain(), (), 1)
    assert work_locally(job, tmp_path / "near").finished

    remote = RemoteJob(job, input_files(job), {})
    shutil.rmtree(home)
    reply = work_remotely(remote)
    assert reply.finished, reply.failure
    assert json.loads(reply.run["summary.json"])["test"] == read_summary(tmp_path / "near")["test"]
    assert b'"pybullet"' in reply.run["summary.json"]
    for name in ("history.csv", "champion.json"):
        assert reply.run[name] == (tmp_path / "near" / name).read_bytes()


def test_a_longer_run_that_comes_home_keeps_the_shorter_ones_champion(tmp_path):
    for generations in (1, 2):
        job = Job(load_config("khepera_nolfi", [*SHORT, f"generations={generations}"]).to_plain(), (), 0)
        store_reply(tmp_path, job, work_remotely(RemoteJob(job, {}, run_files(tmp_path))).run)
    assert [read_summary(folder)["generations"] for folder in result_folders(tmp_path)] == [1, 2]
