"""Who is who. A student is one person with several ids, and this is worked out anew from what has been seen of them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from mlbank.course.deadlines import Receipt
from mlbank.intake.layouts import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE, fold

Place = tuple[str, str]  # of a hand-in: its assignment, and the id that its folder has


def exactly(id_: str) -> str:
    return unicodedata.normalize("NFC", id_).strip().casefold()


def loosely(id_: str) -> str:
    """A number less what a spreadsheet does to one: 007, 7.0 and '7 are all 7."""
    match = re.fullmatch(r"""['="#]*(\d+|\d{1,3}(?:[, ]\d{3})+)(?:[.,]00?)?"?""", id_.strip())
    return re.sub(r"\D", "", match[1]).lstrip("0") or "0" if match else exactly(id_)


def _words(name: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W_]+", exactly(name)))


class Listed(Struct, frozen=True, omit_defaults=True):
    """A row of an LMS's sheet."""

    lms: str
    id: str = ""  # the one that the LMS puts in its downloads
    name: str = ""
    number: str = ""  # the institution's
    login: str = ""
    email: str = ""
    scope: str = ""  # Moodle's ids and groups hold in one assignment only.
    group: str = ""

    @property
    def key(self) -> str:
        return loosely(self.id or self.number or self.login or self.email)

    def handed_in(self, id_: str, name: str) -> bool:
        """Is a Moodle folder this person's? A group's number may well be somebody else's as a participant."""
        if self.group and fold(self.group) == fold(name):
            return True
        anonymous = not self.name or len(_words(name)) < 2  # It is then "Participant", in the teacher's language.
        return self.id == id_ and not self.group and (anonymous or not _words(name).isdisjoint(_words(self.name)))


class Account(NamedTuple):
    """A row of nbgrader's table of students."""

    id: str
    first_name: str = ""
    last_name: str = ""
    email: str = ""
    lms_user_id: str = ""


@dataclass(eq=False)
class Person:
    listed: list[Listed] = field(default_factory=list)
    accounts: list[Account] = field(default_factory=list)
    handins: list[Place] = field(default_factory=list)
    other_ids: set[str] = field(default_factory=set)

    @property
    def id(self) -> str:
        """One that lasts the term, and if possible one under which they have handed in."""
        own, lms = [account.id for account in self.accounts], [row.id for row in self.listed if not row.scope]
        others = [id_ for row in self.listed for id_ in (row.number, row.login, row.email)]
        # The id in a Brightspace download is on none of its sheets.
        own = [] if any(row.lms == BRIGHTSPACE for row in self.listed) else own
        ids = [*(id_ for id_ in lms if id_ in own), *own, *lms, *others, *(id_ for _name, id_ in self.handins)]
        return next(filter(None, ids), "")

    @property
    def names(self) -> tuple[str, str]:
        """First and last, or the whole name as the last."""
        imported = ((a.first_name, a.last_name) for a in self.accounts if a.first_name)
        whole = (("", name) for name in (*(r.name for r in self.listed), *(a.last_name for a in self.accounts)) if name)
        return next(imported, None) or next(whole, ("", ""))

    @property
    def email(self) -> str:
        return next(filter(None, (*(a.email for a in self.accounts), *(row.email for row in self.listed))), "")

    def lasting_ids(self) -> set[str]:
        """All but the running numbers of Canvas and Moodle, which mean nothing elsewhere."""
        ids = {id_ for row in self.listed for id_ in (row.number, row.login, row.email)}
        ids |= {row.id for row in self.listed if row.lms == BLACKBOARD}
        ids |= {id_ for account in self.accounts for id_ in (account.email, account.lms_user_id)}
        return (ids | {id_.partition("@")[0] for id_ in ids} | self.other_ids) - {""}

    def ids(self, assignment: str | None = None) -> set[str]:
        """Those that hold in `assignment`, or anywhere."""
        own = {row.id for row in self.listed if assignment is None or row.scope in ("", assignment)}
        own |= {id_ for name, id_ in self.handins if assignment in (None, name)}
        return (own | {account.id for account in self.accounts} | self.lasting_ids()) - {""}


