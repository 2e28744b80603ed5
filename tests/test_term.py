"""Random terms. After each event, a total is either that of a course rebuilt from the same facts, or blank.

MLBANK_TERMS sets how many terms are tried.
"""

import csv
import json
import os
import random
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass, field

import pytest
from click.testing import CliRunner
from damage import checking, labelled, notebook, zipped
from support import BIN, ENV, CourseDir

from mlbank import cli
from mlbank.course.folders import BANK, CONFIG

STUDENTS, NAMES, QUESTIONS = ["s1", "s2", "s3"], ["hw1", "hw2"], ["a", "b"]
EVENTS = 25


def homework(name, points=(1, 1), answers=(1, 1)):
    cells = [labelled(f"{name}_title", f"# {name}", "markdown", locked=True)]
    for question, most, answer in zip(QUESTIONS, points, answers, strict=True):
        cells += [labelled(f"{question}_answer", f"{question} = {answer}", solution=True)]
        cells += [checking(question, f"assert {question} == 1", most)]
    return notebook(*cells)


@dataclass
class Facts:
    points: dict = field(default_factory=lambda: {name: [2, 3] for name in NAMES})
    settings: dict = field(default_factory=lambda: {"due": {"hw1": "2027-03-02 12:00 UTC", "hw2": "2027-03-04 12:00"}})
    attempts: dict = field(default_factory=dict)  # by assignment and student: each time, and its answers
    entries: dict = field(default_factory=dict)  # by assignment, student and question: a share, a comment, extra credit
    clock: int = 0

    def download(self, name, students):
        return {
            f"{name}_{student}_attempt_{when}_work.ipynb": json.dumps(homework(name, answers=answers))
            for student in students
            for when, answers in self.attempts.get((name, student), ())
        }


class Course(CourseDir):
    def call(self, *args):
        """A command in this process, which is ten times as quick."""
        os.chdir(self.root)
        result = CliRunner().invoke(cli.app, list(map(str, args)))
        assert result.exception is None or isinstance(result.exception, SystemExit), result.exception
        return result

    def write(self, facts):
        for name in NAMES:
            (self.root / "source" / name).mkdir(parents=True, exist_ok=True)
            (self.root / "source" / name / f"{name}.ipynb").write_text(json.dumps(homework(name, facts.points[name])))
        settings = [f"c.MLBank.{key} = {value!r}" for key, value in facts.settings.items()]
        (self.root / CONFIG).write_text("\n".join([(BANK / CONFIG).read_text(), *settings]))
        CourseDir(self.root)

    def zip(self, files):
        (self.root / "download.zip").write_bytes(zipped(files))
        return self.root / "download.zip"

    def enter(self, facts, entries):
        rows = ["student,assignment,question,score,comment,extra_credit"]
        for (name, student, question), (share, comment, extra) in entries.items():
            score = "" if share is None else share * facts.points[name][QUESTIONS.index(question)]
            rows.append(f"{student},{name},{question},{score},{comment},{extra}")
        (self.root / "marks.csv").write_text("\n".join(rows))
        return self.call("mark", "--from", "marks.csv").exit_code == 0

    def totals(self):
        """From both exports, with the exit status of each."""
        for args in (["--totals"], []):
            result = self.call("export", *NAMES, *args)
            rows = list(csv.DictReader(result.stdout.splitlines()))
            if args:
                yield {(name, row["student_id"]): row[name] for row in rows for name in NAMES}, result.exit_code
            else:
                yield {(row["assignment"], row["student_id"]): row["score"] for row in rows}, result.exit_code


def rebuilt(empty, folder, facts):
    shutil.rmtree(folder, ignore_errors=True)
    course = Course(shutil.copytree(empty, folder))
    course.write(facts)
    for name in NAMES:
        if files := facts.download(name, STUDENTS):
            course.call("grade", name, "--jobs", 1, "--from", course.zip(files))
    assert course.enter(facts, {key: entry for key, entry in facts.entries.items() if facts.attempts.get(key[:2])})
    return next(course.totals())[0]


def hands_in(facts, luck):
    name, students = luck.choice(NAMES), luck.sample(STUDENTS, luck.randint(1, 3))
    for student in students:
        facts.clock += luck.randint(1, 9)
        when = f"2027-03-{1 + facts.clock // 24:02}-{facts.clock % 24:02}-00-00"
        facts.attempts.setdefault((name, student), []).append((when, (luck.randint(0, 1), luck.randint(0, 1))))
    return facts.download(name, students)


def downloads(course, facts, luck):
    course.call("grade", "--jobs", 1, "--from", course.zip(hands_in(facts, luck)))


