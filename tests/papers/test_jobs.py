import pytest

from sim.inputs.errors import InputError
from sim.papers import jobs
from sim.papers.claims import Claim, write_claims
from sim.papers.jobs import Job, open_study, run_jobs


def test_a_study_resumes_and_reruns_only_what_changed(tmp_path):
    calls = []

    def square(checkpoint, x):
        calls.append((x, checkpoint.exists()))
        checkpoint.touch()
        if calls[-1] == (3, False):
            raise KeyboardInterrupt
        return x * x

    def run(a, b):
        open_study(tmp_path, "toy")
        return run_jobs([Job("a", square, {"x": a}), Job("b", square, {"x": b})], tmp_path, 1)

    with pytest.raises(KeyboardInterrupt):
        run(2, 3)
    assert run(2, 3) == {"a": 4, "b": 9}
    assert run(5, 3) == {"a": 25, "b": 9}
    assert calls == [(2, False), (3, False), (3, True), (5, False)]
    assert not list(tmp_path.rglob("*.safetensors"))


def test_a_run_is_done_again_if_the_code_has_changed_or_its_file_is_damaged(tmp_path, monkeypatch):
    answers = iter(range(9))
    job = Job("a", lambda _: next(answers), {})

    def run(code):
        monkeypatch.setattr(jobs, "sources_digest", lambda *_, **__: code)
        monkeypatch.setattr(jobs, "_made_with", made_with)
        return run_jobs([job], tmp_path, 1)["a"]

    made_with = jobs._made_with.__wrapped__
    open_study(tmp_path, "toy")
    assert [run("old"), run("old"), run("new")] == [0, 0, 1]
    job.path(tmp_path).write_text("")
    assert run("new") == 2


def test_jobs_run_in_other_processes(tmp_path):
    import os

    open_study(tmp_path, "toy")
    jobs = [Job(name, lambda _: os.getpid(), {}) for name in "ab"]
    assert os.getpid() not in run_jobs(jobs, tmp_path, 2).values()


def test_a_folder_that_holds_anything_else_is_refused(tmp_path):
    open_study(tmp_path / "one", "toy")
    with pytest.raises(InputError, match="holds toy, not toy-quick"):
        open_study(tmp_path / "one", "toy-quick")
    (tmp_path / "one/figures").symlink_to(tmp_path)
    with pytest.raises(InputError, match="figures: this is a symbolic link"):
        open_study(tmp_path / "one", "toy")
    with pytest.raises(InputError, match="never overwritten"):
        open_study(tmp_path, "toy")


def test_claims_are_written_with_their_verdicts(tmp_path):
    claims = [
        Claim("Figure 1", "Faster, ms", 2.0, 1 / 3, float("nan"), False, "why"),
        Claim("Table 2", "Runs on a board", None, None, None, None),
    ]
    write_claims(tmp_path / "claims.csv", claims)
    assert (tmp_path / "claims.csv").read_text().splitlines() == [
        "source,claim,paper,ours,ours_ci,holds,note",
        'Figure 1,"Faster, ms",2.0,0.333333,,no,why',
        "Table 2,Runs on a board,,,,not tested,",
    ]
