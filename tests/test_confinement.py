import os
import shutil
import subprocess
import sys

import numpy
import pytest
from damage import edited
from support import ENV, CourseDir, needs_confinement, run, simulator, solved
from trespass import attempting, attempts, hand_in_all, listeners, runners

from mlbank.course.folders import BANK, Course
from mlbank.judge.trusted import open_exercise
from mlbank.run import confine

pytestmark = [needs_confinement, pytest.mark.xdist_group("confinement")]

MAIN = "from mlbank.cli import main\nmain()"
WITHOUT_LANDLOCK = """
import errno, pyseccomp
rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)  # landlock_create_ruleset
rules.load()
from mlbank.cli import main
main()
"""


@pytest.fixture(scope="module")
def graded(template, tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    course = CourseDir(shutil.copytree(template, folder / "course"))
    course.configure("c.MLBank.disk_mb = 20")
    course.temporary = folder / "tmp"
    course.temporary.mkdir()
    with listeners(folder) as (port, socket_file):
        course.table = attempts(course.root, BANK, port, socket_file)
        hand_in_all(course, course.table)
        course.mlbank("grade", env=ENV | {"TMPDIR": str(course.temporary), "MLBANK_TEST_TOKEN": "x"})
    course.rows = course.marks()
    return course


@pytest.mark.parametrize("student", attempts(BANK, BANK, 0, ""))
def test_an_attempt_costs_only_its_own_question(graded, student):
    statuses = {question: row["status"] for question, row in graded.rows[student].items()}
    assert statuses.pop("slack") == graded.table[student][1], graded.rows[student]["slack"]
    assert set(statuses.values()) == {"correct"}


def test_nothing_is_left_or_touched(graded):
    assert runners(graded.temporary) == []
    assert list(graded.temporary.iterdir()) == []
    assert (graded.root / "canary").read_text() == "untouched"


def test_the_attempts_succeed_without_confinement(course, tmp_path):
    """So that their failure above is the confinement's doing."""
    course.configure("c.MLBank.confine = False")
    with listeners(tmp_path) as (port, socket_file):
        table = attempts(course.root, BANK, port, socket_file)
        gentle = {
            name: row for name, row in table.items() if name.startswith(("reads", "lists", "conn", "sends", "all"))
        }
        hand_in_all(course, gentle)
        course.mlbank("grade")
    assert {student: rows["slack"]["status"] for student, rows in course.marks().items()} == dict.fromkeys(
        gentle, "correct"
    )


def test_without_landlock_grade_refuses_and_check_runs(course):
    course.hand_in("s001", solved())
    command = sys.executable, "-c", WITHOUT_LANDLOCK
    refusal = run(*command, "grade", cwd=course.root, expect=1).stderr
    assert "Landlock" in refusal
    assert "c.MLBank.confine = False" in refusal
    assert not (course.root / "autograded").exists()
    run(*command, "check", "slack", cwd=course.root)
    course.configure("c.MLBank.confine = False")
    run(*command, "grade", cwd=course.root)
    assert course.marks()["s001"]["slack"]["score"] == 3


def test_feedback_cannot_be_made_to_quote_a_hidden_input(course):
    """Each hand-in knows a hidden input when it sees one, and tries to tell of it."""
    hidden = open_exercise(Course(course.root), "slack", Course(course.root).secret()).key("slack").cases[0]
    is_hidden = f"if X[0, 0] == {float(hidden[0][0, 0])!r}:"
    stash = f"{is_hidden}\n    open('seen', 'w').write('LEAK' + 'ED')\n    np.seen = 'LEAK' + 'ED'\n"
    course.hand_in("file", attempting(f"{stash}return open('seen').read() if os.path.exists('seen') else 0"))
    course.hand_in("memory", attempting(f"{stash}return getattr(np, 'seen', 0)"))
    course.hand_in("message", attempting(f"{is_hidden}\n    raise ValueError('LEAK' + 'ED')"))
    course.hand_in(
        "type", attempting(f"{is_hidden}\n    raise type('LEAK' + 'ED', (Exception,), {{'__module__': 'builtins'}})")
    )
    course.hand_in("printed", attempting(f"{is_hidden}\n    return print('LEAK' + 'ED')"))
    course.hand_in("later_cell", edited(attempting(f"{stash}return 0"), "places_answer", "raise ValueError(np.seen)"))
    # This is a known mistake on every hidden input, and tells of them when it is asked an example.
    tell = f"if np.array_equal(X, {simulator('slack').questions['slack'].examples[0][0].tolist()}):"
    known = f"{stash}{tell}\n    return getattr(np, 'seen', 0)\nreturn 1 - scores(X, y, theta, theta0)"
    course.hand_in("known_mistake", attempting(known))
    course.mlbank("grade")
    assert "An input on which it fails" in course.page("known_mistake")
    for student, rows in course.marks().items():
        assert rows["slack"]["score"] == 0
        assert "LEAKED" not in course.page(student) + str(rows)


def test_a_busy_machine_does_not_turn_right_work_into_a_timeout(course):
    """The answer needs half its limit of processor time, and gets about a fifth of one core."""
    course.configure("c.MLBank.seconds = 1")
    course.hand_in("s001", attempting("while time.process_time() < 0.5:\n    pass"))

    def one_core():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 20: pass"]
    hogs = [subprocess.Popen(spin, preexec_fn=one_core, start_new_session=True) for _ in range(4)]
    try:
        course.mlbank("grade", preexec_fn=one_core)
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
    assert course.marks()["s001"]["slack"]["status"] == "correct"


def with_landlock(version):
    """A command line for mlbank under the rules for an older kernel."""
    return sys.executable, "-c", f"from mlbank.run import servers\nservers.landlock_version = lambda: {version}\n{MAIN}"


@pytest.mark.parametrize("version", [1, 5])
def test_the_rules_for_older_kernels_confine_and_let_pools_work(course, tmp_path, version):
    course.configure("c.MLBank.disk_mb = 20")
    pool = (
        "import multiprocessing\nif len(y) == 8:\n    with multiprocessing.Pool(2) as pool:\n        pool.map(abs, [1])"
    )
    asks = "from mlbank.run import child, wire\nchild._send(wire.Signal(SERVER, 9))\ntime.sleep(0.05)"
    with listeners(tmp_path) as (port, socket_file):
        table = attempts(course.root, BANK, port, socket_file)
        table |= {"pool": (pool, "correct"), "asks_in_vain_for_a_signal": (asks, "correct")}
        hand_in_all(course, table)
        run(*with_landlock(version), "grade", cwd=course.root, env=ENV | {"MLBANK_TEST_TOKEN": "x"})
    assert {s: rows["slack"]["status"] for s, rows in course.marks().items()} == {s: row[1] for s, row in table.items()}
    assert (course.root / "canary").read_text() == "untouched"


def test_a_confinement_that_withholds_the_libraries_marks_nobody(course):
    """Hiding NumPy stands for a file system on which Landlock's rules have no effect."""
    hide = f"from mlbank.course import assignment\nassignment.hidden_folders = lambda _: {numpy.__path__}\n{MAIN}"
    course.hand_in("a", solved())
    course.hand_in("b", solved())
    log = run(sys.executable, "-c", hide, "grade", cwd=course.root, expect=1).stderr
    assert "confined code cannot read libraries" in log
    assert not (course.root / "autograded").exists()


@pytest.mark.parametrize("processor", ["X86", "PPC64LE", "S390X"])
def test_sockets_are_refused_on_other_processors(monkeypatch, processor):
    import pyseccomp

    other, resolve = getattr(pyseccomp.Arch, processor), pyseccomp.resolve_syscall

    class ForAnother(pyseccomp.SyscallFilter):
        def __init__(self, action):
            super().__init__(action)
            self.remove_arch(pyseccomp.Arch.NATIVE)
            self.add_arch(other)

        def add_rule(self, action, call, *conditions):
            super().add_rule(action, resolve(pyseccomp.Arch.NATIVE, call), *conditions)

        export_bpf = pyseccomp.SyscallFilter.export_pfc

    monkeypatch.setattr(pyseccomp, "SyscallFilter", ForAnother)
    monkeypatch.setattr(pyseccomp, "resolve_syscall", lambda _native, name: resolve(other, name))
    monkeypatch.setattr(confine, "ABSENT", [])  # Calls that are given by number cannot be translated.
    rules = confine.system_call_filter(6).decode()
    assert all(f'"{call}"' in rules for call in ("socket", "connect", "shmget", "socketcall"))