class _Index:
    def __init__(self) -> None:
        self.people: dict[tuple[bool, str], dict[Person, None]] = defaultdict(dict)

    def add(self, person: Person, ids: Iterable[str]) -> None:
        for id_ in ids:
            self.people[True, exactly(id_)][person] = self.people[False, loosely(id_)][person] = None

    def find(self, *ids: str) -> list[Person]:
        for exact, form in ((True, exactly), (False, loosely)):
            if found := [p for id_ in ids if id_ for p in self.people.get((exact, form(id_)), ())]:
                return list(dict.fromkeys(found))
        return []


class Roster:
    def __init__(
        self, listed: list[Listed], accounts: list[Account], handins: Mapping[Place, Receipt], same: Mapping[str, str]
    ) -> None:
        """`same` is c.MLBank.ids, which gives for an id another of the same student's."""
        self.people = list(_people_of(listed))
        self.owners: dict[Place, list[Person]] = {}  # A group's hand-in has several.
        self.doubts: dict[Place, str] = {}  # hand-ins that fit several people, or nobody on the sheets
        self.listed, self.receipts, self.same = listed, handins, same
        self._lasting, self._any, self._named = _Index(), _Index(), defaultdict[frozenset[str], list[Person]](list)
        self._rows: dict[tuple[str, str], list[tuple[Listed, Person]]] = defaultdict(list)
        self._indexes: dict[str | None, _Index] = {}
        for person in self.people:
            self._register(person)
        places = defaultdict(list)
        for place, receipt in handins.items():
            places[place[1], place[0] if receipt.lms == MOODLE else ""].append(place)
        known = {account.id: account for account in accounts}
        self._namesakes = Counter(
            _words(r.name) for r in {p[1]: r for p, r in handins.items() if r.lms == BRIGHTSPACE}.values()
        )
        with_work = {id_ for id_, _scope in places}
        for account in (account for account in accounts if account.id not in with_work):
            # nbgrader keeps a student whose hand-in is withdrawn. Only one with more than a name is surely enrolled.
            if not account.id.startswith("anon_") and (account.email or account.first_name or not account.last_name):
                self._join(account, [])
        for (id_, _scope), group in sorted(places.items(), key=lambda item: item[0][0] in same):
            self._join(known.get(id_, Account(id_)), group)

    def _register(self, person: Person) -> None:
        self._lasting.add(person, person.lasting_ids())
        self._any.add(person, person.lasting_ids() | {row.id for row in person.listed if row.id})
        if person.listed and not person.handins and not person.accounts:
            self._named[_words(" ".join(person.names))].append(person)
            for row in person.listed:
                for key in (row.key, f"group {fold(row.group)}"):
                    self._rows[row.scope or row.lms, key].append((row, person))

    def _join(self, account: Account, places: list[Place]) -> None:
        """Find whose an account and its hand-ins are, or else make them a person of their own."""
        receipt = next((self.receipts[p] for p in places if self.receipts[p].lms), Receipt())
        found, is_group = self._candidates(account, receipt, places)
        if not found or (len(found) > 1 and not is_group):
            unlisted = (
                bool(self.listed) or (receipt.lms == MOODLE and not account.email) or account.id.startswith("anon_")
            )
            doubt = "fits several people" if found else "fits nobody on the roster" if unlisted else ""
            self.doubts |= dict.fromkeys(places if doubt else (), doubt)
            found = [Person()]
            self.people += found
        for person in found:
            person.handins += places
            # Moodle gives the number of an account to others in other assignments.
            if receipt.lms != MOODLE:
                person.accounts.append(account)
            elif not person.listed:
                person.accounts += [account._replace(id=account.email or account.id)] if self._trusts(account) else []
                person.accounts += [] if person.accounts else [Account(account.id, last_name=receipt.name)]
            person.other_ids |= {id_ for place in places for id_ in self.receipts[place].formerly}
            person.other_ids |= {account.id} if not receipt.lms or receipt.lms == BLACKBOARD else set()
            self._register(person)
        self.owners |= dict.fromkeys(places, found)

    def _trusts(self, account: Account) -> bool:
        """Is the address on a Moodle number's account that participant's? No worksheet may have used the number."""
        return bool(account.email) and not any(row.scope and row.id == account.id for row in self.listed)

    def _candidates(self, account: Account, receipt: Receipt, places: list[Place]) -> tuple[list[Person], bool]:
        """The people whom an account may be, and whether it is a group of them all."""
        if account.id in self.same:
            other = self.same[account.id]
            return self._any.find(other) or [p for p in self.people if other in p.ids()], False
        if receipt.lms == MOODLE:
            scope = places[0][0]
            if members := [p for row, p in self._rows[scope, f"group {fold(receipt.name)}"] if row.group]:
                return list(dict.fromkeys(members)), True
            rows = self._rows[scope, loosely(account.id)]
            found = [person for row, person in rows if row.handed_in(account.id, receipt.name)]
            return found or (self._lasting.find(account.email) if self._trusts(account) else []), False
        if native := [person for _row, person in self._rows[receipt.lms, loosely(account.id)]]:
            return native if receipt.lms != BRIGHTSPACE else self._by_name(receipt), False
        if receipt.lms in (CANVAS, BRIGHTSPACE):
            found = self._lasting.find(account.email) or self._imported_as(account)
            return found or (self._by_name(receipt) if receipt.lms == BRIGHTSPACE else []), False
        by_id = (self._lasting if receipt.lms else self._any).find(account.id)
        # Two folders such as 7 and 007 are two people, unless a sheet or an address says otherwise.
        by_id = [p for p in by_id if p.listed or p.email or account.id in p.lasting_ids()]
        return by_id or self._lasting.find(account.email) or [
            p for p in self._any.find(account.lms_user_id) if p.listed
        ], False

    def _imported_as(self, account: Account) -> list[Person]:
        """Who was imported into nbgrader with this number as their `lms_user_id`."""
        found = self._lasting.find(account.id)
        return [p for p in found if not p.handins and any(a.lms_user_id == account.id for a in p.accounts)]

    def _by_name(self, receipt: Receipt) -> list[Person]:
        """Brightspace's sheet and download share nothing but the name, which counts only if nobody else has it."""
        found = self._named.get(_words(receipt.name), []) if receipt.name else []
        return found * self._namesakes[_words(receipt.name)]

    def find(self, id_: str, assignment: str | None = None) -> list[Person]:
        """The people who have that id. One that holds in `assignment` goes before another assignment's."""
        for scope in dict.fromkeys((assignment, None)):
            if scope not in self._indexes:
                self._indexes[scope] = _Index()
                for person in self.people:
                    self._indexes[scope].add(person, person.ids(scope))
            if found := self._indexes[scope].find(id_):
                return found
        return [person for row_id, other in self.same.items() if row_id == id_ for person in self._any.find(other)]

    def folders(self, id_: str, assignment: str) -> list[str] | None:
        """The ids of the hand-ins of `assignment` that an id may mean. None if it is nobody's."""
        people = self.find(id_, assignment)
        theirs = [[folder for name, folder in person.handins if name == assignment] for person in people]
        if (assignment, id_) in self.owners:  # A folder's own id is beyond doubt, unless it is also another's exactly.
            theirs = [
                [id_],
                *(own for p, own in zip(people, theirs, strict=True) if id_ in p.ids(assignment) and id_ not in own),
            ]
        elif len(people) > 1:
            theirs = [own or [person.id] for person, own in zip(people, theirs, strict=True)]
        return list(dict.fromkeys(folder for own in theirs for folder in own)) if theirs else None

    def all_ids(self) -> set[str]:
        return set().union(*(person.ids() for person in self.people))


def _people_of(listed: list[Listed]) -> Iterator[Person]:
    """Rows that share an id are one person, unless two rows of one sheet have that id."""

    def ids(row: Listed) -> set[tuple[str, str]]:
        login = row.id if row.lms == BLACKBOARD else row.login
        found = {("number", loosely(row.number)), ("login", exactly(login)), ("login", exactly(row.email))}
        return {id_ for id_ in found if id_[1]}

    counts = Counter((row.lms, row.scope, id_) for row in listed for id_ in ids(row))
    shared = {id_ for (_lms, _scope, id_), count in counts.items() if count > 1}
    known: dict[tuple[str, str], Person] = {}
    people: dict[Person, None] = {}
    for row in listed:
        person, *others = list(dict.fromkeys(known[id_] for id_ in sorted(ids(row) - shared) if id_ in known)) or [
            Person()
        ]
        person.listed += [row, *(each for other in others for each in other.listed)]
        for other in others:
            del people[other]
        people[person] = None
        known |= {id_: person for each in (person.listed if others else [row]) for id_ in ids(each) - shared}
    yield from people
