import ast
import re
from random import Random

import pytest

from mytorch_lite.grading.reports import matches
from mytorch_lite.grading.reports.fingerprints import Kind, fingerprints
from mytorch_lite.grading.reports.matches import Answer, find_matches
from tests.reports.solutions import GIVEN, HONEST, MODEL

FIVE = dict(list(HONEST.items())[:4])  # with the one that a test adds
ODD_COMMENT = "# this took me all Sunday and the minus still feels like pure magic honestly\n"
ODD_MISTAKE = """def invert_permutation(permutation):
    flipped = [len(permutation) - 1 - abs(v) // 2 * 2 for v in permutation]
    flipped.sort(key=lambda v: v % 2 == 1)
    return np.array(flipped)
"""


def found(works):
    return {(m.student, m.other): set(m.shared) for m in find_matches(works, MODEL, GIVEN)}


def disguised(work):
    """Its code alone, with other names, no comments, another layout and an idle line."""
    copy = {}
    for name, answer in work.items():
        if answer.is_code:
            tree = ast.parse(answer.text)
            names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
            own = {node.id for node in names if isinstance(node.ctx, ast.Store)}
            for node in names:
                node.id = f"my_{node.id[::-1]}" if node.id in own else node.id
            tree.body[-1].body.insert(1, ast.parse("print('here', 1 + 1)").body[0])
            copy[name] = answer._replace(text=ast.unparse(tree))
    return copy


def with_answer(student, name, *answer):
    return {student: HONEST[student] | {name: Answer(*answer)}}


def test_honest_work_raises_no_alarm_in_a_class_of_any_size():
    assert len(HONEST) == 22
    assert found(HONEST) == {}
    rng = Random(0)
    for size in (0, 1, 2, 3, 5, 5, 5, 10):
        assert found(dict(rng.sample(sorted(HONEST.items()), size))) == {}


def test_untouched_notebooks_and_quoted_hints_do_not_match():
    everything = {str(n): cell for n, cell in enumerate(GIVEN)}
    hints = (
        "# " + " ".join(" ".join(cell.text.split()) for cell in GIVEN if not cell.is_code)[:3000]
    )
    quoting = {"pack_sequence": Answer(hints, True)}
    assert found(FIVE | {"a": everything, "b": everything, "c": quoting, "d": quoting}) == {}


@pytest.mark.parametrize("others", [FIVE, HONEST])
def test_a_disguised_copy_is_paired_with_its_source(others):
    [(pair, kinds)] = found(others | {"copy": disguised(HONEST["s02"])}).items()
    assert pair == ("s02", "copy") and Kind.CODE in kinds


def test_copies_of_the_model_are_not_paired_with_each_other():
    works = {"code": disguised(MODEL), "essay": {"why_sort": MODEL["why_sort"]}, "all": MODEL}
    assert found(FIVE | works) == {
        ("code", None): {Kind.CODE},
        ("essay", None): {Kind.WORDING},
        ("all", None): {Kind.CODE, Kind.COMMENTS, Kind.WORDING},
    }


def test_a_reworded_model_essay_is_found_without_its_rubric():
    essay = MODEL["why_sort"].text.partition("**Rubric")[0]
    essay = re.sub(r"((?:\S+\s+){9})\S+", r"\1thing", essay)
    assert found({"ada": {"why_sort": Answer(essay, False)}}) == {("ada", None): {Kind.WORDING}}


@pytest.mark.parametrize("others", [FIVE, HONEST])
def test_the_same_odd_comment_or_essay_makes_a_pair(others):
    works = dict(others)
    for student in ("s00", "s02"):
        code = ODD_COMMENT + HONEST[student]["pack_sequence"].text
        works |= with_answer(student, "pack_sequence", code, True)
    works |= with_answer("s06", "why_sort", *HONEST["s01"]["why_sort"])
    assert found(works) == {("s00", "s02"): {Kind.COMMENTS}, ("s01", "s06"): {Kind.WORDING}}


def test_the_same_short_headings_make_no_pair():
    steps = ["compute lengths", "sort descending", "flatten everything", "gather timesteps"]
    code = "".join(f"# Step {n}: {step}\nx = {n}\n" for n, step in enumerate(steps))
    works = HONEST | with_answer("s00", "pack_sequence", code, True)
    assert found(works | with_answer("s02", "pack_sequence", code, True)) == {}


@pytest.mark.parametrize("is_odd", [True, False])
def test_a_short_answer_makes_a_pair_only_as_an_odd_mistake(is_odd):
    works = HONEST | with_answer("s00", "invert_permutation", ODD_MISTAKE, True, is_odd)
    renamed = ODD_MISTAKE.replace("flipped", "out")
    works |= with_answer("s02", "invert_permutation", renamed, True, is_odd)
    assert found(works).get(("s00", "s02")) == ({Kind.MISTAKE} if is_odd else None)


def test_everyone_in_a_group_is_named_without_a_row_for_each_pair():
    group = {f"copy{n}": disguised(HONEST["s10"]) for n in range(12)}
    pairs = found(HONEST | group)
    assert {name for pair in pairs for name in pair} == {"s10", *group}
    assert len(pairs) <= 3 * len(group)


def test_the_comparisons_grow_with_the_class_and_not_with_its_pairs(monkeypatch):
    compared, compare = [], matches._shared
    monkeypatch.setattr(matches, "_shared", lambda *pair: compared.append(1) or compare(*pair))
    rng, vocabulary = Random(0), [a + b for a in "bcdfghk" for b in ("ip", "ox", "um")]
    common = "Everyone begins with the very same long opening sentence about nothing much. "
    essays = [common + " ".join(rng.choices(vocabulary, k=40)) for _ in range(300)]
    works = {str(n): {"why_sort": Answer(essay, False)} for n, essay in enumerate(essays)}
    assert found(works | {"copy": works["7"]}) == {("7", "copy"): {Kind.WORDING}}
    assert len(compared) < 2 * len(works)


@pytest.mark.parametrize(
    "source", ["", "x = (", '"""open', "  a\n b\nc", "%timeit f()\n!ls $x?", "\0\f\r'é", "()"]
)
def test_code_that_cannot_be_read_is_no_error(source):
    runs = fingerprints(f"y = np.sum(x)\n{source}", is_code=True)[Kind.CODE]
    assert [run.text for run in runs[:1]] == ["_ = _ sum _"]
