"""A student is one person, across assignments and across their ids."""

import csv
import shutil
import zipfile

from lms_files import MOODLE, canvas, exported, fill, pages, right, take, wrong
from support import solved


def totals(course, *columns, expect=0):
    rows = csv.DictReader(course.mlbank("export", "--totals", expect=expect).stdout.splitlines())
    return {row["student_id"]: [row[column] for column in columns] for row in rows}


def worksheet(*rows, header=MOODLE):
    """Each row is a participant's number, name and address, and perhaps their status and whether it is open."""
    lines = [(*row, "Submitted for grading", "Yes")[:5] if len(row) == 3 else row for row in rows]
    return header + "".join(
        f"Participant {n},{name},{mail},{status},{{}},14.00,{open_},-,-,\n" for n, name, mail, status, open_ in lines
    )


def test_any_id_works_and_those_who_handed_in_nothing_have_a_row(course):
    course.configure("c.MLBank.late_penalty = 0.25", "c.MLBank.extensions = {'slack': {'SIM1': '2027-04-01'}}")
    assert "extension for SIM1 in slack fits nobody" in take(course, {"one_LATE_101_5_slack.ipynb": wrong()}, expect=1)
    assert fill(course, canvas())[0] == canvas("22")
    course.hand_in("sim1@example.edu", solved("normal_equation"), "normal_equation")
    course.mlbank("grade", "--student", "0071")
    for id_, score in [("101", "1"), ("0071", "2"), ("71", "1"), ("sim1", "2"), ("Sim1@example.edu", "3")]:
        assert f"now has {11 + int(score)} of 14" in course.mlbank("mark", id_, "slack", "slack", score).stderr
    assert "no graded hand-in" in course.mlbank("mark", "sim2", "slack", "slack", "1", expect=2).stderr
    assert totals(course, "normal_equation", "slack", "total", "email") == {
        "101": ["17.0", "14.0", "31.0", "sim1@example.edu"],
        "102": ["0.0", "0.0", "0.0", "sim2@example.edu"],
    }


def test_an_id_that_fits_several_is_reported(course):
    take(course, {"one_101_5_slack.ipynb": right(), "two_102_6_slack.ipynb": wrong()})
    sheet = canvas().replace("0072", "101").replace("sim2@example.edu", "sim1@example.org")
    assert fill(course, sheet)[0] == canvas("28", "22").replace("0072", "101").replace(
        "sim2@example.edu", "sim1@example.org"
    )
    for id_ in ("101", "sim1"):
        assert "fits several in slack: 101, 102" in course.mlbank("mark", id_, "slack", "xi", "1", expect=2).stderr
        course.mlbank("grade", "--student", id_, expect=2)
    course.configure("c.MLBank.extensions = {'slack': {'sim1': '2027-04-01'}}")
    assert "fits several: 101, 102" in course.mlbank("export", expect=1).stderr


def test_two_hand_ins_of_one_student_are_held_until_one_goes(course):
    take(course, {"0071.ipynb": right(), "sim1.ipynb": wrong()})
    filled, said = fill(course, canvas(), expect=1)
    assert (filled, "sim1 is the same student" in said) == (canvas(), True)
    shutil.rmtree(course.root / "submitted" / "sim1")
    course.mlbank("grade")
    assert fill(course, canvas())[0] == canvas("28")


def test_an_imported_roster(course):
    (course.root / "class.csv").write_text("id,first_name,last_name,lms_user_id\ns1,Sim,One,101\ns2,Sim,Two,102\n")
    course.nbgrader("db", "student", "import", "class.csv")
    take(course, {"one_101_5_slack.ipynb": right()})
    course.mlbank("mark", "s1", "slack", "xi", "1")
    assert totals(course, "last_name", "slack") == {"s1": ["One", "13.0"], "s2": ["Two", "0.0"]}


def test_moodle_numbers_are_joined_by_the_worksheets_even_when_they_are_reused(course):
    one, two = ("Sim One", "one@example.edu"), ("Other Two", "two@example.edu")
    take(
        course,
        {"Sim One_11_assignsubmission_file/a.ipynb": wrong(), "Other Two_12_assignsubmission_file/a.ipynb": right()},
    )
    take(course, {"Other Two_11_assignsubmission_file/a.ipynb": right(name="normal_equation")})
    assert totals(course, "total", expect=1) == {"11": [""], "12": [""]}
    fill(course, worksheet((11, *one), (12, *two)).format("", ""))
    assert totals(course, "normal_equation", expect=1)["one@example.edu"] == [""]
    fill(course, worksheet((11, *two), (22, *one)).format("", ""))
    course.mlbank("mark", "22", "slack", "slack", "1")
    assert totals(course, "normal_equation", "slack") == {one[1]: ["0.0", "12.0"], two[1]: ["17.0", "14.0"]}
    assert exported(course)["11", "normal_equation"]["email"] == two[1]