def is_killed(course, facts, luck):
    """A download is a fact from the moment that mlbank begins to take it in."""
    path = course.zip(hands_in(facts, luck))
    begun = len(list(course.root.glob("unplaced/*.txt")))
    process = subprocess.Popen(
        [BIN / "mlbank", "grade", "--from", path], cwd=course.root, env=ENV, stderr=subprocess.DEVNULL
    )
    while process.poll() is None and len(list(course.root.glob("unplaced/*.txt"))) == begun:
        pass
    time.sleep(luck.choice([0, 0.002, 0.005, 0.1, 0.5]))
    process.kill()
    process.wait()
    return lambda: course.call("grade", "--jobs", 1, "--from", path)


def withdraws(course, facts, luck):
    for name, student in luck.sample(sorted(facts.attempts), 1) if facts.attempts else ():
        del facts.attempts[name, student]
        for folder in ("submitted", "attempts"):
            shutil.rmtree(course.root / folder / student / name, ignore_errors=True)
        if luck.random() < 0.7:
            return lambda: course.call("grade", "--jobs", 1)
        course.call("grade", "--jobs", 1)
    return None


def marks(course, facts, luck):
    for name, student in luck.sample(sorted(facts.attempts), 1) if facts.attempts else ():
        key = name, student, luck.choice(QUESTIONS)
        share = luck.choice([0, 0.5, 1]) if facts.points[name][QUESTIONS.index(key[2])] else None
        entry = (
            share if share is not None else facts.entries.get(key, [None])[0],
            f"Remark {luck.random()}",
            luck.choice([0, 1]),
        )
        if course.enter(facts, {key: (share, *entry[1:])}):
            facts.entries[key] = entry


def takes_a_mark_back(course, facts, luck):
    for key in luck.sample(sorted(facts.entries), 1) if facts.entries else ():
        if facts.attempts.get(key[:2]):
            course.call("mark", key[1], key[0], key[2], "--clear")
            facts.entries[key] = (None, *facts.entries[key][1:])


def changes_points(course, facts, luck):
    facts.points[luck.choice(NAMES)][luck.randint(0, 1)] = luck.choice([0, 1, 2, 5])
    course.write(facts)
    if luck.random() < 0.5:
        course.call("release")


def changes_settings(course, facts, luck):
    choices = {
        "late_penalty": [0, 0.1, {"hw2": 0.25}],
        "slip_days": [0, 1, 3],
        "timezone": ["UTC", "Asia/Seoul", "America/Los_Angeles"],
        "extensions": [{}, {"hw1": {luck.choice(STUDENTS): "2027-03-05"}}],
    }
    facts.settings |= {key: luck.choice(choices[key]) for key in luck.sample(sorted(choices), 2)}
    course.write(facts)


def grades(course, _facts, luck):
    course.call("grade", *luck.sample(NAMES, luck.randint(0, 1)), "--jobs", 1)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MLBANK_TERMS", "4"))))
def test_every_total_is_true_or_blank_and_no_decision_is_lost(tmp_path, monkeypatch, seed):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "rfc3987_syntax", None)
    luck, facts = random.Random(seed), Facts()
    (tmp_path / "course").mkdir()
    course = Course(tmp_path / "course")
    course.write(facts)
    course.call("release")
    empty = shutil.copytree(course.root, tmp_path / "empty")
    compared = 0

    def check(event, settled=False):
        nonlocal compared
        truth = rebuilt(empty, tmp_path / "rebuilt", facts)
        for totals, status in course.totals():
            for key, total in totals.items():
                expected = float(truth.get(key) or 0)
                assert (status == 1 and not settled) if total == "" else float(total) == pytest.approx(expected), (
                    event,
                    key,
                )
                compared += total != ""
            assert status == 1 or facts.attempts.keys() <= totals.keys(), event

    events = [
        downloads,
        downloads,
        is_killed,
        withdraws,
        marks,
        marks,
        takes_a_mark_back,
        changes_points,
        changes_settings,
        grades,
    ]
    for event in [downloads, *luck.choices(events, k=EVENTS)]:
        finish = event(course, facts, luck)
        check(event.__name__)
        if finish:
            finish()
            check(f"after {event.__name__}")

    # Whoever was withdrawn hands in again, so that every decision must show.
    for name, student, _question in facts.entries:
        facts.attempts.setdefault((name, student), [("2027-03-01-00-00-00", (1, 1))])
    for name in NAMES:
        if files := facts.download(name, STUDENTS):
            course.call("grade", name, "--jobs", 1, "--from", course.zip(files))
    check("the end", settled=True)
    rows = json.loads(course.call("export", "--format", "json").stdout)
    messages = {(row["assignment"], row["student"], row["question"]): row["message"] for row in rows}
    assert all(comment in messages[key] for key, (_share, comment, _extra) in facts.entries.items())
    assert compared > EVENTS
