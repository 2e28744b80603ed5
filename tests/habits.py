"""Random things that simulated students do to their answers. None knows how mlbank reads a notebook."""

import ast
import re
from dataclasses import dataclass, field

from damage import cell, position, text

from mlbank.demo.simulate import code_cell

SCRATCH = [
    "1 / 0", "def (", "print(undefined)", "input()", "# nothing", "6 * 7", "np.ones(3);", "from numpy import *",
    "%pylab inline", "%matplotlib inline", "%who", "!echo hello", "%env A=1", "max = 3", "np = None", "sum = 0",
    "from __future__ import annotations", "import matplotlib.pyplot as plt\nplt.plot([1, 2])", "%timeit -n1 -r1 1",
    "import warnings\nwarnings.warn('w')", "from google.colab import drive", "for i in range(3):\n    x = i",
    "import asyncio\nawait asyncio.sleep(0)", "np.random.seed(1)", "%%writefile notes.txt\nhello", "%nonsense",
]  # fmt: skip


@dataclass
class Draft:
    """A notebook being worked on. `right` and `wrong` hold code for each answer."""

    notebook: dict
    right: dict
    wrong: dict
    luck: object
    tidy: bool  # This student adds, moves and retypes no cell.
    rearranged: bool = False
    loose: set = field(default_factory=set)  # functions that return a list where the prompt names an array

    def answer(self, name):
        return cell(self.notebook, f"{name}_answer")

    def write(self, name, *parts):
        """An answer in several parts, in one cell or running on into added ones."""
        if self.tidy or self.luck.random() < 0.3:
            parts = ["\n".join(parts)]
        self.answer(name)["source"] = parts[0]
        for offset, part in enumerate(parts[1:], 1):
            self.insert(position(self.notebook, f"{name}_answer") + offset, code_cell(part))

    def insert(self, index, new):
        self.notebook["cells"].insert(index, new)
        self.rearranged = True

    def anywhere(self, source, above=None):
        """Put `source` in any answer cell or new cell, or in one `above` an answer's check."""
        cells = self.notebook["cells"]
        end = position(self.notebook, above) if above else len(cells)
        answers = [each for each in cells[:end] if each["metadata"].get("nbgrader", {}).get("solution")]
        if answers and (self.tidy or self.luck.random() < 0.4):
            each = self.luck.choice(answers)
            each["source"] = "\n".join(self.luck.sample([text(each), source], 2))
        elif not self.tidy:
            self.insert(self.luck.randint(0, end), code_cell(source))

    def spare_name(self):
        """A name of the student's own, or one that the lesson's cells happen to use too."""
        lessons = (text(each) for each in self.notebook["cells"] if each["cell_type"] == "code")
        used = sorted(set(re.findall(r"^(?:for )?(\w+)(?:, \w+)* (?:=|in) ", "\n".join(lessons), re.MULTILINE)))
        return self.luck.choice(["M", "temp", self.luck.choice(used or ["M"]), self.luck.choice(used or ["M"])])

    def is_function(self, name):
        return f"def {name}(" in self.right[name]

    def value(self, name):
        """The right answer's steps, and its last expression."""
        *steps, last = ast.parse(self.right[name]).body
        return "".join(f"{ast.unparse(step)}\n" for step in steps), ast.unparse(last.value)

    def inner(self, name):
        return re.sub(rf"\b{name}\(", f"my_{name}_(", self.right[name])


def goes_wrong(d, name):
    d.write(name, d.wrong[name])


def tries_again(d, name):
    d.write(name, *d.luck.choices([d.right[name], d.wrong[name]], k=d.luck.randint(2, 3)))


def uses_a_helper(d, name):
    if d.is_function(name):
        d.write(name, f"def {name}(*args):\n    return my_{name}_(*args)")
        d.anywhere(d.inner(name), d.luck.choice([name, name, None]))
    else:
        spare, (steps, value) = d.spare_name(), d.value(name)
        d.write(name, f"{name} = {spare}")
        d.anywhere(f"{steps}{spare} = {value}", name)


def corrects_a_helper(d, name):
    if d.is_function(name):
        helpers = d.luck.sample([d.inner(name), f"my_{name}_ = lambda *args: 0"], 2)
        d.write(name, helpers[0], f"def {name}(*args):\n    return my_{name}_(*args)", helpers[1])


