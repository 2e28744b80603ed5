"""Whatever stops a run, nothing is lost, nothing is left running, and the same command finishes the job."""

import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import pytest
from support import BIN, ENV, CourseDir, run, simulator, solved
from trespass import attempting, runners

pytestmark = pytest.mark.xdist_group("interruptions")


@pytest.fixture(scope="module")
def undisturbed(template, tmp_path_factory):
    """A course with 200 hand-ins to grade, and what a quiet run makes of it."""
    folder = tmp_path_factory.mktemp("class")
    course, luck = CourseDir(shutil.copytree(template, folder / "before")), random.Random(0)
    questions = [name for name, question in simulator("slack").questions.items() if question.mistakes]
    for number in range(200):
        slip = luck.choice(questions)
        course.hand_in(
            f"s{number}",
            solved("slack", f"s{number}", **{slip: luck.choice(simulator("slack").mistakes(slip, f"s{number}"))}),
        )
    (course.root / ".mlbank" / "secret").write_text("fixed")
    quiet = CourseDir(shutil.copytree(course.root, folder / "after"))
    quiet.mlbank("grade")
    return course.root, outcome(quiet)


@pytest.fixture
def course(undisturbed, tmp_path):
    (tmp_path / "tmp").mkdir()
    return CourseDir(shutil.copytree(undisturbed[0], tmp_path / "course"))


def outcome(course):
    pages = {path.relative_to(course.root): path.read_text() for path in course.root.glob("feedback/*/*/*.html")}
    return course.mlbank("export", "--format", "json").stdout, pages


def start(course, *options):
    environment = ENV | {"TMPDIR": str(course.root.parent / "tmp")}
    command = [BIN / "mlbank", "grade", *options]
    return subprocess.Popen(command, cwd=course.root, env=environment, stderr=subprocess.PIPE, start_new_session=True)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def assert_tidy(course):
    temporary = course.root.parent / "tmp"
    eventually(lambda: not runners(temporary) and not any(temporary.iterdir()))
    with sqlite3.connect(course.root / "gradebook.db") as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("SELECT count(*) FROM grade WHERE auto_score IS NULL").fetchone() == (0,)


def files_written(course):
    return sum(
        len(os.listdir(path)) for path in (course.root / "autograded", course.root / "feedback") if path.exists()
    )


def test_killed_at_twenty_random_moments(course, undisturbed):
    luck, killed = random.Random(1), 0
    for files in sorted(luck.sample(range(380), 20)):  # 200 graded notebooks are written, then 200 pages
        process, target = start(course), luck.choice([os.kill, os.killpg])
        earliest = time.monotonic() + luck.uniform(0, 0.3)
        eventually(
            lambda p=process, n=files, t=earliest: (
                p.poll() is not None or (files_written(course) >= n and time.monotonic() > t)
            )
        )
        if process.poll() is None:
            target(process.pid, signal.SIGKILL)
            killed += 1
        else:  # it got to the end first, so give the next run work to be killed in
            shutil.rmtree(course.root / "feedback")
        process.communicate()
        assert_tidy(course)
    assert killed >= 15
    course.mlbank("grade")
    assert outcome(course) == undisturbed[1]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_hanging_hand_in_and_its_children_die_with_the_grader(course, stop, jobs):
    course.configure("c.MLBank.seconds = 600")
    course.hand_in("a", attempting("os.fork()\nopen('started', 'w')\nwhile True: time.sleep(1)"))
    process = start(course, "--jobs", jobs)
    eventually(lambda: any(course.root.parent.glob("tmp/*/started")))
    os.killpg(process.pid, stop)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert_tidy(course)


def test_a_killed_runner_is_our_fault_and_is_graded_again(course):
    course.hand_in("a", attempting("open('started', 'w')\ntime.sleep(0.3)"))
    process = start(course, "--student", "a")
    eventually(lambda: any(course.root.parent.glob("tmp/*/started")))
    min(runners(course.root.parent / "tmp"), key=lambda p: (p.create_time(), p.pid)).kill()
    assert b"grader_fault" in process.communicate()[1]
    assert course.marks(expect=1)["a"]["slack"]["score"] is None
    course.mlbank("grade", "--student", "a")
    assert course.marks(expect=1)["a"]["slack"]["score"] == 3


