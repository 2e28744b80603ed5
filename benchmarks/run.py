"""Times whole commands, mlbank beside stock nbgrader, in one run. docs/speed.md has the method and the figures.

python benchmarks/run.py [PART...]     parts: class bank ordinary hanging projects huge term (all, if none is named)
"""

import compileall
import csv
import os
import platform
import shutil
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from classes import fill, kind_of, make_course
from threadpoolctl import threadpool_limits

from mlbank.course.folders import BANK, CONFIG, PACKAGE, Course
from mlbank.course.listing import listings
from mlbank.course.notebook import read_cells
from mlbank.judge.trusted import open_exercise

NAMED = "gradient_ascent"  # of the five named assignments, the one with the most functions
BIN = Path(sys.executable).parent
ENV = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def seconds(root: Path, command: str, repeat: int = 1) -> float:
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        done = subprocess.run(command.split(), cwd=root, env=ENV, capture_output=True, text=True)
        times.append(time.perf_counter() - start)
        if done.returncode:
            sys.exit(f"{command} failed:\n{done.stderr[-3000:]}")
    return statistics.median(times)


def row(work: str, ours: float, theirs: float) -> None:
    print(f"| {work} | {ours:.2f} | {theirs:.2f} | {theirs / ours:.1f} |", flush=True)


def course(folder: Path, name: str, count: int, stock: bool = False, hanging: bool = False) -> Path:
    root = Path(tempfile.mkdtemp(dir=folder))
    make_course(root, name, stock)
    seconds(root, f"nbgrader generate_assignment {name}" if stock else "mlbank release")
    fill(root, name, count, hanging)
    os.sync()
    return root


def confirm_marks(root: Path, program: str, count: int) -> None:
    """A time counts only if the marks are right: full for right work, and for no other. Nobody writes a paragraph."""
    seconds(root, f"{program} export --to marks.csv")
    unwritten = sum(c.points for path in root.glob("source/*/*.ipynb") for c in read_cells(path) if c.role == "manual")
    with (root / "marks.csv").open() as file:
        rows = list(csv.DictReader(file))
    full = {each["student_id"]: float(each["score"]) + unwritten == float(each["max_score"]) for each in rows}
    if full != {f"s{number:05}": kind_of(number) == "right" for number in range(count)}:
        sys.exit(f"{program} gave wrong marks in {root}")


def ours(root: Path, count: int, options: str = "") -> float:
    taken = seconds(root, f"mlbank grade {options}")
    confirm_marks(root, "mlbank", count)
    return taken


class Stock:
    """`autograde` plus `generate_feedback`, timed on one hand-in and on a sample. Start-up is not scaled."""

    def __init__(self, folder: Path, name: str, sample: int) -> None:
        self.root, self.sample = course(folder, name, sample, stock=True), sample
        one = f"{name} --student s00001 --force"
        self.autograde_one = seconds(self.root, f"nbgrader autograde {one}")
        self.one = self.autograde_one + seconds(self.root, f"nbgrader generate_feedback {one}")
        self.all = sum(seconds(self.root, f"nbgrader {c} {name} --force") for c in ("autograde", "generate_feedback"))
        confirm_marks(self.root, "nbgrader", sample)

    def scaled(self, count: int) -> float:
        return self.one + (self.all - self.one) * (count - 1) / (self.sample - 1)


def a_class(folder: Path) -> None:
    stock = Stock(folder, NAMED, 40)
    row(f"`grade`, 200 of `{NAMED}`", ours(course(folder, NAMED, 200), 200), stock.scaled(200))
    row("`grade --jobs 1`, 1,000", ours(course(folder, NAMED, 1000), 1000, "--jobs 1"), stock.scaled(1000))
    for count in (1000, 30):
        root = course(folder, NAMED, count)
        row(f"`grade`, {count:,}", ours(root, count), stock.scaled(count))
        row(f"`grade` again, {count:,}; `autograde` of one", seconds(root, "mlbank grade", 3), stock.autograde_one)
        _other_commands(folder, root, count, stock)
    notebook = f"submitted/s00000/{NAMED}/{NAMED}.ipynb"
    row("`try`; `autograde` of one", seconds(root, f"mlbank try {notebook}", 5), stock.autograde_one)
    numpy = seconds(root, "python -c __import__('numpy')", 21)
    row("`--help`; `import numpy`", seconds(root, "mlbank --help", 21), numpy)
    row("`list`, the whole bank; `import numpy`", seconds(BANK, "mlbank list", 21), numpy)


