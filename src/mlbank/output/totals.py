"""`export --totals`: the term on one sheet, with a row for each student and a column for each assignment."""

import csv
import io
from collections.abc import Sequence

from mlbank.course.listing import listings
from mlbank.gradebook.records import Record
from mlbank.gradebook.roster import Person
from mlbank.gradebook.term import Term
from mlbank.output.export import as_text, problems_of


def totals(term: Term, named: Sequence[str]) -> tuple[str, list[str]]:
    """The sheet, and what keeps it from being final. Nothing handed in is 0, where that is certain."""
    order = {listing.name: number for number, listing in enumerate(listings(term.course))}
    names = named or [name for name in term.names if term.stored(name) or term.ungraded[name]]
    names = sorted(names, key=lambda name: (order.get(name, len(order)), name))
    roster, slip = term.roster, bool(term.course.settings.slip_days)
    records = {(name, record.student): record for name in names for record in term.records(name)}
    doubts = {place: doubt for place, doubt in roster.doubts.items() if place[0] in names}
    # A hand-in that is nobody's yet may be anybody's, and so may a file that names no one.
    unsure = {name for name, _student in doubts}
    unsure |= {name for m in term.misplaced if not m.students for name in names if m.assignment in ("", name)}
    unplaced = {person for each in term.misplaced for id_ in each.students for person in roster.find(id_)}
    strangers = {person for place in doubts for person in roster.owners[place]}
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(
        ["student_id", "last_name", "first_name", "email", *map(as_text, names), "total", *["slip_days"] * slip]
    )
    for person in sorted(roster.people, key=lambda person: person.id):
        certain = person not in unplaced and person not in strangers
        scores = [_score(person, name, records, 0.0 if certain and name not in unsure else None) for name in names]
        total = None if None in scores else round(sum(filter(None, scores), 0.0), 6)
        used = sum(records[place].slip_days for place in person.handins if place in records)
        labels = map(as_text, (person.id, *reversed(person.names), person.email))
        writer.writerow(
            [*labels, *("" if score is None else float(score) for score in (*scores, total)), *[used] * slip]
        )
    advice = "Fill in its LMS's sheet with `mlbank export --into`, or say whose it is in c.MLBank.ids"
    whose = [f"{name}, {student}: the id {doubt}. {advice}." for (name, student), doubt in doubts.items()]
    return text.getvalue(), problems_of(term, names) + whose


def _score(person: Person, name: str, records: dict[tuple[str, str], Record], absent: float | None) -> float | None:
    place = next((place for place in person.handins if place[0] == name), None)
    return absent if place is None else records[place].score if place in records else None
