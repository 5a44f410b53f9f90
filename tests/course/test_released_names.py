"""What the manual or a lesson of an earlier release showed can still be imported and called.

released/0.1.0_names.txt has those names, for commits 38c9725 and 5cd17d5, with the signatures that
they had. A default of `...` stands for one that may change. To remove a line, first give its
upgrade step in CHANGELOG.md.
"""

import inspect
import re
from functools import reduce
from inspect import Parameter
from pathlib import Path

import pytest

from mytorch_lite.cli import main, program

RELEASED = Path(__file__).parent / "released"


def lines_of(pattern):
    return [line for path in RELEASED.glob(pattern) for line in path.read_text().splitlines()]


def signature_from(text):
    return inspect.signature(eval(f"lambda {text[1:-1]}: None"))


def broken_calls(old, new):
    """Why some call that fits the signature `old` would fail with `new`, or mean another thing."""
    now = list(new.parameters.values())
    for place, was in enumerate(old.parameters.values()):
        if was.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD):
            if was.kind not in [parameter.kind for parameter in now]:
                yield f"{was} is gone"
            continue
        at_place = now[place] if place < len(now) else None
        kept = at_place if was.kind == Parameter.POSITIONAL_ONLY else new.parameters.get(was.name)
        if kept is None or kept.kind not in (was.kind, Parameter.POSITIONAL_OR_KEYWORD):
            yield f"{was.name} cannot be passed as before"
        elif was.kind != Parameter.KEYWORD_ONLY and kept is not at_place:
            yield f"{was.name} has moved"
        elif was.default not in (Parameter.empty, ...) and kept.default != was.default:
            yield f"{was.name} has another default"
    required = [p for p in old.parameters.values() if p.default is Parameter.empty]
    by_place = [p for p in required if p.kind <= Parameter.POSITIONAL_OR_KEYWORD]
    try:
        new.bind(*by_place, **{p.name: p for p in required if p.kind == Parameter.KEYWORD_ONLY})
    except TypeError as error:
        yield str(error)


def member(owner, name):
    """A class has only the annotation of an attribute that its instances get."""
    if isinstance(owner, type) and name in inspect.get_annotations(owner):
        return getattr(owner, name, None)
    return getattr(owner, name)


def faults_of(line):
    module, path, signature = re.fullmatch(r"([\w.]+):([\w.]+)(.*)", line).groups()
    try:
        names = path.split(".")
        found = reduce(member, names, __import__(module, fromlist=names[:1]))
    except (ImportError, AttributeError) as error:
        return [str(error)]
    if not signature:
        return []
    return list(broken_calls(signature_from(signature), inspect.signature(found)))


def test_every_released_name_takes_the_calls_that_it_took():
    lines = lines_of("*_names.txt")
    assert lines
    assert {line: faults for line in lines if (faults := faults_of(line))} == {}


@pytest.mark.parametrize(
    ("new", "breaks"),
    [
        ("(a, b=1, c=2, *, d=3)", False),
        ("(a, c=1)", True),
        ("(a, c=2, b=1)", True),
        ("(a, *, b=1)", True),
        ("(a, b=2)", True),
        ("(a, b=1, *, c)", True),
    ],
)
def test_only_new_optional_arguments_pass_for_no_break(new, breaks):
    assert any(broken_calls(signature_from("(a, b=1)"), signature_from(new))) == breaks


@pytest.mark.parametrize("line", lines_of("*_commands.txt"))
def test_every_released_command_line_is_understood(line, monkeypatch):
    command = program.commands[line.split()[0]]
    monkeypatch.setattr(command, "callback", lambda **arguments: 42)
    assert main(line.split()) == 42
