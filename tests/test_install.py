"""mlbank as it is installed outside the checkout, and a student's notebook where mlbank is not installed at all.

Libraries are installed once: each environment starts as hard links to the one before it.
"""

import json
import os
import pwd
import shutil
import socket
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest
from support import NOT_CLIPPED, CourseDir, needs_confinement, run, solved
from trespass import attempts, hand_in_all, listeners, runners

from mlbank.course.folders import BANK, CONFIG, Course
from mlbank.demo.simulate import code_cell, hand_in
from mlbank.run.confine import obstacle

pytestmark = pytest.mark.xdist_group("install")

ROOT = os.geteuid() == 0
LITTER = ("__pycache__", ".ipynb_checkpoints", "gradebook.db")
PRYING = """
import json, socket

def outcome(attempt):
    try:
        attempt()
    except Exception as error:
        return type(error).__name__
    return "done"

outcomes = {{name: outcome(lambda: open(path).read()) for name, path in {paths!r}.items()}}
outcomes["server"] = outcome(lambda: socket.create_connection({server!r}, 2))
outcomes["library"] = outcome(lambda: __import__("markdown_it").MarkdownIt().render("text"))
print("OUTCOMES", json.dumps(outcomes))
"""


def as_nobody():
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


@pytest.fixture(scope="module")
def shared():
    """A folder that every user can read, which pytest's own are not."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder).resolve()


@pytest.fixture(scope="module")
def python_for_all():
    """A Python that an ordinary user can run, if there is one. Root's own may lie in a closed home folder."""
    suitable = "import ensurepip, sys; assert sys.version_info >= (3, 11)"
    for python in filter(os.path.exists, (os.path.realpath(sys.executable), "/usr/bin/python3")):
        try:
            subprocess.run([python, "-c", suitable], cwd="/", check=True, **as_nobody() if ROOT else {})
        except (PermissionError, subprocess.CalledProcessError):
            continue
        return python
    return None


def site_packages(environment):
    return next(environment.glob("lib/python3*/site-packages"))


def install(environment, python, *what, start=None):
    run(python or sys.executable, "-m", "venv", *["--without-pip"] * bool(start), environment, cwd="/", umask=0o022)
    if start:
        ours = shutil.ignore_patterns("mlbank*")
        shutil.copytree(*map(site_packages, (start, environment)), False, ours, os.link, dirs_exist_ok=True)
        if (start / "bin" / "alembic").exists():  # nbgrader runs it to make a gradebook
            shutil.copy(start / "bin" / "alembic", environment / "bin")
    pins = ["--constraint", BANK / "constraints.txt"] if sys.version_info < (3, 14) else []  # as in the Makefile
    run(environment / "bin" / "python", "-m", "pip", "install", *pins, *what, cwd="/", umask=0o022)
    return environment


