"""From an LMS's download to its filled sheet. The files are built here, to each system's format."""

import json
import os
import shutil
import signal
import subprocess
import unicodedata

import pytest
from lms_files import (
    BLACKBOARD,
    MOODLE,
    PDF,
    Unflagged,
    canvas,
    exported,
    fill,
    pages,
    right,
    take,
    tree,
    work,
    wrong,
    zipped,
)
from support import BIN, ENV, solved


def test_canvas_from_download_to_sheet(course):
    course.configure("c.MLBank.late_penalty = 0.25")
    files = {
        "모의하나_101_5001_과제.ipynb": right("0071"),
        "símulé_two_LATE_102_5002_slack.ipynb": right("0072"),
        "simthree_103_999_slack.ipynb": wrong("c"),
        "simthree_103_1000_notes.txt": b"of the first attempt",
        "simthree_103_5010_slack-1.ipynb": right("c"),
        "simfour_104_5004_slack.pdf": PDF,
        "simfive_105_5005_slack.ipynb": right("e"),
        "simsix_106_text.html": b"<p>I will send it</p>",
        "simseven_107_5007_slack.ipynb": right("g"),
        "stray.docx": b"?",
    }
    said = take(course, files, expect=1, info=Unflagged)
    assert "stray.docx: its name does not say whose it is" in said
    assert "106 handed in text or a link" in said
    assert "104: unreadable: slack.pdf: it is a PDF export" in said
    assert {name: data for name, data in work(course).items() if "/103/" in name or "/101/" in name} == {
        "submitted/101/slack/slack.ipynb": right("0071"),
        "submitted/103/slack/slack.ipynb": right("c"),
        "attempts/103/slack/1/slack.ipynb": wrong("c"),
        "attempts/103/slack/1/notes.txt": b"of the first attempt",
    }
    before = tree(course, "submitted", "attempts")
    assert "0 graded, 6 unchanged" in take(course, files, expect=1)
    assert tree(course, "submitted", "attempts") == before
    assert exported(course, 1)["101", "slack"]["last_name"] == "모의하나"

    more = "Three,103,,,A,,{},\nFour,104,,,A,,,\nFive,105,,,A,,EX,\nSix,106,,,A,,,\n"
    filled, said = fill(course, canvas() + more.format("3.00"), expect=1)
    assert filled == canvas("28", "21") + more.format("28")
    assert "graded, but not on the sheet: 107" in said
    assert "no hand-in, and left as they were: 106 (Six)" in said
    assert "slack, 104: left blank" in said
    assert "103 (3.00 → 28)" in said
    assert "feedback/slack-canvas.zip" in said
    assert pages(course, "slack-canvas.zip")["feedback_103_5010_slack_feedback.html"] == course.page("103")
    assert "'0071'" not in course.mlbank("grade", expect=1).stderr  # the typed id is now somebody's


