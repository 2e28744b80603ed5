"""The settings that an instructor can change."""

from typing import Annotated, Literal

import msgspec

MB = 2**20

Positive = Annotated[float, msgspec.Meta(gt=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(gt=0)]


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    """`c.MLBank.<name>` in nbgrader_config.py. docs/settings.md explains each."""

    language: Literal["en", "ko"] = "en"
    coach: bool = True
    reveal_answers: bool = False
    show_assert_messages: bool = False
    confine: bool = True
    run_as: str = ""
    readable: list[str] = []
    seconds: Positive = 10
    cell_seconds: Positive = 30
    memory_mb: Positive = 2048
    output_mb: Positive = 5
    disk_mb: Positive = 256
    processes: Count = 32
    file_mb: Positive = 128
    handin_mb: Positive = 256
    handin_files: Count = 2000
    download_mb: Positive = 16384
    timezone: str = "UTC"
    due: dict[str, str] = {}
    extensions: dict[str, dict[str, str]] = {}
    late_penalty: Share | dict[str, Share] = 0
    slip_days: Annotated[int, msgspec.Meta(ge=0)] = 0
    ids: dict[str, str] = {}


# These decide whose a mark is and what lateness costs. They are applied when a record is read, and need no regrade.
OF_THE_TERM = ("timezone", "due", "extensions", "late_penalty", "slip_days", "ids")
OF_THE_WORDING = ("language", "coach", "reveal_answers", "show_assert_messages")
