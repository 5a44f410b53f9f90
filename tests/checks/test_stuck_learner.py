"""Slips on which a report is easily misleading, or true and of no help."""

import pytest

from mytorch_lite.checks import passes
from mytorch_lite.checks.exercises import all_exercises
from tests.answers.masters import answer_sources, run_cells
from tests.checks.slips import changed, failure, report, slip, written


def op(name, forward, backward):
    return written(
        name,
        f"""class {name}(Function):
    @staticmethod
    def forward(ctx, a):
        {forward}
        return Tensor(out)
    @staticmethod
    def backward(ctx, grad):
        return Tensor({backward})""",
    )


@pytest.fixture
def no_search(monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")


def test_indices_that_are_left_out_disagree_with_data(no_search):
    source = """def pack_sequence(sequences, enforce_sorted=False):
    require_packable(sequences, enforce_sorted)
    lengths = [len(s) for s in sequences]
    order, sizes = np.argsort(lengths)[::-1], batch_sizes_from_lengths(lengths)
    rows = [sequences[order[k]][t] for t, size in enumerate(sizes) for k in range(size)]
    return PackedSequence(stack(rows), sizes)"""
    found = failure(written("pack_sequence", source))
    assert found.mistake == "data and sorted_indices disagree"
    assert "sorted_indices" in found.headline


def test_rows_in_a_list_are_not_joined(no_search):
    found = failure(slip("pack_sequence", "stack(rows)", "rows"))
    assert found.mistake == "the rows are not joined"


@pytest.mark.parametrize("key", ["len(w)", "-len(w)"])
def test_words_sorted_without_their_stresses_have_changed_order(key, no_search):
    source = f"""def collate(examples):
    words = sorted((word for word, _ in examples), key=lambda w: {key})
    return pack_sequence([Tensor(encode(w)) for w in words]), Tensor([s for _, s in examples])"""
    assert failure(written("collate", source)).mistake == "the words are in another order"


@pytest.mark.parametrize("backward", ["np.maximum(ctx.a, 0)", "np.where(ctx.a > 0, 1, 0)"])
def test_a_backward_that_never_uses_grad_is_told_that_first(backward, no_search):
    found = failure(op("ReLU", "ctx.a, out = a.data, np.maximum(a.data, 0)", backward))
    assert "never uses `grad`" in found.headline
    assert "grad[" not in str(found)


def test_a_suggested_line_keeps_the_other_part_passing():
    wrong = op("Log", "out = np.log(a.data)\n        ctx.out = out", "grad.data / ctx.out")
    assert "line 4" not in report(wrong, "backward")


def test_a_rule_covers_the_inputs_that_pass(no_search):
    text = report(slip("Pow", "ctx.a ** (ctx.n - 1)", "ctx.a"), "backward")
    assert "passes whenever `exponent` is 0 or 2" in text


def test_a_result_that_has_left_the_graph_is_named(no_search):
    source = answer_sources("09_recurrent")["run_packed"].replace("run_packed(", "right(", 1)
    source += """
def run_packed(step, packed, hidden):
    states, last = right(step, packed, hidden)
    return states, Tensor(last.data)"""
    assert "`result[1]` has left the graph" in failure(written("run_packed", source)).headline


@pytest.mark.parametrize(
    ("name", "right", "wrong", "step"),
    [
        ("transformer_block", "GELU.apply(", "(lambda x: x.relu())(", "is the result of GELU."),
        ("GELU", "(1 - tanh * tanh)", "(1 - np.sin(tanh))", "is the slope of tanh at u."),
        ("GELU", "3 * 0.044715 * x * x", "3 * 0.044715 * x", "is the slope of u in x."),
        ("gru_step", "(x_z + u_z)", "(x_z * u_z)", "is `x_z + u_z`."),
        ("GRUStep", "u_n * r * (1 - r)", "u_n * (1 - r * r)", "gradient of `x_r + u_r`."),
    ],
)
def test_the_first_wrong_step_is_named(name, right, wrong, step, no_search):
    assert step in report(changed(name, right, wrong)).partition("The first wrong step")[2][:80]


def test_a_variable_that_holds_another_right_value_is_told(no_search):
    saved = "ctx.save_for_backward(Tensor((1 - z) * n + z * h), weight_hh)"
    text = report(changed("GRUStep", "ctx.save_for_backward(hidden, weight_hh)", saved))
    assert "`h` holds the result" in text


def test_a_last_chunk_that_is_dropped_is_named(no_search):
    pairs = "split(targets, chunk_size), strict=True))"
    whole = "[: max(1, len(outputs) // chunk_size)]"
    source = answer_sources("06_splitting_batches")["chunked_backward"]
    source = source.replace(pairs, pairs + whole)
    source = source.replace("piece.grad for", "piece if piece.grad is None else piece.grad for")
    assert "never gets row 4" in failure(written("chunked_backward", source)).headline


def test_the_example_has_no_ties_even_if_only_ties_give_wrong_numbers(no_search):
    wrong = changed("unpack_sequence", "packed.unsorted_indices", "packed.sorted_indices")
    assert "packed.batch_sizes, shape (3,), int64: [3 2 1]" in report(wrong)


def test_a_global_from_another_cell_is_named(no_search):
    wrong = slip("chunk", "-(-n // chunks)", "-(-n // count)")
    wrong.__globals__["count"] = 2
    assert "Line 3 of `chunk` reads the global `count`" in report(wrong)


def test_a_constant_of_the_answers_own_cell_is_no_stray_global(no_search):
    source = "three = 3\ndef cube_gradient(x, grad):\n    return three * x * grad"
    assert "global" not in report(run_cells(source).cube_gradient)


def test_lists_of_lists_are_shown_whole(no_search):
    wrong = written("fill_batches", "def fill_batches(lengths, budget):\n    return [[], [0]]")
    assert "the result is [[], [0]], but must be [[0]]" in failure(wrong).headline


def test_a_slice_must_take_numpy_integers():
    refusal = "assert not isinstance(index, np.integer)\n        ctx.shape, ctx.index"
    assert not passes(changed("Slice", "ctx.shape, ctx.index =", f"{refusal} ="))


def test_an_answer_under_a_decorator_without_wraps_passes(capsys):
    run_cells(
        "from mytorch_lite.checks import check",
        "def logged(f):\n    def wrapper(*args):\n        return f(*args)\n    return wrapper",
        "@logged\ndef cube_gradient(x, grad):\n    return 3 * x**2 * grad",
        "check(cube_gradient)",
    )
    assert capsys.readouterr().out.startswith("Passed. cube_gradient")


def test_a_node_that_misses_a_gradient_is_named(no_search):
    wrong = changed("run_backward", "arrived.pop(node, {})", "dict([*arrived[node].items()][:1])")
    assert "did not get the gradient sent to" in report(wrong)


def test_the_rows_that_step_got_are_told(no_search):
    source = """def run_packed(step, packed, hidden):
    states = [hidden]
    for t, b in enumerate(packed.batch_sizes.tolist()):
        states.append(step(packed.data[t * b : (t + 1) * b], states[-1][:b]))
    lengths = lengths_from_batch_sizes(packed.batch_sizes)
    last = stack([states[n][k] for k, n in enumerate(lengths)])
    return packed._replace(data=cat(states[1:])), last"""
    assert "got the rows [2] of `packed.data` at step 2, not [4]" in report(
        written("run_packed", source)
    )


def test_what_became_of_a_misplaced_node_is_told(no_search):
    source = """def topological_order(root):
    depth, queue = {root: 0}, [root]
    for node in queue:
        for parent in node.parents:
            queue += [] if parent in depth else [parent]
            depth[parent] = max(depth.get(parent, 0), depth[node] + 1)
    return sorted(queue, key=depth.get)"""
    text = report(written("topological_order", source))
    assert "`depth[b]` becomes 1, 3 in line 6 `depth[a]` becomes 2 in line 6" in text
    assert "all the Nodes behind it must move too" in text


MATMUL = """class MatMul(Function):
    @staticmethod
    def forward(ctx, a, b):
        ctx.save_for_backward(a, b)
        return Tensor(a.data @ b.data)
    @staticmethod
    def backward(ctx, grad):
        a, b = ctx.saved_tensors
        x, y, g = a.data, b.data, grad.data
        if b.ndim == 1:
            y, g = y[:, None], g[..., None]
        if a.ndim == 1:
            x, g = x[None], g[..., None, :]
        dx, dy = unbroadcast(g @ y.mT, x.shape), unbroadcast(x.mT @ g, y.shape)
        return Tensor(dx.reshape(a.shape)), Tensor(dy.reshape(b.shape))"""


def test_a_gradient_is_called_right_only_if_it_is_right_on_every_input(no_search):
    assert "right" not in report(written("MatMul", MATMUL.replace(".mT", ".T")))
    doubled = MATMUL.replace("Tensor(dy", "Tensor(2 * dy")
    assert "The gradient of `a` is right." in report(written("MatMul", doubled))


def test_an_error_is_not_laid_at_an_earlier_answer_that_passes(no_search):
    text = report(slip("pack_sequence", "sizes, order)", "sizes, invert_permutation(order * 0))"))
    assert "in your `pack_sequence`" in text
    assert "in your `invert_permutation`" not in text


def test_an_argument_that_is_only_validated_is_unused(no_search):
    source = """def pack_padded_sequence(input, lengths, batch_first=False, enforce_sorted=False):
    require_padded(input, lengths, batch_first, enforce_sorted)
    return pack_sequence([input[:n, b] for b, n in enumerate(np.asarray(lengths))])"""
    assert "never uses `batch_first`." in report(written("pack_padded_sequence", source))


def test_huge_numbers_are_not_shown_if_plain_ones_fail_too(no_search):
    source = answer_sources("13_attention")["VarlenAttention"].replace(
        "class Varlen", "class Right"
    )
    source += """
class VarlenAttention(RightAttention):
    @staticmethod
    def forward(ctx, query, *others):
        return Tensor(RightAttention.forward(ctx, query, *others).data[:, ::-1])"""
    found = failure(written("VarlenAttention", source), "forward")
    assert found.mistake == "fails only with several heads"
    assert "30" not in str(found).partition("query, shape")[2].partition("value,")[0]


def test_a_line_of_forward_is_named_only_if_a_change_there_mends_backward():
    saved = "out = np.exp(a.data)\n        ctx.out = out"
    assert "`forward`" not in report(op("Exp", saved, "grad.data + ctx.out"), "backward")
    text = report(op("Exp", f"{saved} * a.data\n        ctx.a = a.data", "grad.data * ctx.out"))
    assert "line 5" in text


def test_the_one_wrong_part_of_a_span_is_named(no_search):
    source = answer_sources("10_gates_and_spans")["endpoint_spans"].replace(
        "endpoint_spans(", "right("
    )
    source += """
def endpoint_spans(*args, **kwargs):
    result = right(*args, **kwargs)
    return result * np.repeat([1, 2, 1, 1], result.shape[-1] // 4)"""
    assert "It must be the forward state at end." in report(written("endpoint_spans", source))


def test_a_flag_that_equals_the_wrong_value_by_chance_is_not_followed(no_search):
    assert "or missing in" not in report(changed("record", "grad = True", "grad = False"))


def test_a_shape_is_not_blamed_if_another_trait_fits_as_well(no_search):
    source = answer_sources(all_exercises()["microbatch_backward"].lesson)["microbatch_backward"]
    source = source.replace("microbatch_backward(", "right(", 1)
    source += """
def microbatch_backward(loss_fn, batch, parts):
    return right(loss_fn, {name: x.detach() for name, x in batch.items()}, parts)"""
    text = report(written("microbatch_backward", source))
    assert "exactly when a tensor in `batch` requires grad." in text


def test_a_shape_that_the_failures_share_by_accident_is_not_blamed(no_search):
    source = """def batched_index_select(target, indices):
    require_tensor("target", target, ("B", "T", "D"))
    require_shape("indices", indices, (len(target), *np.shape(indices)[1:]))
    require_indices("indices", indices, target.shape[1])
    picks = np.asarray(indices).reshape(len(target), -1)
    rows = picks + np.arange(len(target))[:, None] * picks.shape[1]
    table = Reshape.apply(target, (-1, target.shape[2]))
    return Slice.apply(table, rows.reshape(np.shape(indices)))"""
    text = report(written("batched_index_select", source))
    assert "differs from torch's" in text
    assert "one column" not in text


def test_a_tie_among_the_shorter_lengths_is_named(no_search):
    source = """def batch_sizes_from_lengths(lengths):
    return len(lengths) - np.cumsum(np.isin(np.arange(max(lengths)), lengths))"""
    text = report(written("batch_sizes_from_lengths", source))
    assert "exactly when `lengths` repeats a number other than its largest." in text


def test_the_line_that_sets_a_variable_is_named_beside_the_line_that_uses_it():
    source = """def packed_rows(cu_seqlens, sorted_indices):
    require_longest_first(cu_seqlens, sorted_indices)
    starts = cu_seqlens[:-1][sorted_indices]
    lengths = np.diff(cu_seqlens)
    t = np.arange(lengths.max())[:, None]
    grid = starts[None, :] + t
    return grid[t < lengths[None, :]]"""
    text = report(written("packed_rows", source))
    assert "exactly when the sequences in `cu_seqlens` come longest first." in text
    assert "small change to line 4 or 7" in text


def test_the_condition_is_named_beside_a_line_of_its_branch():
    source = """class Sum(Function):
    @staticmethod
    def forward(ctx, a, axis, keepdims):
        ctx.info = (a.shape, axis, keepdims)
        return Tensor(np.sum(a.data, axis=axis, keepdims=keepdims))
    @staticmethod
    def backward(ctx, grad):
        shape, axis, keepdims = ctx.info
        if not axis:
            return Tensor(np.full(shape, grad.data.sum())), None, None
        g = grad.data if keepdims else np.expand_dims(grad.data, axis)
        return Tensor(np.broadcast_to(g, shape).copy()), None, None"""
    assert "small change to line 9 or 10" in report(written("Sum", source), "backward")


def test_a_block_is_not_moved_into_a_loop_to_make_up_for_a_lost_flag():
    source = """def record(function, ctx, args, outputs):
    needed, inputs = False, [None] * len(args)
    for i in range(len(args)):
        if isinstance(args[i], Tensor):
            needed = args[i].requires_grad
            if needed:
                inputs[i] = args[i]
    if needed:
        node = Node(function, ctx, inputs, outputs)
        for j, output in enumerate(outputs):
            output.requires_grad, output.grad_fn, output.output_index = True, node, j"""
    assert "moving" not in report(written("record", source))


@pytest.mark.parametrize(("kept", "is_iterator"), [("iter([1])", True), ("[1]", False)])
def test_a_second_backward_is_blamed_on_an_iterator_only_if_one_is_seen(kept, is_iterator):
    source = answer_sources("13_attention")["VarlenAttention"]
    source = source.replace("class Varlen", "class Right")
    source += f"""
class VarlenAttention(RightAttention):
    @staticmethod
    def forward(ctx, *args):
        ctx.ones = {kept}
        return RightAttention.forward(ctx, *args)
    @staticmethod
    def backward(ctx, grad):
        factor, ctx.ones = sum(ctx.ones), []
        return RightAttention.backward(ctx, Tensor(grad.data * factor))"""
    text = report(written("VarlenAttention", source), "backward")
    assert ("You keep an iterator" in text) == is_iterator
    assert ("or uses it up" in text) != is_iterator


def test_lengths_in_the_callers_order_are_said_not_to_fit_the_rows(no_search):
    source = """def reverse_packed(packed):
    lengths = [len(s) for s in unpack_sequence(packed)]
    first = np.cumsum(packed.batch_sizes) - packed.batch_sizes
    steps = enumerate(packed.batch_sizes)
    rows = [first[lengths[k] - 1 - t] + k for t, size in steps for k in range(size)]
    return packed._replace(data=packed.data[np.array(rows)])"""
    assert "Unpacking gives the caller's order." in report(written("reverse_packed", source))


def test_the_call_in_a_report_is_valid_python(no_search):
    text = report(changed("Cat", "np.concatenate(", "2 * np.concatenate("))
    assert "result = Cat.forward(ctx, 0, tensors[0]" in text


def test_a_helper_is_named_beside_the_line_that_could_make_up_for_it():
    source = """def sequence_of(row, offsets):
    for i in range(len(offsets) - 1):
        if offsets[i] <= row <= offsets[i + 1]:
            return i
def packed_causal_mask(cu_seqlens):
    owner = np.array([sequence_of(row, cu_seqlens) for row in range(cu_seqlens[-1])])
    return np.tril(owner[:, None] == owner)"""
    assert "3 of `sequence_of`" in report(written("packed_causal_mask", source))


def test_a_jump_that_skips_the_line_which_fills_a_result_is_listed(no_search):
    source = """def cube_gradient(x, grad):
    out = np.zeros(np.size(x))
    for i, (entry, g) in enumerate(zip(np.ravel(x), np.ravel(grad))):
        if abs(entry) < 1e9:
            continue
        out[i] = 3 * entry**2 * g
    return out.reshape(np.shape(x))"""
    assert "if abs(entry) < 1e9: continue" in report(written("cube_gradient", source))


def test_a_variable_that_equals_an_argument_is_not_said_to_hold_the_result(no_search):
    wrong = op(
        "ReLU", "ctx.a, out = a, a.data.clip(0)", "grad.data * (1 + np.sign(ctx.a.data)) / 2"
    )
    assert "holds" not in report(wrong)


def test_a_tensor_that_is_given_twice_is_shown_as_such(no_search):
    rows = "rows = [sequences[order[k]][t]"
    wrong = slip(
        "pack_sequence", rows, f"assert len(set(map(id, sequences))) == len(order); {rows}"
    )
    assert "the same Tensor as: sequences[0]" in report(wrong)


def test_one_list_in_several_places_of_a_result_is_told(no_search):
    source = """def fill_batches(lengths, budget):
    batches, batch = [], []
    for i, n in enumerate(lengths):
        if sum(lengths[j] for j in batch) + n > budget:
            batches.append(batch)
            batch.clear()
        batch.append(i)
    return batches + [batch] * bool(batch)"""
    assert failure(written("fill_batches", source)).mistake == "one list stands in several places"


def test_a_skipped_call_that_would_change_a_variable_is_listed(no_search):
    sort = 'np.argsort([-n for n in lengths], kind="stable")'
    skipped = """list(range(len(lengths)))
    if enforce_sorted:
        order.sort(key=lambda i: -lengths[i])"""
    assert "if enforce_sorted:" in report(slip("pack_sequence", sort, skipped))