def test_moodle_from_download_to_sheet(course):
    take(
        course,
        {
            "Simulated Two_12_assignsubmission_file_/slack.ipynb": wrong(),
            "Simulated Two_12_assignsubmission_file_/old.txt": b"",
        },
    )
    files = {
        "모의 하나_11_assignsubmission_file/work.zip": zipped({"hw/Copy of slack.ipynb": wrong(), "hw/data.csv": b"1"}),
        "모의 하나_11_assignsubmission_onlinetext/onlinetext.html": b"<p>Hello</p>",
        "Simulated Two_12_assignsubmission_file_/slack.ipynb": right(),
        "Símulé Three_13_assignsubmission_file_slack (1).ipynb": right(),
        "Símulé Three_13_assignsubmission_file_timestamp.txt": b"2001-01-01",
        "stray.ipynb": right(),
    }
    said = take(course, files, expect=1)
    assert "stray.ipynb: its name" in said
    assert "12: 11 → 14" in said
    assert set(work(course)) == {
        *(f"submitted/{student}/slack/slack.ipynb" for student in (11, 12, 13)),
        "submitted/11/slack/data.csv",
        "submitted/13/slack/student's timestamp.txt",
        "attempts/12/slack/1/slack.ipynb",
        "attempts/12/slack/1/old.txt",
    }
    shutil.rmtree(course.root / "unplaced")
    take(course, {"모의 하나_21_assignsubmission_file_a.ipynb": right(name="normal_equation")})
    course.mlbank("mark", "11", "slack", "slack", "1", "--comment", "Nearly there")

    sheet = MOODLE + (
        '"Participant 11","모의 하나",sim1@example.edu,"Submitted for grading",{},100.00,Yes,-,-,"two\nlines"\n'
        '"Participant 12","Simulated Two",sim2@example.edu,"Submitted for grading",{},100.00,Yes,-,-,\n'
        '"Participant 13","Símulé Three",sim3@example.edu,"Submitted for grading - 2 hours late",{},100.00,Yes,-,-,\n'
    )
    filled, said = fill(course, sheet.format("", "", ""))
    assert filled == sheet.format("85.71", "100", "100")
    assert "shows as late: 13" in said
    assert "Nearly there" in pages(course, "slack-moodle.zip")["feedback_11_assignsubmission_file_slack.html"]
    assert "is the worksheet of slack" in fill(course, sheet.format("", "", ""), "normal_equation", expect=1)[1]

    german = (
        "ID;Vollständiger Name;Matrikelnummer;E-Mail-Adresse;Status;Bewertung;Bestwertung;Änderbar;Zuletzt geändert\r\n"
        "Teilnehmer/in21;모의 하나;71;sim1@example.edu;Abgegeben;{};7,50;Ja;-\r\n"
    )
    assert fill(course, german.format("1,00"))[0] == german.format("7,5")
    rows = exported(course)
    assert rows["11", "slack"]["email"] == rows["21", "normal_equation"]["email"] == "sim1@example.edu"


def test_blackboard_from_download_to_sheet(course):
    course.configure(
        'c.MLBank.timezone = "Asia/Seoul"', 'c.MLBank.due = {"slack": "2027-03-14"}', "c.MLBank.late_penalty = 0.25"
    )
    files = {"readme.txt": b"?"}
    for user, day, name, data in [
        ("sim_one", 14, "과제.ipynb", right()),
        ("sim_two", 13, "slack.ipynb", wrong()),
        ("sim_two", 15, "slack.ipynb", right()),
        ("007", 14, "slack.ipynb", wrong()),
        ("007", 16, "again.ipynb", wrong()),
    ]:
        prefix = f"HW_3 Slack_{user}_attempt_2027-03-{day}-08-30-00"
        files |= {f"{prefix}_{name}": data, f"{prefix}.txt": f"Name: 모의 Símulé ({user})\r\nAssignment: HW_3 Slack"}
    assert "readme.txt: its name" in take(course, files, expect=1)
    shutil.rmtree(course.root / "unplaced")
    assert work(course)["submitted/sim_two/slack/timestamp.txt"] == b"2027-03-15 08:30:00"
    assert exported(course)["sim_one", "slack"]["last_name"] == "모의 Símulé"

    said = take(course, {"slack_sim_two_attempt_2027-03-12-08-30-00_slack.ipynb": wrong("older")})
    assert "1 are older than what is in submitted/" in said
    assert work(course)["attempts/sim_two/slack/2/slack.ipynb"] == wrong("older")

    def sheet(*marks):
        header = [*BLACKBOARD, "Total [Total Pts: up to 1,200 Score] |8", "HW 3: slack [Total Pts: 7 Score] |9"]
        users = zip(["sim_one", "SIM_TWO", "7"], marks, strict=True)
        rows = [header, *(["모의", "Símulé", user, "", "", "Yes", "", mark] for user, mark in users)]
        return "".join("\t".join(f'"{cell}"' for cell in row) + "\r\n" for row in rows).encode("utf-16")

    filled, said = fill(course, sheet("Needs Grading", "", ""))
    assert filled == sheet("7", "5.25", "5.5")  # sim_two was late; 007 only handed the same work in again
    assert "lost the leading zeros of 007" in said

    course.nbgrader("autograde", "slack", "--student", "sim_two", "--force")
    assert exported(course)["sim_two", "slack"]["timestamp"] == "2027-03-14 23:30:00+00:00"