def test_two_runs_at_once(course, undisturbed):
    processes = [start(course), start(course)]
    logs = b"".join(process.communicate()[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert b"200 graded" in logs
    assert b"200 unchanged" in logs
    assert outcome(course) == undisturbed[1]


def test_a_gradebook_that_cannot_grow(course, undisturbed):
    room = (course.root / "gradebook.db").stat().st_size + 100_000
    log = course.mlbank("grade", expect=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert "gradebook.db" in log.stderr
    assert_tidy(course)
    course.mlbank("grade")
    assert outcome(course) == undisturbed[1]


def test_a_full_disk(course, undisturbed, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    used = int(run("du", "-sk", course.root, cwd=tmp_path).stdout.split()[0])
    if not shutil.which("mount") or run("mount", "-t", "tmpfs", "tmpfs", disk, cwd=tmp_path, expect=None).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        (disk / "tmp").mkdir()
        small = CourseDir(shutil.copytree(course.root, disk / "course"))
        for spare in (100, 1500, 3500):
            run("mount", "-o", f"remount,size={used + spare}k", disk, cwd=tmp_path)
            log = small.mlbank("grade", expect=1, env=ENV | {"TMPDIR": str(disk / "tmp")}).stderr
            assert "No space left" in log or "is full" in log
        run("mount", "-o", "remount,size=200m", disk, cwd=tmp_path)
        small.mlbank("grade")
        assert outcome(small) == undisturbed[1]
    finally:
        run("umount", "--lazy", disk, cwd=tmp_path)


def test_a_cluster_gives_the_same_marks_even_when_a_worker_is_killed(course, undisturbed, tmp_path):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        process = start(course, "--scheduler", cluster.scheduler_address)
        eventually(lambda: files_written(course) >= 40)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert files_written(course) < 200
        log = process.communicate(timeout=300)[1]
        assert process.returncode == 0, log
        assert outcome(course) == undisturbed[1]
        port = int(cluster.scheduler_address.rpartition(":")[2])
        course.hand_in("a", attempting(f"socket.create_connection(('127.0.0.1', {port}), 1)"))
        course.mlbank("grade", "--scheduler", cluster.scheduler_address)
    if not course.root.joinpath("nbgrader_config.py").read_text().count("confine = False"):
        assert course.marks()["a"]["slack"]["message"] == "The code raised PermissionError."


def test_a_cluster_that_loses_every_worker_says_so(course, tmp_path):
    from distributed import LocalCluster

    impatient = "from mlbank.grading import workers\nworkers.WORKER_WAIT = 2\nfrom mlbank.cli import main\nmain()"
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path / "dask")}
    with LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        command = [sys.executable, "-c", impatient, "grade", "--scheduler", cluster.scheduler_address]
        process = subprocess.Popen(command, cwd=course.root, stderr=subprocess.PIPE, text=True)
        eventually(lambda: files_written(course) >= 5)
        cluster.scale(0)
        log = process.communicate(timeout=120)[1]
    assert (process.returncode, "has had no worker" in log, "Traceback" in log) == (1, True, False), log


def test_a_full_temporary_folder_is_our_fault_however_a_library_reports_it(course, tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", disk, cwd=tmp_path, expect=None).returncode:
        pytest.skip("mounting a small disk needs root")
    try:
        course.hand_in("a", attempting("np.save('big.npy', np.zeros(10**6))"))
        log = course.mlbank("grade", "--student", "a", expect=1, env=ENV | {"TMPDIR": str(disk)}).stderr
    finally:
        run("umount", "--lazy", disk, cwd=tmp_path)
    assert "a: grader_fault: the disk that holds the temporary folder is full" in log
    course.mlbank("grade", "--student", "a")
    assert course.marks(expect=1)["a"]["slack"]["score"] == 3
