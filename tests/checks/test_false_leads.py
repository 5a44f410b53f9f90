"""Wrong answers on which the evidence happens to fit a line, a step or a rule that is innocent."""

import pytest

from mytorch_lite.checks import passes
from tests.answers.masters import answer_sources
from tests.checks.slips import changed, failure, report, written

GRU = """def gate_and_slope(a):
    e = np.exp(-np.clip(a, -300, 300))
    return 1 / (1 + e), e / (1 + e) ** 2
class GRUStep(Function):
    @staticmethod
    def forward(ctx, projected, hidden, weight_hh, bias_hh):
        h, w = hidden.data, weight_hh.data
        xr, xz, xn = np.hsplit(projected.data, 3)
        ur, uz, un = np.hsplit(h @ w.T + bias_hh.data, 3)
        (r, r_slope), (z, z_slope) = gate_and_slope(xr + ur), gate_and_slope(xz + uz)
        n = np.tanh(xn + r * un)
        via_n = (1 - z) * (1 - n**2)
        out = z * h + (1 - z) * n
        ctx.kept = dict(h=h, w=w, r=r, z=z, n=n, un=un, via_n=via_n, slopes=(r_slope, z_slope))
        return Tensor(out)
    @staticmethod
    def backward(ctx, grad):
        c, g = ctx.kept, grad.data
        un = c["un"]
        dn = g * c["via_n"]
        dz = g * (c["h"] - c["n"]) * c["slopes"][1]
        dr = dn * un * c["slopes"][0]
        du = np.hstack([dr, dz, dn * c["r"]])
        results = np.hstack([dr, dz, dn]), du @ c["w"] + g * c["z"], du.T @ c["h"], du.sum(0)
        return tuple(map(Tensor, results))"""