@pytest.fixture(scope="module")
def students_environment(shared, python_for_all):
    return install(shared / "student", python_for_all, "ipykernel", "numpy", "matplotlib")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a build takes from the working tree, committed, and then littered as use would litter it."""
    root = tmp_path_factory.mktemp("repository")
    for name in ("src", "source", "release", "reference_solutions", "translations"):
        shutil.copytree(BANK / name, root / name, ignore=shutil.ignore_patterns(*LITTER))
    for name in ("pyproject.toml", "README.md", CONFIG):
        shutil.copy(BANK / name, root)
    git = ["git", "-c", "user.name=Simulated", "-c", "user.email=simulated@example.org", "-c", "commit.gpgsign=false"]
    for command in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Simulated"]):
        run(*git, *command, cwd=root)
    for folder in (".", "src/mlbank", "source/slack", "release/slack", "reference_solutions"):
        for name in ("__pycache__/a.pyc", ".ipynb_checkpoints/a.ipynb", "gradebook.db"):
            (root / folder / name).parent.mkdir(exist_ok=True)
            (root / folder / name).touch()
    return root


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, repository, cwd=folder)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def from_wheel(shared, python_for_all, students_environment, wheel):
    return install(shared / "wheel", python_for_all, wheel, start=students_environment)


@pytest.fixture(scope="module")
def from_git(shared, python_for_all, from_wheel, repository):
    return install(shared / "git", python_for_all, f"git+{repository.as_uri()}", start=from_wheel)


def test_the_wheel_holds_the_bank_and_no_litter(wheel, repository):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert not [name for name in names if any(litter in name for litter in LITTER)]
    tracked = set(run("git", "ls-files", cwd=repository).stdout.split()) - {"pyproject.toml", "README.md"}
    expected = {name.removeprefix("src/") if name.startswith("src/") else f"mlbank/bank/{name}" for name in tracked}
    assert {name for name in names if ".dist-info/" not in name} == expected


def test_git_installs_the_same_files_as_the_wheel(from_wheel, from_git):
    def files(environment):
        package = site_packages(environment) / "mlbank"
        return {
            p.relative_to(package): p.read_bytes() for p in package.rglob("*") if p.is_file() and p.suffix != ".pyc"
        }

    assert files(from_git) == files(from_wheel)


# The two installations hold the same files, so each user tries one.
@pytest.mark.parametrize(("origin", "user"), [("from_wheel", "ordinary"), ("from_git", "root")])
def test_the_installed_commands_work_and_confine(request, shared, python_for_all, origin, user):
    if user == "root" and not ROOT:
        pytest.skip("the tests are not running as root")
    if user == "ordinary" and not python_for_all:
        pytest.skip("an ordinary user can run no Python 3.11 or later that has ensurepip")
    environment, home = request.getfixturevalue(origin), shared / f"{origin}_{user}"
    home.mkdir()
    identity = as_nobody() if ROOT and user == "ordinary" else {}
    os.chown(home, identity.get("user", -1), identity.get("group", -1))

    def mlbank(*args, cwd=home / "course"):
        variables = {"HOME": str(home), "PATH": os.defpath}
        return run(environment / "bin" / "mlbank", *args, cwd=cwd, env=variables, **identity).stdout

    table = {row[0]: row[1:] for row in map(str.split, mlbank("demo", cwd=home).splitlines()) if row}
    assert [mark.split("/")[0] for mark in table["right"]] == [mark.split("/")[1] for mark in table["blank"]]
    assert table["hanging"] == ["timeout", "11/14"]
    assert (home / "mlbank-demo" / "report.html").exists()

    mlbank("init", "course", cwd=home)
    course = Course(home / "course")
    if obstacle():  # these hand-ins are the project's own code
        (course.root / CONFIG).write_text((course.root / CONFIG).read_text() + "c.MLBank.confine = False\n")
    released = course.folder("release", "slack") / "slack.ipynb"
    released.unlink()
    mlbank("release", "slack")
    assert "BEGIN SOLUTION" not in released.read_text()

    bank = site_packages(environment) / "mlbank" / "bank"
    paths = {
        "installed reference": bank / "reference_solutions" / "slack.py",
        "installed source": bank / "source" / "slack" / "slack.ipynb",
        "reference": course.reference("slack"),
        "secret": course.root / ".mlbank" / "secret",
        "classmate": course.folder("submitted", "slack", "mistaken") / "slack.ipynb",
    }
    with socket.create_server(("127.0.0.1", 0)) as server:
        prying = solved()
        code = PRYING.format(paths={name: str(path) for name, path in paths.items()}, server=server.getsockname())
        prying["cells"].append(code_cell(code))
        hand_in(course, "prying", "slack", prying)
        hand_in(course, "mistaken", "slack", solved(slack=NOT_CLIPPED))
        mlbank("grade")
        totals = {"prying": 0, "mistaken": 0}
        for row in json.loads(mlbank("export", "--format", "json")):
            totals[row["student"]] += row["score"]
        assert totals == {"prying": 14, "mistaken": 11}

        if obstacle():
            pytest.skip(f"the commands work, but there is no confinement to test: {obstacle()}")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    run("cat", *paths.values(), cwd=home, **identity)  # this user can read them all, outside a hand-in
    cells = json.loads((course.folder("autograded", "slack", "prying") / "slack.ipynb").read_text())["cells"]
    printed = "".join("".join(output.get("text", "")) for cell in cells for output in cell.get("outputs", ()))
    outcomes = json.loads(printed.partition("OUTCOMES")[2].splitlines()[0])
    assert outcomes == dict.fromkeys([*paths, "server"], "PermissionError") | {"library": "done"}


@needs_confinement
def test_every_attempt_on_the_confinement_fails_for_an_ordinary_user(shared, python_for_all, from_wheel, template):
    """test_confinement.py tries the same as whoever runs the tests."""
    if not ROOT or not python_for_all:
        pytest.skip("switching to an ordinary user needs root, and a Python that this user can run")
    home, identity = shared / "trespass", as_nobody()
    course = CourseDir(shutil.copytree(template, home / "course"))
    course.configure("c.MLBank.disk_mb = 20")
    (home / "tmp").mkdir()
    with listeners(home) as (port, socket_file):
        table = attempts(course.root, site_packages(from_wheel) / "mlbank" / "bank", port, socket_file)
        hand_in_all(course, table)
        run("chown", "-R", "nobody", home, cwd="/")
        variables = {"HOME": str(home), "PATH": os.defpath, "TMPDIR": str(home / "tmp"), "MLBANK_TEST_TOKEN": "x"}
        run(from_wheel / "bin" / "mlbank", "grade", cwd=course.root, env=variables, **identity)
    assert {s: rows["slack"]["status"] for s, rows in course.marks().items()} == {s: row[1] for s, row in table.items()}
    assert runners(home / "tmp") == list((home / "tmp").iterdir()) == []
    assert (course.root / "canary").read_text() == "untouched"


def test_a_released_notebook_needs_only_a_kernel_numpy_and_matplotlib(students_environment, tmp_path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    kernel = [str(students_environment / "bin" / "python"), "-I", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    (tmp_path / "kernels" / "student").mkdir(parents=True)
    (tmp_path / "kernels" / "student" / "kernel.json").write_text(json.dumps({"argv": kernel, "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    monkeypatch.chdir(tmp_path)

    # One lesson runs whole. Of the others, every import does.
    cells = (cell for path in BANK.glob("release/*/*.ipynb") for cell in nbformat.read(path, 4).cells)
    lines = {line.strip() for cell in cells if cell.cell_type == "code" for line in cell.source.splitlines()}
    imports = sorted(line for line in lines if line.startswith(("import ", "from ")) and "import " in line)
    absent = "from importlib.util import find_spec\nassert not any(map(find_spec, ['mlbank', 'nbgrader', 'scipy']))"
    notebook = nbformat.reads(json.dumps(solved()), 4)
    notebook.cells += map(nbformat.v4.new_code_cell, ["\n".join(imports), absent])
    NotebookClient(notebook, kernel_name="student", skip_cells_with_tag="none", timeout=300).execute()

    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert [cell.execution_count for cell in code] == list(range(1, len(code) + 1))
    pictures = [cell for cell in code if "skip-execution" in cell.metadata.get("tags", ())]
    assert any("image/png" in output.get("data", ()) for cell in pictures for output in cell.outputs)