def test_the_wrong_notebook_does_not_replace_other_work(course):
    equation = right(name="normal_equation")
    take(course, {"sima_1_10_a.ipynb": equation})
    files = {"sima_1_20_a.ipynb": json.dumps(solved("normal_equation", "other")), "simb_2_21_b.ipynb": right()}
    assert "could be for normal_equation or slack. Name the assignment" in take(course, files, expect=1)
    files["simc_3_22_c.ipynb"] = right()
    assert "for slack, which you did not name" in take(course, files, "normal_equation", expect=1)
    assert "is the notebook of normal_equation, not slack" in take(course, files, expect=1)
    assert work(course)["submitted/1/normal_equation/normal_equation.ipynb"] == equation
    scores = {key: row["score"] for key, row in exported(course, 1).items()}
    assert scores == {
        ("1", "normal_equation"): "17.0",
        ("1", "slack"): "",
        ("2", "slack"): "14.0",
        ("3", "slack"): "14.0",
    }


def test_a_plain_folder(course, tmp_path):
    equation = right(name="normal_equation")
    files = {
        "s1_slack.ipynb": right(),
        "s1.pdf": PDF,
        "Normal Equation - s1.ipynb": equation,
        unicodedata.normalize("NFD", "모의.ipynb"): right(),
        "s2/a.ipynb": right(),
        "s2/b.ipynb": equation,
        "s3/slack/slack.ipynb": wrong(),
        "s3/slack/timestamp.txt": b"2027-03-14 12:00 +09:00",
        "s4.ipynb": right()[:500],
        "s5.ipynb": right(),
        "s5 (1).ipynb": wrong(),
        "slack.ipynb": right(),
        "__MACOSX/._s9.ipynb": b"",
    }
    for name, data in files.items():
        (path := tmp_path / "in" / "week 3" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    (tmp_path / "in" / "week 3" / "s6").mkdir()
    (tmp_path / "in" / "week 3" / "s7.ipynb").symlink_to(course.root / "source" / "slack" / "slack.ipynb")
    said = course.mlbank("grade", "--from", tmp_path / "in", expect=1).stderr
    for cause in ["slack.ipynb: its name does not say", "cut off", "different notebooks", "is empty", "is a link"]:
        assert cause in said
    rows = exported(course, 1)
    assert {key: row["score"] for key, row in rows.items()} == {
        **{(student, "slack"): "14.0" for student in ("s1", "s2", "모의")},
        **{(student, "slack"): "" for student in ("s4", "s5", "s6", "s7")},
        **{(student, "normal_equation"): "17.0" for student in ("s1", "s2")},
        ("s3", "slack"): "11.0",
    }
    assert rows["s3", "slack"]["timestamp"] == "2027-03-14 03:00:00+00:00"

    (course.root / "submitted/s4/slack/s4.ipynb").write_bytes(right())  # a repair, which the download must not undo
    before = tree(course, "submitted", "attempts")
    course.mlbank("grade", "--from", tmp_path / "in", expect=1)
    assert tree(course, "submitted", "attempts") == before
    course.mlbank("grade", "--from", tmp_path / "in/week 3/slack.ipynb", "--student", "s6")
    assert work(course)["submitted/s6/slack/slack.ipynb"] == right()


@pytest.mark.parametrize(
    ("paths", "students"),
    [
        (["s1/Copy of slack.ipynb"], {"s1"}),
        (["s1/slack/a.ipynb"], {"s1"}),
        (["class/s1/slack/a.ipynb"], {"s1"}),
        (["slack/s1/a.ipynb", "slack/s2.ipynb"], {"s1", "s2"}),
        (["class/s1.ipynb", "class/s2.ipynb"], {"s1", "s2"}),
        (["sima_2027_1_slack.ipynb", "simb_2027_2_slack.ipynb"], {"sima_2027_1", "simb_2027_2"}),
        (["all/LATE_anon_aB3x9_51_a.ipynb", "all/anon_12345_52_a.ipynb"], {"anon_aB3x9", "anon_12345"}),
        (["sim_101_51_hw_2_3_slack.ipynb", "20270001_102_52_a.ipynb"], {"101", "102"}),
        ([f"hw_3_2023100{n}_slack.ipynb" for n in (1, 2)], {"hw_3_20231001", "hw_3_20231002"}),
        ([f"HW_team_{n}_attempt_2027-03-14-08-30-00_a.ipynb" for n in (1, 2)], {"team_1", "team_2"}),
        (["team_1.ipynb", "team_2_slack.ipynb", "team_3/a.ipynb"], {"team_1", "team_2", "team_3"}),
        (
            ["sim_normal_equation_slack.ipynb", "slack_b_normal_equation.ipynb", "c.ipynb"],
            {"sim_normal_equation", "b_normal_equation", "c"},
        ),
        ([f"HW_1_{user}_attempt_2027-03-14-08-30-00_a.ipynb" for user in ("a_b", "c")], {"a_b", "c"}),
    ],
)
def test_whose_files_are_whose(course, paths, students):
    take(course, dict.fromkeys(paths, right()))
    assert set(os.listdir(course.root / "submitted")) == students


def test_canvas_renaming_a_helper_does_not_break_the_notebook(course):
    answer = (
        "from helper import clip\ndef slack(X, y, theta, theta0):\n    return clip(1 - scores(X, y, theta, theta0))"
    )
    files = {"slack-2.ipynb": json.dumps(solved(slack=answer)), "helper-2.py": "def clip(v): return v * (v > 0)"}
    files |= {"fig-1.png": b"1", "fig-2.png": b"2"}
    take(course, {f"sim_1_{n}_{name}": data for n, (name, data) in enumerate(files.items(), 1)})
    assert {name.split("/")[-1] for name in work(course)} == {"slack.ipynb", "helper.py", "fig-1.png", "fig-2.png"}
    assert exported(course)["1", "slack"]["score"] == "14.0"


def test_a_bad_member_stops_nobody_else(course, tmp_path):
    course.configure("c.MLBank.file_mb = 0.1")
    take(course, {"big/slack.ipynb": right()})
    files = {"good/a.ipynb": right(), "big/a.ipynb": b" " * 200_000, "../out.ipynb": right(), "crc/a.ipynb": b"intact"}
    files |= {"up/../../a.ipynb": right(), ".hidden/a.ipynb": right(), "\udcb8\udcf0.ipynb": right()}
    (tmp_path / "bad.zip").write_bytes(zipped(files, Unflagged).replace(b"intact", b"broken"))
    said = course.mlbank("grade", "--from", tmp_path / "bad.zip", expect=1).stderr
    for cause in ["c.MLBank.file_mb", "../out.ipynb is a path or link", "Bad CRC", ".hidden/a.ipynb", "not in UTF-8"]:
        assert cause in said
    scores = {student: row["score"] for (student, _), row in exported(course, 1).items()}
    assert scores == {"good": "14.0", "big": "", "crc": "", "up": ""}
    assert work(course)["attempts/big/slack/1/slack.ipynb"] == right()

    (tmp_path / "cut.zip").write_bytes(zipped(files, Unflagged)[:999])
    assert "cannot be opened as a zip" in course.mlbank("grade", "--from", tmp_path / "cut.zip", expect=1).stderr
    assert "There is no file" in course.mlbank("grade", "--from", "absent.zip", expect=2).stderr
    assert "leave out --from" in course.mlbank("grade", "--from", "submitted", expect=2).stderr
    course.configure("c.MLBank.download_mb = 0.001")
    assert "c.MLBank.download_mb" in take(course, {"s1.ipynb": right()}, expect=1)


def test_a_killed_intake_leaves_whole_attempts_and_can_be_run_again(course, tmp_path):
    students = range(1, 13)
    take(course, {f"sim_{s}_1_slack.ipynb": wrong() for s in students})
    parts = {"slack.ipynb": right(), **{f"part{n}.txt": b"new" for n in range(50)}}
    files = {f"sim_{s}_{n}_{name}": data for s in students for n, (name, data) in enumerate(parts.items(), 2)}
    (tmp_path / "second.zip").write_bytes(zipped(files))
    command = [BIN / "mlbank", "grade", "--from", tmp_path / "second.zip"]
    with subprocess.Popen(command, cwd=course.root, env=ENV, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not (course.root / "attempts").exists():
            pass
        process.send_signal(signal.SIGKILL)
    for folder in course.root.glob("submitted/*/slack"):
        assert {path.name: path.read_bytes() for path in folder.glob("[!.]*")} in (parts, {"slack.ipynb": wrong()})
    course.mlbank(*command[1:])
    assert work(course) == {
        **{f"submitted/{s}/slack/{name}": data for s in students for name, data in parts.items()},
        **{f"attempts/{s}/slack/1/slack.ipynb": wrong() for s in students},
    }


@pytest.fixture
def graded(course):
    """Two students whose folders are named by the institution's ids."""
    take(course, {"0071.ipynb": right(), "0072.ipynb": wrong()})
    return course


def test_sheets_that_went_through_a_spreadsheet(graded):
    def semicolons(text):
        return text.replace(",", ";").replace(".00", ",00").replace(".5", ",5")

    blank, full = canvas(most="7.00"), canvas("7", "5.5", most="7.00")
    for change in [
        lambda text: semicolons(text).encode("utf-8-sig"),
        lambda text: text.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"Marks, spring\n\n{text},,,,,,,\n\n".encode(),
        lambda text: text.replace(",007", ",7").rstrip().encode("cp1252", "replace"),
        lambda text: text.replace("7.00", "7.000E+00").replace("(55)", "（55）").encode(),
        lambda text: text.replace("Slack", "slack:  What does a point OWE?").encode(),
    ]:
        assert fill(graded, change(blank))[0] == change(full)
    (graded.root / "sheet.csv").write_text(blank)
    assert graded.mlbank("export", "--into", "sheet.csv").stdout == full


def test_sheets_that_cannot_be_filled_say_why(graded):
    for sheet, cause in [
        (zipped({"xl/workbook.xml": b""}), "save it as CSV UTF-8"),
        (canvas() + "\n" * 200_000, "more than 200000 lines"),
        ("name,mark\nsim,\n", "is not a sheet that mlbank knows"),
        (canvas(title="Homework 3"), "has no column for it; it has Quiz (7), Homework 3 (55). In the sheet, make"),
        (canvas().replace("Quiz", "SLACK"), "not clear which column"),
        (canvas(most='"1,200"'), 'is "1,200". It must be a plain number'),
        (canvas().replace("0071", "7.1E+01").replace("0072", "7.2E+01"), "rounded ids, as 7.1E+01 in row 4"),
        (canvas().replace("0072", "0071"), "0071: not entered, since the id fits several people"),
        (canvas().replace('"모의, 하나"', "모의, 하나"), "row 4 has more cells than the header"),
        (",".join(BLACKBOARD) + ",slack [Total Pts: 10 Letter] |9\nA,B,0071,,,,\n", 'is "10 Letter"'),
    ]:
        filled, said = fill(graded, sheet, expect=1)
        assert cause in said
        assert filled in (None, sheet)
    (graded.root / "sheet.csv").write_text(canvas())
    assert "itself" in graded.mlbank("export", "--into", "sheet.csv", "--to", "source/../sheet.csv", expect=2).stderr
    assert (graded.root / "sheet.csv").read_text() == canvas()
