"""Write docs/reference.md from the tabs' scenes and facts. Run `python -m docs.reference`."""

import ast
import inspect
import json
import textwrap
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo

from playground.ui.framework.scene import Scene
from playground.ui.framework.tab import Tab
from playground.ui.lessons.format import Step
from playground.ui.tabs import TABS

PAGE = Path(__file__).with_suffix(".md")
_INTRODUCTION = """# Reference for lesson authors

The keys of a [lesson's](teaching.md#a-lesson-of-your-own) step and then, for each `tab`, what it can set in
`scene` and the facts that it can quote as `{name}`. Texts open on an example in the visitor's language.
`python -m docs.reference` writes this page from the code.
"""


def meanings(scene: type[Scene]) -> dict[str, str]:
    """The docstring under each field."""
    found = {}
    for base in reversed([base for base in scene.__mro__ if issubclass(base, Scene)]):
        (definition,) = ast.parse(textwrap.dedent(inspect.getsource(base))).body
        for field, text in pairwise(definition.body):
            if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr):
                found[field.target.id] = " ".join(text.value.value.split())
    return found


def _allowed(field: FieldInfo) -> str:
    kind = get_args(field.annotation)[0] if get_origin(field.annotation) is tuple else field.annotation
    if get_origin(kind) is Literal:
        return ", ".join(f"`{value}`" for value in get_args(kind) if value)
    bounds = {
        name: getattr(rule, name) for rule in field.metadata for name in ("ge", "le") if hasattr(rule, name)
    }
    return f"{bounds['ge']:,} to {bounds['le']:,}" if len(bounds) == 2 else ""


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory:
        return "" if field.default_factory is dict else "random"
    return "" if field.default in ("", (), None) else f"`{json.dumps(field.default, ensure_ascii=False)}`"


def _fields(scene: type[Scene]) -> str:
    meaning = meanings(scene)
    return "| Field | Default | Values | Meaning |\n|---|---|---|---|\n" + "".join(
        f"| `{name}` | {_default(field)} | {_allowed(field)} | {meaning.get(name, '')} |\n"
        for name, field in scene.model_fields.items()
        if not field.exclude
    )


def _section(tab: Tab[Any]) -> str:
    names_by_meaning: dict[str, list[str]] = {}
    for name, text in tab.facts.items():
        names_by_meaning.setdefault(text, []).append(f"`{name}`")
    facts = [f"| {', '.join(names)} | {text} |" for text, names in names_by_meaning.items()]
    return "\n".join([f"## `{tab.name}`\n", _fields(tab.scene), "| Fact | Meaning |\n|---|---|", *facts, ""])


def reference() -> str:
    return "\n".join([_INTRODUCTION, "## A step\n", _fields(Step), *map(_section, TABS)])


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