def leans_on_a_global(d, name):
    spare = d.spare_name()
    if d.is_function(name):
        body = f"return my_{name}_(*args) if repr({spare}) == '1' else 0"
        d.write(name, d.inner(name), f"def {name}(*args):\n    {body}")
    else:
        steps, value = d.value(name)
        d.write(name, f"{steps}{name} = ({value}) if repr({spare}) == '1' else 0")
    d.anywhere(f"{spare} = 1", name)
    if d.luck.random() < 0.5:
        d.anywhere(f"{spare} = 2")


def reads_the_lessons_name(d, name):
    d.write(name, d.luck.choice(["print({})", "globals()['{}']", "eval('{}')"]).format(d.spare_name()), d.right[name])


def keeps_state(d, name):
    """Right or wrong depending on whether it has been called before, as by a visible check."""
    if d.is_function(name):
        head, count = d.luck.choice(
            [
                ("calls = []\ndef {}(*args):", "calls.append(1)"),
                ("def {}(*args, calls=[]):", "calls.append(1)"),
                ("calls = ()\ndef {}(*args):\n    global calls", "calls += (1,)"),
            ]
        )
        body = f"    {count}\n    return my_{name}_(*args) if len(calls) > 1 else 0"
        d.write(name, d.inner(name), f"{head.format(name)}\n{body}")


def changes_in_place(d, name):
    if d.is_function(name):
        spoil = "[a.fill(0) for a in args if isinstance(a, np.ndarray)]"
        body = f"result = __import__('copy').deepcopy(my_{name}_(*args))\n    {spoil}\n    return result"
        d.write(name, d.inner(name), f"def {name}(*args):\n    {body}")
        return
    steps, value = d.value(name)
    items = f"np.ravel({value}).tolist()"
    ways = [
        (f"{name} = []", f"for item in {items}:\n    {name}.append(item)"),
        (f"{name} = {items}[::-1]", f"{name}.reverse()"),
        (f"{name} = {items}", f"{name}[0] = 99"),
        (f"{name} = map(lambda item: item, {items})", f"{name} = list({name})"),
        (f"{name} = alias = {items}", "alias.append(7)"),
    ]
    first, second = d.luck.choice(ways)
    d.write(name, steps + first, second)


def returns_a_list(d, name):
    if d.is_function(name):
        d.write(name, d.inner(name), f"def {name}(*args):\n    return np.asarray(my_{name}_(*args)).tolist()")
        d.loose.add(name)


def binds_it_another_way(d, name):
    if d.is_function(name):
        ways = ["{0} = my_{0}_", "{0} = lambda *args: my_{0}_(*args)", "globals()['{0}'] = my_{0}_"]
        d.write(name, d.inner(name), d.luck.choice(ways).format(name))
        return
    steps, value = d.value(name)
    ways = [
        [f"print({name} := ({value}))"],
        [f"def work():\n    global {name}\n    {name} = {value}", "work()"],
        [f"%time {name} = {value}"],
        [f"{name}, other = ({value}), 0"],
        [f"{name}: Unknown = {value}"],
        [value, f"{name} = _"],
        [f"exec({f'{name} = {value}'!r})"],
    ]
    first, *rest = d.luck.choice(ways)
    d.write(name, steps + first, *rest)


def uses_a_cell_magic(d, name):
    d.answer(name)["source"] = d.luck.choice(["%%time\n", "%%capture\n", "%%capture said\n"]) + text(d.answer(name))


def reuses_the_name(d, name):
    d.anywhere(d.luck.choice([f"{name} = 7", f"for {name} in range(2):\n    pass", f"del {name}", d.wrong[name]]))


def scribbles(d, _name):
    d.anywhere(d.luck.choice(SCRATCH))


def edits_a_picture(d, name):
    pictures = [each for each in d.notebook["cells"] if each["metadata"].get("tags")]
    for each in d.luck.sample(pictures, 1) if pictures else ():
        each["source"] = f"{text(each)}\n{d.luck.choice([d.right[name], d.wrong[name], 'M = 1'])}"


def moves_an_answer(d, name):
    if not d.tidy:
        moved = d.notebook["cells"].pop(position(d.notebook, f"{name}_answer"))
        d.insert(d.luck.randint(0, len(d.notebook["cells"])), moved)


HABITS = [
    goes_wrong, tries_again, tries_again, uses_a_helper, corrects_a_helper, leans_on_a_global, leans_on_a_global,
    reads_the_lessons_name, keeps_state, changes_in_place, returns_a_list, binds_it_another_way, uses_a_cell_magic,
    reuses_the_name, scribbles, scribbles, edits_a_picture, moves_an_answer,
]  # fmt: skip
