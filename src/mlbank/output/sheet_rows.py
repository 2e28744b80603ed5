"""A CSV file in which single cells can be changed. The csv module would requote all the others."""

import json
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from mlbank import Problem, WrongCall
from mlbank.course.settings import MB

MAX_MB, MAX_LINES = 16, 200_000
DELIMITERS = ",;\t"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Row:
    number: int
    raw: list[str]  # as written, with any quotes
    ending: str
    delimiter: str

    def __getitem__(self, column: int | None) -> str:
        text = self.raw[column].strip() if column is not None and column < len(self.raw) else ""
        return text[1:-1].replace('""', '"').strip() if text.startswith('"') else text

    def __setitem__(self, column: int, text: str) -> None:
        self.raw += [""] * (column + 1 - len(self.raw))
        self.raw[column] = f'"{text}"' if self.delimiter in text or self.raw[column].startswith('"') else text

    def __str__(self) -> str:
        return self.delimiter.join(self.raw) + self.ending

    def cells(self) -> list[str]:
        return [self[column] for column in range(len(self.raw))]


def read(path: Path) -> tuple[str, str]:
    """The text and its encoding. Bytes that are not of that encoding come out again as they went in."""
    if not path.is_file():
        raise WrongCall(f"There is no file {path}. Name a CSV file.")
    if path.stat().st_size > MAX_MB * MB:
        raise Problem(f"{path} is larger than {MAX_MB} MB, the limit for a sheet. Download fewer columns.")
    data = path.read_bytes()
    if data.startswith(WORKBOOKS):
        raise Problem(f"{path} is a workbook or a zip, not CSV. Use the LMS's own CSV file, or save it as CSV UTF-8.")
    if max(data.count(b"\n"), data.count(b"\r")) > MAX_LINES:
        raise Problem(f"{path} has more than {MAX_LINES} lines, the limit for a sheet. Delete its empty rows.")
    encoding = json.detect_encoding(data)
    try:
        return data.decode(encoding, "surrogateescape"), encoding
    except UnicodeError as error:
        raise Problem(f"{path} is damaged ({error}). Download it again.") from error


def split(text: str, delimiter: str) -> list[Row]:
    rows: list[Row] = []
    raw = []
    for match in re.finditer(rf'((?: *"(?:[^"]++|"")*+")?[^{delimiter}\r\n]*)({delimiter}|\r\n|\r|\n|\Z)', text):
        raw.append(match[1])
        if match[2] != delimiter:
            rows.append(Row(len(rows) + 1, raw, match[2], delimiter))
            raw = []
    return rows


def number(text: str) -> float | None:
    """12.5, 12,5, 1,200.5, 1.200,5 or 1.2E+3. None for anything else, and for 1,200, which has two meanings."""
    text = re.sub(r"[\s']", "", unicodedata.normalize("NFKC", text))
    if re.fullmatch(r"\d([.,]\d+)?E[-+]\d\d?", text, re.IGNORECASE):
        return float(text.replace(",", "."))
    if re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", text):
        return None
    match = re.fullmatch(r"(\d{1,9}|\d{1,3}(?:[.,]\d{3}){1,2})(?:[.,](\d+))?", text)
    return float(f"{re.sub('[.,]', '', match[1])}.{match[2] or 0}") if match else None
