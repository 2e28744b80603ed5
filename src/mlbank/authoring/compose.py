"""`mlbank new --from`: one notebook made of lessons, or of some of their questions."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from mlbank import STUDENT_ID, Problem, WrongCall
from mlbank.authoring import renaming, translate
from mlbank.authoring.excerpt import HEADING, Questions, bound, excerpt, headings, with_needs
from mlbank.coach.words import _, speaking
from mlbank.course import notebook
from mlbank.course.assignment import files_beside, links_beside, read_lesson
from mlbank.course.folders import Course
from mlbank.course.language import engine_catalog, read_catalog
from mlbank.course.lesson import Lesson
from mlbank.course.modules import private_files, private_folder, read_modules
from mlbank.course.notebook import Cell
from mlbank.judge.trusted import open_exercise


@dataclass
class Part:
    """What a homework takes from one lesson."""

    course: Course  # in which the lesson lies
    assignment: str
    lesson: Lesson
    questions: Questions
    cells: list[Cell]
    added: list[str]  # the questions that came along because the chosen ones need them
    names: dict[str, str] = field(default_factory=dict)  # new spellings, of what would clash

    @property
    def chosen(self) -> list[str]:
        return [cell.grade_id for cell in self.cells if cell.grade_id in self.lesson.questions]

    @property
    def fixed_names(self) -> set[str]:
        """What the tests and the prompts rely on, so that no other part may bind it."""
        given = {name for cell in self.cells if cell.role == "given" for name in bound(cell)}
        answers = {name for cell in self.cells if cell.role == "answer" for name in bound(cell)}
        tested = {name for statement in self.lesson.statements("test") for name in statement.names.reads}
        return (given | (answers & tested) | set(self.chosen)) - {STUDENT_ID}


def take(course: Course, assignment: str, wanted: Sequence[str]) -> Part:
    """With no question `wanted`, the whole lesson."""
    paths = sorted(course.folder("source", assignment).glob("*.ipynb"))
    if paths[1:]:
        raise WrongCall(f"{assignment} has several notebooks. --from takes an assignment that has one.")
    lesson = read_lesson(course, assignment, paths[0], notebook.read_cells(paths[0]))
    if unknown := [name for name in wanted if name not in lesson.questions]:
        raise WrongCall(f"{assignment} has no question {unknown[0]!r}. It has: {', '.join(lesson.questions)}.")
    questions = open_exercise(course, lesson.exercise, "", paths[0]).questions if lesson.banked else {}
    chosen = with_needs(lesson, questions, wanted or list(lesson.questions))
    added = [name for name in lesson.questions if wanted and name in chosen and name not in wanted]
    return Part(course, assignment, lesson, questions, excerpt(lesson, questions, chosen), added)


def compose(course: Course, name: str, parts: list[Part]) -> dict[Path, bytes]:
    """The homework's files. It has its own copy of each module, so that no later change to a lesson reaches it."""
    _settle_names(parts)
    language = course.settings.language
    with speaking(read_catalog(engine_catalog(language))):
        files = {course.folder("source", name) / f"{name}.ipynb": _notebook(name, parts)}
    for part in parts:
        for path, data in _files_of(course, name, part):
            if files.setdefault(path, data) != data:
                raise Problem(f"{part.assignment} and another lesson each have their own {path.name}. Rename one.")
    banked = [part for part in parts if part.lesson.banked]
    if banked:
        files[course.reference(name)] = _module(name, parts).encode()
    catalogs = [read_catalog(part.course.translation(part.lesson.exercise, language)) for part in banked]
    if hints := {text: translated for catalog in catalogs for text, translated in catalog.items()}:
        files[course.translation(name, language)] = translate.gettext_file(hints, hints)
    return files


def _files_of(course: Course, name: str, part: Part) -> Iterator[tuple[Path, bytes]]:
    if links := links_beside(part.course, part.assignment):
        raise Problem(f"{part.assignment} has a link to a folder, {min(links)}, which --from cannot copy.")
    yield from (
        (course.folder("source", name) / f, data) for f, data in files_beside(part.course, part.assignment).items()
    )
    if module := part.lesson.exercise:
        folder = private_folder(course, name)
        yield from ((folder / f"{path}.py", text.encode()) for path, text in read_modules(part.course, module).items())
        yield from ((folder / path, data) for path, data in private_files(part.course, module).items())


def _settle_names(parts: list[Part]) -> None:
    """A fixed name belongs to the first part that has it. In any other part it gets that part's number."""
    owners = {name: part for part in reversed(parts) for name in part.fixed_names}
    taken = {
        word for part in parts for cell in part.cells for word in re.findall(r"\w+", cell.source + " " + cell.grade_id)
    }
    for number, part in enumerate(parts, 1):
        for name in sorted(part.fixed_names.union(*map(bound, part.cells))):
            if owners.get(name, part) is not part:
                part.names[name] = next(new for n in count(1) if (new := name + f"_{number}" * n) not in taken)


