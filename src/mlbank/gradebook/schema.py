"""mlbank's own tables in gradebook.db, beside nbgrader's, and how older ones are brought up to date."""

import sqlite3
from collections.abc import Callable

from mlbank import Problem

FORMAT = 2
NBGRADER_REVISION = "e43177bfe90b"  # of the tables that nbgrader 0.9 makes
OLDER_REVISIONS = (None, "b6d005d67074", "50a4d84c131a", "724cde206c17", "167914646830", "282d30a0218e")
RESCALED = "change of points"  # in the history, who moved a mark in proportion

FORMAT_1 = [
    "CREATE TABLE mlbank_format AS SELECT 1 AS version",
    "CREATE TABLE mlbank_question (cell_id TEXT PRIMARY KEY, position INTEGER, answer_cell_id TEXT)",
    "CREATE TABLE mlbank_comment (grade_id TEXT PRIMARY KEY, text TEXT)",
    """CREATE TABLE mlbank_handin (submission_id TEXT PRIMARY KEY, stamp TEXT, content TEXT, handed_in TEXT,
        late INTEGER, page TEXT, graded TEXT, bad_time TEXT)""",
    "CREATE INDEX IF NOT EXISTS mlbank_grade_notebook ON grade (notebook_id)",
    "CREATE INDEX IF NOT EXISTS mlbank_comment_notebook ON comment (notebook_id)",
    "CREATE INDEX IF NOT EXISTS mlbank_notebook_submission ON submitted_notebook (assignment_id)",
]

# What a person can enter: its name in the history, its table and column, and the grade or comment that it belongs to.
ENTRIES = [
    ("score", "grade", "manual_score", "grade e WHERE e.id = {row}.id"),
    ("extra credit", "grade", "extra_credit", "grade e WHERE e.id = {row}.id"),
    ("comment", "comment", "manual_comment", "comment e WHERE e.id = {row}.id"),
    ("comment", "mlbank_comment", "text", "grade e WHERE e.id = {row}.grade_id"),
]


def _log(field: str, owner: str, old: str, new: str, row: str = "NEW", source: str = "") -> str:
    return f"""INSERT INTO mlbank_history (submission_id, cell_id, question, field, old, new, out_of)
        SELECT sn.assignment_id, c.id, c.name, '{field}', {old}, {new},
            (SELECT max_score FROM grade_cells WHERE id = c.id UNION SELECT max_score FROM task_cells WHERE id = c.id)
        FROM {source} submitted_notebook sn, base_cell c, {owner.format(row=row)}
            AND sn.id = e.notebook_id AND c.id = e.cell_id AND nullif({old}, '') IS NOT nullif({new}, '')"""


def _rescale(table: str) -> str:
    """A person's mark keeps the share that they gave. One given out of 0 has no share, and is held for another look."""
    given = f"""FROM mlbank_history h JOIN submitted_notebook sn ON sn.assignment_id = h.submission_id
        WHERE sn.id = grade.notebook_id AND h.cell_id = grade.cell_id AND field = 'score' AND who IS NOT '{RESCALED}'
        ORDER BY h.id DESC LIMIT 1"""
    return f"""CREATE TRIGGER mlbank_{table}_points AFTER UPDATE OF max_score ON {table}
        WHEN OLD.max_score != NEW.max_score BEGIN
        INSERT INTO mlbank_history (who, field) VALUES ('{RESCALED}', 'start');
        UPDATE grade SET
            manual_score = coalesce((SELECT round(h.new * NEW.max_score / h.out_of, 6) {given}), manual_score),
            needs_manual_grade = needs_manual_grade OR (SELECT h.out_of = 0 {given}) IS 1
            WHERE cell_id = NEW.id AND manual_score IS NOT NULL;
        UPDATE mlbank_history SET who = '{RESCALED}' WHERE id > (SELECT id FROM mlbank_history WHERE field = 'start');
        DELETE FROM mlbank_history WHERE field = 'start';
        END"""


# Triggers see every program's changes, also Formgrader's and stock nbgrader's.
FORMAT_2 = [
    """CREATE TABLE mlbank_history (id INTEGER PRIMARY KEY, at TEXT DEFAULT CURRENT_TIMESTAMP, who TEXT,
        submission_id TEXT, cell_id TEXT, question TEXT, field TEXT, old, new, out_of REAL)""",
    "CREATE INDEX mlbank_history_submission ON mlbank_history (submission_id)",
    "CREATE TABLE mlbank_listed (lms TEXT, scope TEXT, key TEXT, listed TEXT, PRIMARY KEY (lms, scope, key))",
    "CREATE TABLE mlbank_secret (digest TEXT)",
    """CREATE TABLE mlbank_graded (submission_id TEXT PRIMARY KEY, observed TEXT, fingerprint TEXT, page TEXT,
        verdicts TEXT)""",
    "DELETE FROM mlbank_comment WHERE grade_id NOT IN (SELECT id FROM grade)",
    "DELETE FROM mlbank_question WHERE cell_id NOT IN (SELECT id FROM base_cell)",
    *(_log(field, owner, "NULL", f"t.{column}", "t", f"{table} t,") for field, table, column, owner in ENTRIES),
    "UPDATE mlbank_history SET who = 'before the history began', at = NULL",
    *(
        f"""CREATE TRIGGER mlbank_{table}_{column} AFTER UPDATE OF {column} ON {table}
            BEGIN {_log(field, owner, f"OLD.{column}", f"NEW.{column}")}; END"""
        for field, table, column, owner in ENTRIES
    ),
    *map(_rescale, ("grade_cells", "task_cells")),
    """CREATE TRIGGER mlbank_submission_removed AFTER DELETE ON submitted_assignment BEGIN
        DELETE FROM mlbank_graded WHERE submission_id = OLD.id;
        DELETE FROM mlbank_history WHERE submission_id = OLD.id; END""",
    """CREATE TRIGGER mlbank_grade_removed AFTER DELETE ON grade BEGIN
        DELETE FROM mlbank_comment WHERE grade_id = OLD.id; END""",
    """CREATE TRIGGER mlbank_cell_removed AFTER DELETE ON base_cell BEGIN
        DELETE FROM mlbank_question WHERE cell_id = OLD.id; END""",
]


def _only_value(db: sqlite3.Connection, table: str) -> object:
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", [table]).fetchone():
        return None
    return (db.execute(f"SELECT * FROM {table}").fetchone() or [None])[0]


def require_known(db: sqlite3.Connection) -> int:
    """The version of our tables, 0 if there are none yet. Tables that this mlbank does not know are refused."""
    revision, version = _only_value(db, "alembic_version"), _only_value(db, "mlbank_format") or 0
    if revision in OLDER_REVISIONS:
        raise Problem("was made by an older nbgrader. Back it up, and run `nbgrader db upgrade`.")
    if revision != NBGRADER_REVISION:
        raise Problem(f"has nbgrader's tables in the revision {revision}, which this mlbank does not know. Upgrade it.")
    if not isinstance(version, int) or version > FORMAT:
        raise Problem("was written by a newer mlbank. Upgrade this one.")
    return version


def migrate(db: sqlite3.Connection, carry_over: Callable[[], None]) -> None:
    """All in one transaction, so that a run which is killed leaves the tables as they were."""
    if require_known(db) == FORMAT:
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        version = require_known(db)  # Another command may have been quicker.
        if version < FORMAT:
            for statement in (*(FORMAT_1 if version < 1 else ()), *FORMAT_2):
                db.execute(statement)
            carry_over()
            db.execute("DROP TABLE mlbank_handin")
            db.execute("UPDATE mlbank_format SET version = ?", [FORMAT])