def gru_report(right, wrong, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")  # in which no edits are tried
    assert right in GRU
    return report(written("GRUStep", GRU.replace(right, wrong)))


def test_a_step_is_not_blamed_if_torchs_value_makes_the_result_worse(monkeypatch):
    text = gru_report("np.clip(a, -300, 300)", "a", monkeypatch)
    assert "RuntimeWarning in gate_and_slope, line 3" in text
    assert "is the gradient of `n`" not in text


def test_a_step_of_forward_that_backward_gets_wrong_comes_first(monkeypatch):
    text = gru_report('c["un"]', 'c["h"] @ np.split(c["w"], 3)[2].T', monkeypatch)
    assert "is `u_n`, computed again in `backward`" in text


def test_an_entry_of_a_dict_that_holds_another_right_value_is_told(monkeypatch):
    assert "`c['h']` holds the result" in gru_report("h=h", "h=out", monkeypatch)


def test_a_helper_is_followed_when_its_results_are_stored_in_place():
    source = """def slopes(x, g):
    return np.sin(x) * g, 0
def cube_gradient(x, grad):
    out, spare = np.zeros(np.shape(x)), np.zeros(1)
    out[...], spare[0] = slopes(x, grad)
    return out + 0"""
    assert "line 2 of `slopes`" in report(written("cube_gradient", source))


def test_a_jump_that_is_never_taken_is_not_listed():
    source = """def cube_gradient(x, grad):
    if grad is None:
        return 0
    return np.sin(x) * grad"""
    assert "lines 2 and 4 of" in report(written("cube_gradient", source))


def test_the_line_that_an_edit_makes_needless_is_shown_with_it():
    source = """def decoding_step(query, key, value, past_keys, past_values):
    keys, values = cat([past_keys, key]), cat([past_values, value])
    mask = np.tri(1, len(keys), dtype=bool)
    out = attention(query.transpose(0, 1), keys.transpose(0, 1), values.transpose(0, 1), mask)
    return out.transpose(0, 1), keys, values"""
    assert "may also be in line 3 of" in report(written("decoding_step", source))


def test_a_helper_whose_argument_an_edit_converts_is_shown_with_it():
    source = """def narrow(x, dim, start, end):
    return x[(slice(None),) * dim + (slice(start, end),)]
class Cat(Function):
    @staticmethod
    def forward(ctx, dim, *tensors):
        ctx.dim, ctx.cuts = dim, np.cumsum([0, *(x.shape[dim] for x in tensors)])
        return Tensor(np.concatenate([x.data for x in tensors], dim))
    @staticmethod
    def backward(ctx, grad):
        pieces = [None]
        for start, end in zip(ctx.cuts, ctx.cuts[1:]):
            pieces.append(Tensor(narrow(grad.data, ctx.dim, start, end)))
        return tuple(pieces)"""
    assert "line 2 of `narrow`" in report(written("Cat", source))


def test_a_list_that_several_failing_cases_share_gives_no_rule():
    source = """def has_leak(layer, x, cu_seqlens):
    pieces = split(x, np.diff(cu_seqlens).tolist())
    alone = cat([layer(piece, np.array([0, len(piece)])) for piece in pieces])
    return bool((layer(x, cu_seqlens) - alone).data.max() > 1e-9)"""
    text = report(written("has_leak", source))
    assert "whatever its sign" in text
    assert "a sequence of length 1" not in text


def test_wrong_results_are_shown_before_a_wrong_gradient_on_a_smaller_input():
    source = """def layer_norm(x, weight, bias):
    centred = x - x.mean(1, keepdims=True)
    spread = (centred * centred).mean(1, keepdims=True).sqrt() + 1e-5**0.5
    return centred / spread * weight + bias"""
    assert "the result differs" in failure(written("layer_norm", source)).headline


def test_the_order_in_which_nodes_are_met_is_told():
    source = """def topological_order(root):
    order = [root]
    for node in order:
        order += [parent for parent in dict.fromkeys(node.parents) if parent not in order]
    return order"""
    assert "gets c in line 2, then a, b in line 4" in report(written("topological_order", source))


def test_integers_too_small_for_long_inputs_fail():
    assert passes(
        changed("invert_permutation", "(permutation), dtype=np.int64", "(permutation), 'i4'")
    )
    small = changed("invert_permutation", "(permutation), dtype=np.int64", "(permutation), 'i2'")
    assert "has dtype int16" in failure(small).headline


@pytest.mark.parametrize(
    ("helper", "use"),
    [
        ("def slope(x):\n    return np.sin(x)\nRULES = {3: slope}", "RULES[3](x)"),
        ("class Cube:\n    def __call__(self, x):\n        return np.sin(x)", "Cube()(x)"),
        ("class Cube:\n    def __init__(self, x):\n        self.y = np.sin(x)", "Cube(x).y"),
        ("def slopes(x):\n    yield np.sin(x)", "[*slopes(x)][0]"),
        ("RULES = {3: lambda x: np.sin(x)}", "RULES[3](x)"),
    ],
)
def test_a_list_of_lines_has_the_faulty_one_however_that_is_called(helper, use):
    source = f"{helper}\ndef cube_gradient(x, grad):\n    return {use} * grad"
    text = report(written("cube_gradient", source))
    is_traced = "lambda" not in helper
    assert ("or missing in" in text) == ("np.sin(x)" in text) == is_traced


def test_no_step_of_a_backward_is_blamed_for_a_nan(monkeypatch):
    text = gru_report(
        "dn * un *", 'dn * (un * c["r"]) / (c["r"] * (c["r"] > 1e-99)) *', monkeypatch
    )
    assert "nan or inf" in text
    assert "first wrong step" not in text


def test_a_loop_variable_is_not_said_to_get_nodes():
    source = """def topological_order(root):
    levels, order = [[root]], []
    while levels[-1]:
        levels.append([*{p: 0 for n in levels[-1] for p in n.parents if p not in sum(levels, [])}])
    for level in levels:
        order += level
    return order"""
    text = report(written("topological_order", source))
    assert "`levels` gets c in line 2, then [a, b] in line 4" in text
    assert "`level` gets" not in text


def test_two_failures_are_too_few_for_a_rule_among_many_traits():
    source = answer_sources("10_gates_and_spans")["endpoint_spans"].replace("endpoint_spans(", "f(")
    source += """
def endpoint_spans(states, spans, start_sentinel, end_sentinel, lengths=None):
    return f(states, spans, start_sentinel, end_sentinel, lengths or None)"""
    assert "more than two entries" not in report(written("endpoint_spans", source))


def test_a_step_that_turns_up_among_commuting_factors_is_not_blamed(monkeypatch):
    source = GRU.replace("h=h", "h=out").replace('dn = g * c["via_n"]', 'dn = c["via_n"] * g')
    slip = 'c["z"] * (1 - c["z"]) * (c["h"] - c["n"]) * g'
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    source = source.replace('g * (c["h"] - c["n"]) * c["slopes"][1]', slip)
    assert "is the gradient of `x_z + u_z`" in report(written("GRUStep", source))


def test_the_line_that_misnames_a_right_value_is_listed(monkeypatch):
    source = """class GELU(Function):
    @staticmethod
    def forward(ctx, a):
        u = (2 / np.pi) ** 0.5 * a.data * (1 + 0.044715 * a.data * a.data)
        ctx.x = a.data
        ctx.tanh = u
        return Tensor(0.5 * a.data * (1 + np.tanh(u)))
    @staticmethod
    def backward(ctx, grad):
        du = (2 / np.pi) ** 0.5 * (1 + 0.134145 * ctx.x * ctx.x)
        return Tensor(grad.data * (1 + ctx.tanh + ctx.x * (1 - ctx.tanh * ctx.tanh) * du) / 2)"""
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert "ctx.tanh = u" in report(written("GELU", source))


def test_the_branch_that_an_edit_switches_off_is_shown_with_it():
    source = """def cube_gradient(x, grad):
    if np.ndim(x) == 1:
        slope = np.sin(x)
        return np.cos(slope) * grad
    return 3 * x**2 * grad"""
    text = report(written("cube_gradient", source))
    assert "one small change to line 2" in text
    assert "may also be in line 3" in text


def test_an_input_in_the_wrong_place_is_not_said_to_be_left_out():
    source = """def record(function, ctx, args, outputs):
    wanted = [isinstance(x, Tensor) and x.requires_grad for x in args]
    if inputs := [x for x, wants in zip(args, wanted) if wants]:
        gap = [None] * (len(args) - len(inputs))
        node = Node(function, ctx, inputs + gap if wanted[0] else gap + inputs, outputs)
        for i, output in enumerate(outputs):
            output.requires_grad, output.grad_fn, output.output_index = True, node, i"""
    assert failure(written("record", source)).mistake == "inputs and args do not line up"


def test_the_maker_of_a_variable_is_shown_if_an_edit_alters_its_only_use():
    source = """def packed_loss(model, tokens, cu_seqlens):
    require_some_target(tokens, cu_seqlens)
    losses = CrossEntropy.apply(model(tokens, cu_seqlens), next_token_targets(tokens, cu_seqlens))
    count = len(tokens) - len(cu_seqlens)
    return losses.sum() / count"""
    assert "count = len(tokens)" in report(written("packed_loss", source))
