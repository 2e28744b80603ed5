"""Keeps an open Formgrader from showing stale marks, or writing them back over newer ones.

Formgrader keeps one database session, and its page saves a score and its extra credit together. `plugins` calls
`attach` when the Jupyter server loads the course's settings.
"""

import json
import os
from collections.abc import Callable
from typing import Any

from nbgrader.api import Comment, Grade, MissingEntry
from nbgrader.server_extensions.formgrader import apihandlers, base, handlers
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from mlbank.console import login

SEEN = "mlbank_seen"  # The page sends back all that it was given, and so tells what it last saw.
CONFLICT = 409
ALERT = f"""<script>
$(document).ajaxError(function (event, request) {{
    if (request.status === {CONFLICT}) {{ alert(request.responseText); location.reload(); }}
}});
</script>"""


def attach() -> None:
    if "prepare" in vars(base.BaseHandler):
        return
    base.BaseHandler.prepare = _prepare
    handlers.SubmissionHandler.write = _write_with_alert
    _guard(
        apihandlers.GradeHandler, Grade, "find_grade_by_id", {"manual_score": "score", "extra_credit": "extra credit"}
    )
    _guard(apihandlers.CommentHandler, Comment, "find_comment_by_id", {"manual_comment": "comment"})


def _prepare(self: Any, **options: Any) -> Any:
    """Each request reads the gradebook as it is now."""
    if gradebook := self.settings.get("nbgrader_gradebook"):
        gradebook.db.rollback()
        gradebook.db.expire_all()
    return super(base.BaseHandler, self).prepare(**options)


def _write_with_alert(self: Any, chunk: Any) -> None:
    before, end, after = chunk.rpartition("</body>") if isinstance(chunk, str) else ("", "", "")
    super(handlers.SubmissionHandler, self).write(f"{before}{ALERT}{end}{after}" if end else chunk)


def _guard(handler: Any, model: Any, finder: str, fields: dict[str, str]) -> None:
    to_dict, put = model.to_dict, handler.put
    model.to_dict = lambda row: to_dict(row) | {SEEN: {field: getattr(row, field) for field in fields}}

    def merging_put(self: Any, row_id: str) -> Any:
        sent = (self.get_json_body() if self.current_user else None) or {}
        try:
            row = getattr(self.gradebook, finder)(row_id) if SEEN in sent else None
        except MissingEntry:
            row = None
        if row is not None:
            if clash := _merge(sent, row, fields):
                self.set_status(CONFLICT)
                self.set_header("Content-Type", "text/plain; charset=utf-8")
                return self.finish(clash)
            self.request.body = json.dumps(sent).encode()
        return _signed(self, lambda: put(self, row_id))

    handler.put = merging_put


def _merge(sent: dict[str, Any], row: Any, fields: dict[str, str]) -> str:
    """What the page has not changed stays as it is stored. Returns a message if both have changed one field."""
    for field, name in fields.items():
        mine, seen, stored = (
            _plain(field, value) for value in (sent.get(field), sent[SEEN].get(field), getattr(row, field))
        )
        if mine == seen:
            sent[field] = getattr(row, field)
        elif stored not in (seen, mine):
            now, typed = ("empty" if value is None else value for value in (stored, mine))
            return f"Not saved. Since you opened this page, the {name} was changed to: {now}\n\nYou entered: {typed}"
    return ""


def _plain(field: str, value: Any) -> Any:
    return None if value in (None, "") else value if field == "manual_comment" else float(value)


def _signed(handler: Any, save: Callable[[], Any]) -> Any:
    """Put the user's name to what the gradebook's triggers add to the history."""
    if not handler.current_user:
        return save()
    db = handler.gradebook.db
    try:
        start = db.execute(text("SELECT coalesce(max(id), 0) FROM mlbank_history")).scalar()
    except OperationalError:  # mlbank has not opened this gradebook yet.
        return save()
    result = save()
    # Only JupyterHub knows people by name. A plain server makes one up.
    user = os.environ.get("JUPYTERHUB_USER") and getattr(handler.current_user, "username", "")
    who = f"{user or login()} in Formgrader"
    db.execute(
        text("UPDATE mlbank_history SET who = :who WHERE id > :start AND who IS NULL"), {"who": who, "start": start}
    )
    db.commit()
    return result
