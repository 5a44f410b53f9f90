"""The general means of explaining a failure, on slips that no exercise lists."""

import sys
import traceback
import tracemalloc
from textwrap import dedent

import numpy as np
import pytest

from mytorch_lite import Tensor
from mytorch_lite.autograd_engine import ContextManager
from mytorch_lite.checks import (
    Case,
    CheckFailed,
    Exercise,
    Mistake,
    check,
    declare,
    failing_input,
    passes,
)
from mytorch_lite.checks.declaration import DECLARED
from mytorch_lite.checks.inputs import numbers
from mytorch_lite.checks.locating.memory import little_more_memory
from mytorch_lite.checks.locating.trace import Tracer
from mytorch_lite.checks.values import mismatches
from mytorch_lite.course.syllabus import MODEL_ANSWERS
from tests.answers.masters import model_answers, run_cells
from tests.checks.slips import failure, report, slip


@pytest.fixture
def grading(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")


@pytest.fixture
def scale():
    """Declares scale(x, k), which is x * k, and makes an answer to it from its body."""

    def cases(rng):
        return (Case(numbers(rng, n), k) for n in (2, 3, 4) for k in (2, 3, 5, -2, -3))

    def answer(body, *mistakes):
        declare(Exercise("scale", lambda x, k: x * k, cases, mistakes))
        return run_cells("import numpy as np", f"def scale(x, k):\n    {body}").scale

    yield answer
    del DECLARED["scale"]


def test_a_wrong_version_must_predict_the_inputs_that_pass_too(scale):
    always_positive = Mistake("drops the sign", "", like=lambda x, k: x * abs(k))
    assert failure(scale("return x * abs(k)", always_positive)).mistake == "drops the sign"
    sometimes = scale("return x * (2 if k == -2 else k)", always_positive)
    assert failure(sometimes).mistake != "drops the sign"


def test_a_wrong_version_must_predict_every_failure(scale):
    doubles = Mistake("doubles", "", like=lambda x, k: x * 2)
    assert failure(scale("return x * 2", doubles)).mistake == "doubles"
    assert failure(scale("return x * (2 if len(x) == 2 else 7)", doubles)).mistake is None


def test_a_symptom_is_told_as_seen_and_must_show_in_every_failure(scale):
    zeros = Mistake("all zeros", "", when=lambda f: not f.yours.any())
    text = str(failure(scale("return x * 0", zeros)))
    assert "Seen: all zeros" in text
    assert "Likely mistake" not in text
    assert failure(scale("return x * (len(x) - 2)", zeros)).mistake is None


def test_it_says_when_it_fails(scale):
    text = report(scale("return x * abs(k)"))
    assert "it fails exactly when `k` is negative." in text


def test_a_wrong_value_is_followed_back_to_the_lines_that_made_it(scale, grading):
    body = """same = x * 1
    odd = np.sin(k)
    other = np.cos(x)
    print(other)
    return same * odd"""
    text = report(scale(body))
    assert "wrong or missing in lines 2, 3 and 6 of `scale`" in text
    assert "holds `x`" not in text  # which would vouch for line 2


def test_an_error_is_followed_back_to_the_line_that_set_its_variable(scale, grading):
    text = report(scale("row = np.ones(5)\n    y = x * k\n    return y + row"))
    assert "The cause may also be in line 2 of `scale`" in text


def test_wrong_offsets_are_shown():
    rows = "[sequences[order[k]][t] for t, size in enumerate(sizes) for k in range(size)]"
    joined = """cat(list(sequences))
    starts = np.cumsum(np.array(lengths)[order]) - np.array(lengths)[order]
    rows = [rows[starts[k] + t] for t, size in enumerate(sizes) for k in range(size)]"""
    text = report(slip("pack_sequence", rows, joined))
    assert "as if the batch had come sorted" in text
    assert "`starts` is [0, 2]" in text


@pytest.mark.parametrize(
    ("body", "saying"),
    [
        ("return x * k / 2", "Yours is 0.5 times torch's."),
        ("return x * k + 1", "Yours is torch's plus 1."),
        ("return x.copy()", "Yours is torch's divided by `k`."),
        ("return (x * k)[::-1]", "in reverse order"),
        ("return (x * k)[:-1]", "Yours is torch's without the last entry."),
        ("return np.r_[7, 7, x * k]", "Yours would be right without its first entries."),
        ("return (x * k)[None]", "only the shape is wrong"),
        ("return x * k * np.nan", "nan or inf"),
    ],
)
def test_it_says_a_plain_relation(scale, grading, body, saying):
    assert saying in report(scale(body))


def test_it_claims_no_relation_where_there_is_none(scale, grading):
    assert "Yours" not in report(scale("return np.sin(x) * k"))


def test_one_small_change_gives_the_line_and_never_the_edit(scale):
    answer = scale("y = x + k\n    z = y.copy()\n    return z")
    code = answer.__code__
    text = report(answer)
    assert "after one small change to line 2 of `scale`: y = x + k" in text
    assert "x * k" not in text
    assert answer.__code__ is code
    assert all(name.isidentifier() for name in answer.__globals__)


def test_no_line_is_offered_for_an_edit_that_mends_only_most_inputs(scale):
    text = report(scale("y = x + k\n    y[0] += np.sin(k == 5)\n    return y"))
    assert "small change" not in text


@pytest.mark.parametrize(
    "body",
    [
        "return x * k ** 2 - 1",
        "return (x * k)[None][[0, ...]]",
        "rows = [[]] * 2\n    rows[0].append(1)\n    return x * k + len(rows[1])",
        "rows = dict.fromkeys('ab', [])\n    rows['a'] += [1]\n    return x * k + len(rows['b'])",
    ],
)
def test_brackets_and_shared_objects_are_small_slips(scale, body):
    assert "one small change" in report(scale(body))


def test_one_object_in_two_places_is_told_as_that(scale, grading):
    text = report(scale("rows = dict.fromkeys('ab', [])\n    a = b = x * 0\n    a + b + rows"))
    assert "a dict that holds one and the same object 2 times" in text
    assert "(the same object as `a`)" in text


@pytest.mark.parametrize(("wrong_if", "told"), [("0 in x", True), ("x[0] == 77", False)])
def test_a_rule_about_entries_must_survive_other_numbers(grading, wrong_if, told):
    inputs = [[1.0, 2.0], [2.0, 3.0], [99.0, 3.0], [77.0, 0.0]]
    declare(Exercise("same", lambda x: x, lambda rng: (Case(np.array(x)) for x in inputs)))
    text = report(run_cells(f"def same(x):\n    return x + ({wrong_if})").same)
    del DECLARED["same"]
    assert ("exactly when `x` has an entry that is 0" in text) == told


def test_a_node_made_of_the_wrong_things_can_be_shown():
    text = report(slip("record", "Node(function, ctx,", "Node(ctx, function,"))
    assert "one small change to line 4" in text


def test_a_failure_is_reported_even_if_its_explanation_breaks(scale, monkeypatch):
    monkeypatch.setattr("mytorch_lite.checks.explaining.explanation.labels_for", None)
    assert "differs from torch's" in report(scale("return x"))


def test_an_update_in_place_leads_to_a_new_tensor(grading):
    wrong = slip("chunk", "n = input.shape[dim]", "input += 0")
    assert failure(wrong).mistake == "a Tensor is updated in place"


def test_grading_tries_no_edits(scale, grading):
    assert "small change" not in report(scale("return x + k"))


def test_edits_that_loop_for_ever_or_double_a_list_are_stopped(scale):
    body = """todo, done = [1, 2], [0]
    while todo:
        done += [todo.pop()]
        done += todo
    return np.sin(x)"""
    assert "small change" not in report(scale(body))


def test_an_endless_loop_is_shown_by_its_while(scale, grading):
    text = report(scale("while k:\n        for entry in x:\n            pass"))
    assert "the loop of line 2, in your `scale`: while k:" in text


def test_an_error_shows_the_variables_of_its_line(scale, grading):
    text = report(scale("row = np.ones(5)\n    return x * k + row"))
    assert "`x` is an ndarray of shape (2,)" in text
    assert "`row` is an ndarray of shape (5,)" in text


def test_rows_out_of_sorted_order_are_not_taken_for_another_layout():
    wrong = slip("pack_sequence", "sequences[order[k]]", "sequences[k]")
    text = report(wrong)
    assert "passes exactly when the lengths in `sequences` come largest first" in text
    assert "one small change" in text
    assert "sequence by sequence" not in text


def test_moved_entries_are_labelled_as_in_the_pictures(grading):
    text = report(slip("pack_sequence", "[order[k]][t]", "[order[k]][0]"))
    assert "[a0 b0 a0*] [a0 b0 a1*]" in text
    assert "Here it first goes wrong at time step 1." in text


def test_the_line_that_leaves_the_graph_is_shown(grading):
    text = report(slip("pack_sequence", "stack(rows)", "Tensor(stack(rows).data)"))
    assert "A Tensor with no history is made in line 7 of `pack_sequence`" in text


def test_tensors_that_a_backward_makes_in_a_comprehension_are_not_blamed(grading):
    lesson = MODEL_ANSWERS["cat"].lesson
    body = "return Cat.apply(dim, Tensor(tensors[0].data), *tensors[1:])"
    source = f"def cat(tensors, dim=0):\n    {body}"
    text = report(model_answers(lesson, cat=source).cat)
    assert "A Tensor with no history is made in line 2 of `cat`" in text
    assert "`Cat.backward`" not in text


def test_counting_those_that_have_ended_is_not_called_a_skipped_step():
    text = report(slip("batch_sizes_from_lengths", "n > t", "n <= t"))
    assert "skips step 0" not in text
    assert "one small change to line 2" in text


def test_wrong_rounding_is_not_called_a_count_for_a_size():
    text = report(slip("chunk", "-(-n // chunks)", "n // chunks + n % chunks"))
    assert "count for a size" not in text
    assert "the size is too large" in text
    assert "inputs tried" not in text  # a rule adds nothing to a mistake that predicts every input
    assert "`n` is right" not in text  # the line that sets `n` is sound


def test_a_missing_enumerate_is_not_called_the_frameworks_answer():
    text = report(slip("record", "enumerate(outputs)", "outputs"))
    assert "unpacks or loops over a Tensor" in text
    assert "`outputs` is the tuple" in text
    assert "framework" not in text


def test_state_that_outlives_the_call_is_named_and_left_as_it_was():
    start = "def run_backward(root, gradient):\n"
    wrong = slip("run_backward", f"{start}    waiting = {{}}\n", f"waiting = {{0: 0}}\n{start}")
    found = failure(wrong)
    assert found.mistake == "state outlives the call"
    assert "`waiting`" in str(found)
    assert wrong.__globals__["waiting"][0] == 0


def test_a_root_that_is_listed_twice_is_told_as_that(grading):
    text = report(slip("topological_order", "[root]", "[root, root]"))
    assert "it returned [a, a]" in text


def test_one_piece_too_many_is_counted():
    text = report(slip("Cat", "[:-1]", ""))
    assert "it returned 1 too many" in text
    assert "spread" not in text
    assert "line 9" in text


def test_a_variable_of_forward_leads_to_ctx():
    text = report(slip("Pow", "slope = ctx.n", "slope = exponent"))
    assert "Only `ctx` goes from one to the other" in text
    assert "spelling" not in text


def test_an_operator_on_a_tensor_leads_to_data():
    found = failure(slip("Pow", "np.asarray(a.data)", "np.exp(-a)"))
    assert "uses `-` on a Tensor" in found.headline
    assert "`.data`" in str(found)
    assert "record" not in str(found)


@pytest.mark.parametrize("call", ["np.exp(a)", "np.power(a, 2)"])
def test_numpy_on_a_tensor_leads_to_data_too(call, grading):
    text = report(slip("Pow", "np.asarray(a.data)", call))
    assert "`.data`" in text
    assert "the framework's answer" not in text


def test_the_failing_input_reproduces_the_report_and_is_fresh_each_time(grading):
    wrong = slip("Pow", "grad.data * slope", "grad.data + slope")
    text = report(wrong)
    args, grad = failing_input(wrong)
    ctx = ContextManager()
    wrong.forward(ctx, *args)
    assert f"{wrong.backward(ctx, grad)[0].data.flat[0]:.4g}*" in text
    args[0].data[...] = 99
    assert 99 not in failing_input(wrong).args[0].data


def test_the_failing_input_of_a_driven_answer_is_what_that_answer_takes(grading):
    wrong = slip("run_backward", "send(t, g)\n", "send(t, gradient)\n")
    failure(wrong)
    (root, gradient), grad = failing_input(wrong)
    assert isinstance(root, Tensor) and root.grad_fn is not None
    assert isinstance(gradient, np.ndarray) and grad is None


def test_a_root_that_is_a_second_output_is_named_as_the_condition():
    to_first = "waiting[root.grad_fn] = {0: gradient}\n    root.grad_fn or send(root, gradient)"
    wrong = slip("run_backward", "send(root, gradient)", to_first)
    assert "fails exactly when the root is its Node's second output" in str(failure(wrong))


def test_passes_gives_the_verdict_in_silence(scale, capsys):
    assert passes(scale("return x * k")) is True
    assert [passes(thing, "scale") for thing in (lambda x, k: x, 3)] == [False, False]
    assert passes(len) is None
    assert capsys.readouterr().out == ""


def test_no_edit_that_is_tried_uses_up_the_memory():
    source = """
        def lengths_from_batch_sizes(batch_sizes):
            sizes, found = [*batch_sizes, 0], []
            for t in range(len(sizes) - 1, 0, -1):
                if sizes[t] < sizes[t - 1]:
                    found.append(t)
            return np.array(found)
    """
    answers = model_answers("07_packed_sequences", lengths_from_batch_sizes=dedent(source))
    tracemalloc.start()
    try:
        with pytest.raises(CheckFailed):
            check(answers.lengths_from_batch_sizes)
        assert tracemalloc.get_traced_memory()[1] < 50e6
    finally:
        tracemalloc.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has this limit")
def test_an_edit_gets_little_more_memory():
    with pytest.raises(MemoryError), little_more_memory():
        np.empty(10**8)
    assert np.empty(10**8).size == 10**8


def test_a_warning_gives_the_line_on_which_a_nan_is_born(scale, grading):
    text = report(scale("y = x - x\n    y = y / y\n    return y * k"))
    assert "RuntimeWarning in scale, line 3: invalid value" in text


def test_a_value_that_nothing_uses_is_named(scale, grading):
    text = report(scale("rest = x * k % 1\n    return x * k // 1"))
    assert "Nothing uses `rest`, from line 2" in text


@pytest.mark.parametrize(
    ("body", "line"),
    [
        ("d = {'k': k, 'other': 7.3}\n    y = x * d['other']\n    return y", 3),
        (
            "minus = False\n    for n in (k, 1):\n        minus = n < 0\n"
            "    return -x * abs(k) if minus else x * abs(k)",
            4,
        ),
    ],
)
def test_a_wrong_key_and_a_forgotten_tally_are_small_slips(scale, body, line):
    assert f" {line} " in report(scale(body)).partition("one small change to")[2][:16]


def test_a_rule_does_not_repeat_itself_in_other_words(grading):
    source = "def cu_seqlens_from_lengths(lengths):\n    return np.cumsum([0] + lengths)"
    answers = model_answers("12_offsets", cu_seqlens_from_lengths=source)
    assert "exactly when `lengths` is an ndarray." in report(answers.cu_seqlens_from_lengths)


@pytest.mark.filterwarnings("error")
def test_huge_numbers_are_compared_without_a_warning():
    assert mismatches(np.array([1e308, 1e308]), np.array([-1e308, 1e308])).tolist() == [True, False]


@pytest.mark.parametrize(
    ("body", "saying"),
    [
        (
            "y = x * k\n    z = y\n    z[:1] *= 7.1\n    return y.copy()",
            "z = y z[:1] *= 7.1 return y.copy() line 4 also changes `y`, the same object as `z`",
        ),
        (
            "y = np.sin(x)\n    if k > 9:\n        y = x * k\n    return y + 1",
            "in lines 2, 3 and 5",
        ),
        (
            "y = x * 0\n    for i in range(len(x)):\n        if i == 1:\n            continue\n"
            "        y[i] = x[i] * k\n    return y.copy()",
            "in lines 2, 3, 4, 5, 6 and 7",
        ),
        (
            "y = np.sin(x)\n    for i in range(0):\n        y = x * k\n    return y + 1",
            "in lines 2, 3 and 5",
        ),
        (
            "def inner(y):\n        return np.sin(y)\n    y = x + k\n    return inner(y) + 1",
            "in lines 3, 4 and 5",
        ),
        ("f = lambda y: np.sin(y)\n    return f(x) * k", "in lines 2 and 3"),
        (
            "y = np.sin(x)\n    return twice(y)\ndef twice(z):\n    return z * 2",
            "in lines 2 and 3 of `scale` and line 5 of `twice`",
        ),
        (
            "p = np.sin(x)\n    q = np.cos(x)\n    a, b = (2 * v for v in (p, q))\n    return b",
            "in lines 3, 4 and 5",
        ),
        (
            "p = np.sin(x)\n    q = np.cos(x)\n    both = p, q\n    a, b = both\n    return a",
            "in lines 2, 4, 5 and 6",
        ),
        (
            "y, i = x * 1, 0\n    while i < 2:\n        y = y * k\n        i += 1\n    return y",
            "in lines 2, 3, 4, 5 and 6",
        ),
        (
            "once = iter(x)\n    y = 0 * np.array(list(once))\n    for v in once:\n"
            "        y = x * k\n    return y",
            "the loop of line 4 never runs: `once` can be read only once",
        ),
    ],
)
def test_a_value_is_followed_through_aliases_branches_and_calls(scale, grading, body, saying):
    assert saying in report(scale(body))


def test_a_list_of_lines_is_whole_or_left_out(scale, grading):
    body = "y = np.sin(x)\n" + "    y = np.cos(y)\n" * 10 + "    return y + 1"
    assert "or missing in" not in report(scale(body))


def test_a_hint_needs_its_sign_in_the_code(scale, grading):
    hints = {r"np\.sin": "Not a sine.", r"np\.": "Not NumPy."}
    wrong = Mistake("wrong", "Multiply.", when=lambda f: True, hints=hints)
    assert "Multiply. Not a sine. Something" in report(scale("return np.sin(x)", wrong))
    assert "Not" not in report(scale('"np.sin"\n    return x  # np.sin', wrong))


def test_a_failing_check_traces_its_example_once(scale, grading, monkeypatch):
    runs, run = [], Tracer.run
    monkeypatch.setattr(Tracer, "run", lambda *args: runs.append(args) or run(*args))
    monkeypatch.delenv("NBGRADER_EXECUTION")
    monkeypatch.setattr("mytorch_lite.checks.verdict.get_ipython", lambda: True)
    *_, (frame, _line) = traceback.walk_tb(failure(scale("y = x + k\n    return y")).__traceback__)
    assert len(runs) == 1
    assert frame.f_code.co_name == "scale" and "y" in frame.f_locals


def test_no_relation_is_told_beside_an_exact_mistake(scale, grading):
    halves = Mistake("halves", "", like=lambda x, k: x * k / 2)
    assert "Yours is" not in report(scale("return x * k / 2", halves))
