"""The Korean edition. Only text differs: Markdown, comments, docstrings and messages, through gettext files."""

import ast
import io
import json
import re
import tokenize
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from mlbank import Problem
from mlbank.course import notebook
from mlbank.course.folders import BANK, PACKAGE, Course, write
from mlbank.course.language import LANGUAGES, engine_catalog, read_catalog
from mlbank.exercise import hint
from mlbank.judge.trusted import open_exercise

Span = tuple[tuple[int, int], tuple[int, int], str, Callable[[str], str]]  # start, end, text, how to write it back
HANGUL = re.compile("[가-힣]")
PROSE = re.compile(r"[A-Za-z]{3,}")
FIELD = re.compile(r"\{[^{}]*\}")


def _literal(node: ast.Constant | ast.JoinedStr) -> str:
    if isinstance(node, ast.Constant):
        return str(node.value)
    parts = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            conversion = f"!{chr(part.conversion)}" if part.conversion > 0 else ""
            spec = f":{_literal(part.format_spec)}" if isinstance(part.format_spec, ast.JoinedStr) else ""
            parts.append(f"{{{ast.unparse(part.value)}{conversion}{spec}}}")
        elif isinstance(part, ast.Constant):
            parts.append(str(part.value).replace("{", "{{").replace("}", "}}"))
    return "".join(parts)


def _messages(tree: ast.AST) -> Iterator[tuple[ast.expr, bool]]:
    """Docstrings, and what is asserted, printed or raised. Text in plots stays, so no font can lack it."""
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(body=[ast.Expr(ast.Constant(str()) as docstring), *_]):
                yield docstring, True
            case ast.Assert(msg=ast.expr() as message):
                yield message, False
            case ast.Call(ast.Name("print"), arguments) | ast.Raise(ast.Call(args=arguments)):
                yield from ((argument, False) for argument in arguments)


def _spans(source: str) -> Iterator[Span]:
    lines = source.split("\n")

    def at(line: int | None, byte: int | None) -> tuple[int, int]:
        assert line
        return line, len(lines[line - 1].encode()[:byte].decode())

    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT and not re.match(r"###|# (YOUR CODE|noqa)", token.string):
            yield token.start, token.end, token.string.lstrip("# "), "# {}".format
    for node, docstring in _messages(ast.parse(source)):
        if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
            prefix = "f" if isinstance(node, ast.JoinedStr) else ""

            def quoted(text: str, prefix: str = prefix, docstring: bool = docstring) -> str:
                return f'"""{text}"""' if docstring else prefix + json.dumps(text, ensure_ascii=False)

            yield at(node.lineno, node.col_offset), at(node.end_lineno, node.end_col_offset), _literal(node), quoted


def _is_prose(text: str) -> bool:
    return bool(PROSE.search(FIELD.sub("", text))) and not HANGUL.search(text)


def _code(source: str, catalog: Mapping[str, str]) -> str:
    starts = [0, *(match.end() for match in re.finditer("\n", source))]
    for start, end, text, written in sorted(_spans(source), key=lambda span: span[0], reverse=True):
        if text in catalog:
            before, after = starts[start[0] - 1] + start[1], starts[end[0] - 1] + end[1]
            source = source[:before] + written(catalog[text]) + source[after:]
    return source


def translated(data: bytes, catalog: Mapping[str, str]) -> bytes:
    """A source notebook in another language."""
    document = json.loads(data)
    for cell in document["cells"]:
        source = "".join(cell["source"])
        source = _code(source, catalog) if cell["cell_type"] == "code" else catalog.get(source, source)
        cell["source"] = source.splitlines(keepends=True)
    return (json.dumps(document, indent=1, ensure_ascii=False, sort_keys=True) + "\n").encode()


def texts(course: Course, name: str) -> list[str]:
    """All that a student may read of an exercise, and that is not in Korean already."""
    found = []
    for cell in notebook.read_cells(course.folder("source", name) / f"{name}.ipynb"):
        spans = sorted(_spans(cell.source), key=lambda span: span[0]) if cell.kind == "code" else []
        found += [span[2] for span in spans] if cell.kind == "code" else [cell.source]
    return list(dict.fromkeys([*filter(_is_prose, found), *hints(course, name)]))


def hints(course: Course, name: str) -> list[str]:
    found: list[str] = []
    for question in open_exercise(course, name, "").questions.values():
        found += (mistake.hint for each in (question, *question.helpers()) for mistake in each.mistakes)
        found += map(hint, (*question.requirements, *question.groups))
        found += [*(rule.hint for rule in question.rules), hint(question.driver) if question.driver else ""]
    return list(dict.fromkeys(filter(_is_prose, found)))


def engine_texts() -> list[str]:
    from babel.messages.extract import extract_from_dir
    from jinja2.ext import babel_extract

    methods: Any = [("**.py", "python"), ("**.html", babel_extract)]
    found = extract_from_dir(PACKAGE, methods, directory_filter=lambda folder: Path(folder).name != "bank")
    return list(dict.fromkeys(str(message) for _file, _line, message, *_rest in found))


def gaps(path: Path, wanted: list[str]) -> Iterator[str]:
    """A changed English text is a new key, so an outdated translation is a missing one."""
    try:
        catalog = read_catalog(path)
    except Exception as error:
        raise Problem(f"{path}: {error}") from error
    for text in wanted:
        if text not in catalog:
            yield f"the translation of {text[:60]!r} is missing or outdated"
        elif "$" not in text and sorted(FIELD.findall(text)) != sorted(FIELD.findall(catalog[text])):
            yield f"the translation of {text[:60]!r} has other {{fields}}"


def gettext_file(wanted: Iterable[str], translations: Mapping[str, str], fuzzy: Collection[str] = ()) -> bytes:
    from babel.messages import Catalog
    from babel.messages.pofile import write_po

    catalog, file = Catalog(), io.BytesIO()
    for text in wanted:
        catalog.add(text, translations.get(text, "")).flags = {"fuzzy"} if text in fuzzy else set()
    write_po(file, catalog, width=110, omit_header=True)
    return b'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\n' + file.getvalue()


def update(path: Path, wanted: list[str], new: Mapping[str, str]) -> None:
    """Make a gettext file list exactly `wanted`. A reworded text keeps its old translation, marked fuzzy."""
    from difflib import get_close_matches

    from babel.messages.pofile import read_po

    old = {str(m.id): m for m in read_po(io.BytesIO(path.read_bytes() if path.exists() else b"")) if m.id}
    translations, fuzzy = dict(new), set()
    for text in (text for text in wanted if text not in new):
        if like := text if text in old else next(iter(get_close_matches(text, old.keys() - wanted, 1)), ""):
            translations[text] = str(old[like].string)
            fuzzy |= {text} if like != text or old[like].fuzzy else set()
    write(path, gettext_file(wanted, translations, fuzzy))


if __name__ == "__main__":
    bank = Course(BANK)
    for language in LANGUAGES[1:]:
        update(engine_catalog(language), engine_texts(), {})
        for assignment in bank.assignments():
            update(bank.translation(assignment, language), texts(bank, assignment), {})