def _other_commands(folder: Path, root: Path, count: int, stock: Stock) -> None:
    twin = Path(tempfile.mkdtemp(dir=folder))  # the same gradebook, under nbgrader's defaults
    make_course(twin, NAMED, stock=True)
    shutil.copy(root / "gradebook.db", twin)
    generate, export = f"nbgrader generate_assignment {NAMED} --force", seconds(twin, "nbgrader export")
    row(f"`release`, {count:,}; `generate_assignment`", seconds(root, "mlbank release", 3), seconds(twin, generate, 3))
    row(f"`export`, {count:,}", seconds(root, "mlbank export", 3), export)
    row(f"`report`, {count:,}; `export`", seconds(root, "mlbank report", 3), export)
    validate = seconds(twin, f"nbgrader validate source/{NAMED}/{NAMED}.ipynb", 3)
    row(f"`check`, {count:,}; `validate`", seconds(root, "mlbank check", 3), validate)
    fresh = course(folder, NAMED, 0)
    with zipfile.ZipFile(fresh / "download.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number, path in enumerate(sorted(root.glob("submitted/*/*/*.ipynb"))):
            download.write(path, f"simulated_{1000 + number}_{9000 + number}_{path.name}")
    row(f"`grade --from`, {count:,}", seconds(fresh, "mlbank grade --from download.zip"), stock.scaled(count))


def the_bank(folder: Path) -> None:
    for name in Course(BANK).assignments():
        row(f"`grade`, 200 of `{name}`", ours(course(folder, name, 200), 200), Stock(folder, name, 8).scaled(200))


def ordinary(folder: Path) -> None:
    for name, what in (("ordinary", "an ordinary assignment"), ("analysis", "a pandas and scikit-learn homework")):
        row(f"`grade`, 200 of {what}", ours(course(folder, name, 200), 200), Stock(folder, name, 20).scaled(200))


def hanging(folder: Path) -> None:
    mine, theirs = (course(folder, NAMED, 4, stock, hanging=True) for stock in (False, True))
    for root in (mine, theirs):
        with (root / CONFIG).open("a") as config:
            config.write("c.MLBank.seconds = c.Execute.timeout = 5\n")
    stock = sum(seconds(theirs, f"nbgrader {command} {NAMED}") for command in ("autograde", "generate_feedback"))
    row("`grade`, 4 with an endless cell, limit 5 s", ours(mine, 4), stock)


def code_alone(root: Path, name: str) -> float:
    """The hand-ins' given and answer cells, and each function on its hidden cases, in this process with no grader."""
    exercise = open_exercise(Course(root), name, Course(root).secret())
    keys = {q: exercise.key(q) for q, question in exercise.questions.items() if question.kind == "function"}
    notebooks = [read_cells(path) for path in root.glob(f"submitted/*/{name}/*.ipynb")]
    start = time.perf_counter()
    with threadpool_limits(1):
        for cells in notebooks:
            names: dict[str, Any] = {}
            for cell in (cell for cell in cells if cell.kind == "code" and cell.role in ("given", "answer")):
                with suppress(NotImplementedError):
                    exec(cell.source, names)
            for question, key in keys.items():
                key.run(names[question])
    return time.perf_counter() - start


def projects(folder: Path) -> None:
    lines = []
    for name in (listing.name for listing in listings(Course(BANK)) if listing.level == "project"):
        root = course(folder, name, 200)
        row(f"`grade`, 200 of `{name}`", ours(root, 200), Stock(folder, name, 8).scaled(200))
        lines.append(f"| `{name}` | {ours(root, 200, '--force --jobs 1'):.1f} | {code_alone(root, name):.1f} |")
    print("", "| 200 of | `grade --jobs 1`, s | their code alone, s |", "| --- | ---: | ---: |", *lines, "", sep="\n")


def huge(folder: Path) -> None:
    lines = []
    for count in (1000, 10_000):
        root, peak = course(folder, NAMED, count), 0
        start = time.perf_counter()
        process = psutil.Popen(["mlbank", "grade"], cwd=root, env=ENV, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(0.1)
        each = (time.perf_counter() - start) / count * 1000
        confirm_marks(root, "mlbank", count)
        lines.append(f"| {count:,} | {each:.1f} | {peak / 2**20:.0f} |")
    print("", "| hand-ins | ms each | peak memory of all processes, MB |", "| ---: | ---: | ---: |", *lines, sep="\n")


def a_term(folder: Path) -> None:
    """A thousand students hand in each of the first twelve lessons that are not advanced."""
    root, twin = (Path(tempfile.mkdtemp(dir=folder)) for _ in range(2))
    names = [listing.name for listing in listings(Course(BANK)) if listing.level != "advanced"][:12]
    for name in names:
        make_course(root, name, stock=False)
        make_course(twin, name, stock=True)
    seconds(root, "mlbank release")
    for name in names:
        fill(root, name, 1000)
    graded = seconds(root, "mlbank grade")
    shutil.copy(root / "gradebook.db", twin)
    export = seconds(twin, "nbgrader export")
    for command in ("export --totals", "export", "report", "list"):
        row(f"`{command}`, 12 × 1,000; `export`", seconds(root, f"mlbank {command}", 3), export)
    row("`grade` again, 12 × 1,000; `export`", seconds(root, "mlbank grade", 3), export)
    print(f"\nGrading those 12,000 took {graded:.0f} s.\n")


PARTS: dict[str, Callable[[Path], None]] = {
    "class": a_class,
    "ordinary": ordinary,
    "hanging": hanging,
    "bank": the_bank,
    "projects": projects,
    "huge": huge,
    "term": a_term,
}


def main() -> None:
    if not set(sys.argv[1:]) <= PARTS.keys():
        sys.exit(__doc__)
    for code in (PACKAGE, sysconfig.get_path("purelib")):
        compileall.compile_dir(code, quiet=2, workers=0)
    print(f"{os.cpu_count()} cores, {platform.platform()}, Python {platform.python_version()}\n")
    print("| work | mlbank, s | stock, s | times as fast |\n| --- | ---: | ---: | ---: |")
    for part in sys.argv[1:] or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[part](Path(folder))


if __name__ == "__main__":
    main()