def _module(name: str, parts: list[Part]) -> str:
    imports, lines = [], []
    for number, part in enumerate(parts, 1):
        if not part.lesson.banked:
            continue
        if not part.lesson.exercise.isidentifier():
            raise Problem(f"{part.lesson.exercise}.py cannot be imported. Use only letters, digits and _ in its name.")
        imports.append(f"from .{name}_files import {part.lesson.exercise} as _part_{number}")
        fixed = ", ".join(f'{old}="{new}"' for old, new in part.names.items() if old in part.fixed_names)
        lines += ["", *([f"renamed(_part_{number}, {fixed})"] if fixed else [])]
        lines += [f"{part.names.get(q, q)} = _part_{number}.{q}" for q in part.chosen if q in part.questions]
    head = [f'"""The questions of {name}. Their references and hints are in {name}_files/."""', ""]
    renames = ["from mlbank.exercise import renamed", ""] if any("renamed(" in line for line in lines) else []
    return "\n".join([*head, *renames, *imports, *lines, ""])


def _notebook(name: str, parts: list[Part]) -> bytes:
    closing = _("**Before you hand in:** restart the kernel, run all cells, and save.")
    said, cells = {closing}, [Cell("markdown", f"# {name}")]
    for number, part in enumerate(parts, 1):
        own = [_renamed(cell, part, name) for cell in _without_repeats(part, said)]
        if any(map(_is_id_answer, cells)):
            own = _without_id_prompt(own)
        taken = {cell.grade_id for cell in cells} - {""}
        cells += [_with_id(cell, f"{cell.grade_id}_{number}") if cell.grade_id in taken else cell for cell in own]
    cells.append(Cell("markdown", closing))
    metadata = {key: value for key, value in parts[0].lesson.metadata.items() if key in ("kernelspec", "language_info")}
    document = {
        "cells": [_as_json(cell, f"{name} {number}") for number, cell in enumerate(cells)],
        "metadata": metadata | {"mlbank": _facts(parts)},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return (json.dumps(document, indent=1, ensure_ascii=False, sort_keys=True) + "\n").encode()


def _without_repeats(part: Part, said: set[str]) -> Iterator[Cell]:
    """Lessons open and close with the same instructions, which a homework gives once."""
    for cell in part.cells:
        if cell.role == "text" and (cell is part.cells[0] or cell is part.cells[-1]):
            paragraphs = [each for each in cell.source.split("\n\n") if each not in said or headings(each)]
            said.update(paragraphs)
            if cell is part.cells[0] and len(part.chosen) < len(part.lesson.questions):
                paragraphs.append(
                    _("*This homework asks only some of this lesson's questions. Its text may mention others.*")
                )
            cell = replace(cell, source="\n\n".join(paragraphs))
        yield from [cell] if cell.source or cell.grade_id else []


def _renamed(cell: Cell, part: Part, homework: str) -> Cell:
    if cell.kind == "code":
        source = renaming.in_code(cell.source, part.names)
    else:
        source = renaming.in_markdown(cell.source, {a: b for a, b in part.names.items() if a in part.fixed_names})
        source = HEADING.sub(lambda found: "#" * (0 < len(found[1] or "") < 6) + found[0], source)
    question = cell.grade_id.removesuffix("_answer")
    new = part.names.get(question, question)
    if new != question and question in part.lesson.questions:
        cell = _with_id(cell, cell.grade_id.replace(question, new, 1))
        source = renaming.in_messages(source, question, new) if cell.kind == "code" else source
    if cell.role == "test" and question in part.lesson.asked:
        source = re.sub(
            r"\bverify\(.*?globals\(\)[\s,]*\)", f'verify("{homework}", "{new}", globals())', source, flags=re.DOTALL
        )
    return replace(cell, source=source)


def _with_id(cell: Cell, grade_id: str) -> Cell:
    return replace(cell, metadata=cell.metadata | {"nbgrader": cell.nbgrader | {"grade_id": grade_id}})


def _is_id_answer(cell: Cell) -> bool:
    return cell.role == "answer" and bound(cell) == {STUDENT_ID}


def _without_id_prompt(cells: list[Cell]) -> list[Cell]:
    slot = next((slot for slot, cell in enumerate(cells) if _is_id_answer(cell)), None)
    if slot is None:
        return cells
    instead = _("The next question is different for everyone. Its numbers are made from the id that you typed above.")
    prompt = cells[slot - 1]
    found = headings(prompt.source) if prompt.role == "text" else []
    if not found:
        return [*cells[: slot - (prompt.role == "text")], Cell("markdown", instead), *cells[slot + 1 :]]
    text = f"{prompt.source[: found[-1].end()]}\n\n{instead}"
    return [*cells[: slot - 1], replace(prompt, source=text), *cells[slot + 1 :]]


def _facts(parts: list[Part]) -> dict[str, Any]:
    """For `mlbank list`, and for a homework that is in turn made from this one."""
    minutes, needs = 0.0, dict[str, list[str]]()
    for part in parts:
        facts, names = part.lesson.metadata.get("mlbank", {}), part.names
        minutes += facts.get("minutes", 0) * len(part.chosen) / max(len(part.lesson.questions), 1)
        for question, others in facts.get("needs", {}).items():
            needs |= (
                {names.get(question, question): [names.get(q, q) for q in others]} if question in part.chosen else {}
            )
    return {"minutes": round(minutes), "needs": needs}


def _as_json(cell: Cell, place: str) -> dict[str, Any]:
    """New ids keep a hand-in of the homework from being taken for one of its lessons."""
    common = {
        "cell_type": cell.kind,
        "id": hashlib.sha256(place.encode()).hexdigest()[:10],
        "metadata": cell.metadata,
        "source": cell.source.splitlines(keepends=True),
    }
    if cell.kind == "code":
        return common | {"execution_count": None, "outputs": []}
    return common | ({"attachments": cell.attachments} if cell.attachments else {})