def test_a_groups_hand_in_reaches_each_member_and_no_stranger(course):
    take(
        course, {"Team A_12_assignsubmission_file/a.ipynb": right(), "Team B_7_assignsubmission_file/a.ipynb": wrong()}
    )
    rows = [
        (5, "Sim One", "one@example.edu"),
        (6, "Sim Two", "two@example.edu"),
        (12, "Sim Three", "three@example.edu"),
    ]
    assert fill(course, worksheet(*rows).format("", "", ""), "slack", expect=1)[0] == worksheet(*rows).format(
        "", "", ""
    )
    grouped = [
        (n, name, mail, f"Submitted,Team {team}", "Yes") for (n, name, mail), team in zip(rows, "AAB", strict=True)
    ]
    sheet = worksheet(*grouped, header=MOODLE.replace("Status,", "Status,Group,"))
    filled, said = fill(course, sheet.format("", "", ""))
    assert filled == sheet.format("14", "14", "11")
    assert "Upload the worksheet first" in said
    zipped = {name.split("_")[1]: page for name, page in pages(course, "slack-moodle.zip").items()}
    assert zipped == {"5": course.page("12"), "6": course.page("12"), "12": course.page("7")}
    assert "fits several" in course.mlbank("mark", "12", "slack", "xi", "1", expect=2).stderr
    course.mlbank("mark", "two", "slack", "xi", "1")
    assert list(totals(course, "slack").values()) == [["13.0"], ["11.0"], ["13.0"]]


def test_drafts_and_locked_grades_are_left_and_listed(course):
    take(course, {f"Sim {n}_{n}_assignsubmission_file/a.ipynb": right() for n in (1, 2, 3)})
    rows = [
        (1, "Sim 1", "a@b"),
        (2, "Sim 2", "c@d", "Draft (not submitted)", "Yes"),
        (3, "Sim 3", "e@f", "Submitted", "No"),
    ]
    filled, said = fill(course, worksheet(*rows).format("", "", ""), expect=1)
    assert filled == worksheet(*rows).format("14", "", "")
    assert "2 (Sim 2): not entered, since it is a draft" in said
    assert "3 (Sim 3): not entered, since Moodle does not let" in said


def test_moodles_times_count_unless_they_are_those_of_the_download(course):
    course.configure("c.MLBank.due = {'slack': '2026-03-14'}", "c.MLBank.late_penalty = 0.25")
    for days, expected in [((20, 20), ["14.0", "14.0"]), ((14, 15), ["14.0", "10.5"])]:
        shutil.rmtree(course.root / "submitted", ignore_errors=True)
        times = {f"Sim {n}_{n}_assignsubmission_file/a.ipynb": (2026, 3, day, 9, 0, 0) for n, day in enumerate(days, 1)}
        take(course, dict.fromkeys(times, right()), info=lambda name, times=times: zipfile.ZipInfo(name, times[name]))
        assert [row["score"] for row in exported(course).values()] == expected


def test_a_mark_follows_an_anonymous_hand_in_to_its_student(course):
    anonymous = {"anon_aB3x9_51_slack.ipynb": wrong(), "anon_cD4y0_52_slack.ipynb": wrong()}
    take(course, anonymous)
    for id_ in ("anon_aB3x9", "anon_cD4y0"):
        course.mlbank("mark", id_, "slack", "slack", "2", "--comment", "Close.")
    # The second student has handed the work in again, so nothing in the two downloads links their ids.
    take(course, {"one_101_51_slack.ipynb": wrong(), "two_102_60_slack.ipynb": wrong()})
    assert "anon_cD4y0" in fill(course, canvas(), expect=1)[1]
    course.configure("c.MLBank.ids = {'anon_cD4y0': '102'}")
    shutil.rmtree(course.root / "submitted" / "anon_cD4y0")
    take(course, {"anon_aB3x9_51_slack.ipynb": wrong()})
    assert fill(course, canvas())[0] == canvas("26", "26")
    assert "Close." in course.page("101")
    course.mlbank("mark", "anon_aB3x9", "slack", "slack", "1")
    assert totals(course, "slack") == {"101": ["12.0"], "102": ["13.0"]}


BRIGHTSPACE = (
    "OrgDefinedId,Username,Last Name,First Name,Quiz Points Grade <Numeric MaxPoints:5>,"
    "Slack Points Grade <Numeric MaxPoints:28 Weight:10 Category:Weekly work>,End-of-Line Indicator\r\n"
    "#0071,#sim1,One-Half,Sim,4,{},#\r\n#0072,#sim2,Two,Sim,,{},#\r\n#0073,#sim3,Twin,Sim,,{},#\r\n#0074,#sim4,Twin,Sim,,,#\r\n"
)


def test_brightspace_from_download_to_sheet(course):
    course.configure("c.MLBank.due = {'slack': '2027-09-24 21:30'}", "c.MLBank.late_penalty = 0.25")
    files = {
        "index.html": b"<html>",
        "501-88 - Sim One-Half - Sep 24, 2027 926 PM - my work - final.ipynb": right(),
        "501-88 - Sim One-Half - Sep 24, 2027 1005 AM - slack.ipynb": wrong(),
        "502-88 - Sim Two - Sep 25, 2027 1201 AM/slack.ipynb": right(),
        "502-88 - Sim Two - Sep 25, 2027 1201 AM/notes.txt": b"",
        "503-88 - Sim Twin - 24 September, 2027 105 PM - slack.ipynb": wrong(),
    }
    assert "(Brightspace)" in take(course, files)
    assert exported(course)["501", "slack"]["timestamp"] == "2027-09-24 21:26:00+00:00"
    filled, said = fill(course, BRIGHTSPACE.format("", "", ""), expect=1)
    assert filled == BRIGHTSPACE.format("28", "21", "")
    assert "503: not entered, since the id fits several people" in said
    course.configure("c.MLBank.ids = {'503': 'sim3'}")
    course.mlbank("mark", "0072", "slack", "xi", "1")
    assert fill(course, BRIGHTSPACE.format("", "", ""))[0] == BRIGHTSPACE.format("28", "19", "22")
    assert totals(course, "slack") == {"0071": ["14.0"], "0072": ["9.5"], "0073": ["11.0"], "0074": ["0.0"]}
