"""What the HTML pages share: the templates, and Markdown with formulas that need no script."""

import html
import re
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any, NamedTuple
from xml.etree.ElementTree import tostring

import jinja2
from markupsafe import Markup, escape

from mlbank.coach.words import _
from mlbank.course.folders import PACKAGE


@cache
def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader(PACKAGE / "templates")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True, auto_reload=False
    )
    environment.globals["_"] = _
    environment.filters |= {"markdown": markdown, "inline": inline, "points": points}
    return environment.get_template(name)


def points(score: float | None) -> str:
    return "–" if score is None else f"{round(score, 4):g}"


class Heading(NamedTuple):
    name: Markup
    tone: Markup
    status: Markup
    score: Markup


@lru_cache(maxsize=4096)
def heading(title: str, question: str, status: str, said: str, score: float | None, most: float) -> Heading:
    """How a feedback page names one mark. A class's pages share most of these."""
    name = Markup("{} <code>{}</code>").format(inline(title), question) if title else escape(question)
    tone = "open" if score is None else "right" if status == "correct" else "lost"
    return Heading(name, escape(tone), escape(said), escape(f"{points(score)} / {points(most)}"))


@lru_cache(maxsize=4096)
def markdown(text: str) -> Markup:
    return Markup(_renderer(links=True).render(text))


@lru_cache(maxsize=4096)
def inline(text: str) -> Markup:
    """A hint or a note. It may quote a student, so it makes no links."""
    return Markup(_renderer(links=False).renderInline(text))


@cache
def _renderer(links: bool) -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    # Raw HTML stays text, and an image would be a request to somewhere else.
    renderer = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    renderer.disable([] if links else ["link", "autolink"])
    renderer.use(amsmath_plugin, renderer=lambda latex: _mathml(latex, {"display_mode": True}))
    return renderer.use(dollarmath_plugin, renderer=_mathml, double_inline=True, allow_labels=False)


def _mathml(latex: str, options: dict[str, Any]) -> str:
    from latex2mathml.converter import convert_to_element

    # Jupyter takes these spellings, and the library only their equivalents.
    known = re.sub(r"(\\(?:begin|end))\{(?:aligned|align|eqnarray\*?)\}", r"\1{align*}", latex)
    known = re.sub(r"(\\math(?:bb|bf|cal)) +(\w)", r"\1{\2}", known)
    known = re.sub(r"\\[Bb]igg?[lr]?(?=[\\()])", "", known).replace(":=", "≔")
    known = re.sub(r"(\\(?:log|exp|sin|cos|det)) +(?=\w)", r"\1\\, ", known)
    try:
        math = convert_to_element(known, display="block" if options["display_mode"] else "inline")
    except Exception:  # its errors share no base class
        return str(escape(f"${latex}$"))
    # The library's own serialiser unescapes everything, which lets \text{<script>} through.
    for element in math.iter():
        element.text = element.text and html.unescape(element.text)
        element.tag = "mo" if element.text == "≔" else element.tag
        if element.text in ("‖", "|"):  # as in TeX, a bar grows only after \left or \right
            element.attrib.setdefault("stretchy", "false")
        for before, sign in pairwise(element):  # and a minus after a bracket or an operator is a sign
            if (
                before.tag == "mo"
                and html.unescape(sign.text or "") == "−"
                and html.unescape(before.text or "") in "([,=<>≤≥"
            ):
                sign.set("form", "prefix")
        for attribute in ("href", "style", "src"):
            element.attrib.pop(attribute, None)
    return tostring(math, encoding="unicode")
