"""Things that students and their editors do to a notebook. Each takes one and returns it changed."""

import copy
import io
import json
import zipfile
import zlib

from mlbank.demo.simulate import code_cell


def position(notebook, grade_id):
    ids = [cell["metadata"].get("nbgrader", {}).get("grade_id") for cell in notebook["cells"]]
    return ids.index(grade_id)


def cell(notebook, grade_id):
    return notebook["cells"][position(notebook, grade_id)]


def text(each):
    return "".join(each["source"])


def added(notebook, *sources, before=None, after=None):
    at = position(notebook, before) if before else position(notebook, after) + 1 if after else len(notebook["cells"])
    notebook["cells"][at:at] = map(code_cell, sources)
    return notebook


def edited(notebook, grade_id, source=None, *, above="", below=""):
    each = cell(notebook, grade_id)
    each["source"] = "\n".join(filter(None, [above, text(each) if source is None else source, below]))
    return notebook


def deleted(notebook, grade_id):
    del notebook["cells"][position(notebook, grade_id)]
    return notebook


def duplicated(notebook, grade_id, source=None, offset=1):
    twin = copy.deepcopy(cell(notebook, grade_id))
    twin["source"] = twin["source"] if source is None else source
    notebook["cells"].insert(position(notebook, grade_id) + offset, twin)
    return notebook


def retyped(notebook, grade_id, kind):
    each = cell(notebook, grade_id)
    each["cell_type"] = kind
    each.pop("outputs", None)
    each.pop("execution_count", None)
    return notebook


def shuffled(notebook, random):
    random.shuffle(notebook["cells"])
    return notebook


def unlabelled(notebook):
    for each in notebook["cells"]:
        each["metadata"] = {}
        each.pop("id", None)
    return notebook


def old_metadata(notebook):
    for each in notebook["cells"]:
        labels = each["metadata"].get("nbgrader", {})
        for key in ("task", "cell_type", "checksum", "schema_version"):
            labels.pop(key, None)
    return notebook


def pasted(notebook, one_cell=False):
    """Only the answers, in a new notebook."""
    answers = [text(each) for each in notebook["cells"] if each["metadata"].get("nbgrader", {}).get("solution")]
    sources = ["import numpy as np", *answers]
    cells = [code_cell(source) for source in (["\n\n".join(sources)] if one_cell else sources)]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}


def from_colab(notebook):
    notebook |= {"nbformat_minor": 0, "metadata": {"colab": {"provenance": []}, "kernelspec": {"name": "python3"}}}
    for each in notebook["cells"]:
        each["metadata"]["id"] = f"{zlib.crc32(text(each).encode()):012}"
        each.pop("id", None)
    return notebook


def from_vs_code(notebook):
    notebook["metadata"] |= {"kernelspec": {"name": "conda-env-ml-py", "display_name": ".venv"}, "vscode": {}}
    return notebook


def crlf(notebook):
    for each in notebook["cells"]:
        each["source"] = text(each).replace("\n", "\r\n")
    return notebook


def with_outputs(notebook, output="All tests passed!"):
    for each in notebook["cells"]:
        if each["cell_type"] == "code":
            each["outputs"] = [{"output_type": "stream", "name": "stdout", "text": output}]
    return notebook


def saved(notebook, encoding="utf-8", newline="\n"):
    return json.dumps(notebook, indent=1, ensure_ascii=False).replace("\n", newline).encode(encoding)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def labelled(grade_id, source, kind="code", **flags):
    labels = {"grade": False, "solution": False, "locked": False, "task": False, "schema_version": 3}
    cell = code_cell(source) if kind == "code" else {"cell_type": kind, "source": source}
    return cell | {"metadata": {"nbgrader": labels | flags | {"grade_id": grade_id}}}


def checking(grade_id, source, points=1):
    return labelled(grade_id, source, grade=True, locked=True, points=points)


def notebook(*cells, language="python"):
    kernel = {"name": "python3" if language == "python" else "ir", "display_name": language, "language": language}
    return {"cells": list(cells), "metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
