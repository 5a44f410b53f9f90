"""Right answers in a learner's style, into which a test puts one slip."""

from textwrap import dedent

import pytest

from mytorch_lite.checks import CheckFailed, check
from mytorch_lite.checks.exercises import all_exercises
from mytorch_lite.course.syllabus import MODEL_ANSWERS
from tests.answers.masters import answer_sources, model_answers

RIGHT = {
    "Pow": """
        class Pow(Function):
            @staticmethod
            def forward(ctx, a, exponent):
                ctx.a, ctx.n = a.data, exponent
                return Tensor(np.asarray(a.data) ** exponent)

            @staticmethod
            def backward(ctx, grad):
                slope = ctx.n * ctx.a ** (ctx.n - 1) if ctx.n else 0
                return Tensor(grad.data * slope), None
        """,
    "record": """
        def record(function, ctx, args, outputs):
            inputs = [a if isinstance(a, Tensor) and a.requires_grad else None for a in args]
            if any(x is not None for x in inputs):
                node = Node(function, ctx, inputs, outputs)
                for i, out in enumerate(outputs):
                    out.requires_grad, out.grad_fn, out.output_index = True, node, i
        """,
    "run_backward": """
        def run_backward(root, gradient):
            waiting = {}
            def send(t, g):
                if t.grad_fn is None:
                    t.grad = Tensor(g.copy() if t.grad is None else t.grad.data + g)
                else:
                    grads = waiting.setdefault(t.grad_fn, {})
                    grads[t.output_index] = grads.get(t.output_index, 0) + g
            send(root, gradient)
            for node in topological_order(root.grad_fn) if root.grad_fn else []:
                for t, g in node.backward(waiting.get(node, {})):
                    send(t, g)
        """,
    "topological_order": """
        def topological_order(root):
            return [root]
        """,
    "Cat": """
        class Cat(Function):
            @staticmethod
            def forward(ctx, dim, *tensors):
                ctx.dim, ctx.sizes = dim, [t.shape[dim] for t in tensors]
                return Tensor(np.concatenate([t.data for t in tensors], axis=dim))

            @staticmethod
            def backward(ctx, grad):
                pieces = np.split(grad.data, np.cumsum(ctx.sizes)[:-1], axis=ctx.dim)
                return None, *map(Tensor, pieces)
        """,
    "chunk": """
        def chunk(input, chunks, dim=0):
            n = input.shape[dim]
            return split(input, -(-n // chunks) if n else [0] * chunks, dim)
        """,
    "batch_sizes_from_lengths": """
        def batch_sizes_from_lengths(lengths):
            return np.array([sum(n > t for n in lengths) for t in range(max(lengths))])
        """,
    "pack_sequence": """
        def pack_sequence(sequences, enforce_sorted=False):
            require_packable(sequences, enforce_sorted)
            lengths = [len(s) for s in sequences]
            order = np.argsort([-n for n in lengths], kind="stable")
            sizes = batch_sizes_from_lengths(lengths)
            rows = [sequences[order[k]][t] for t, size in enumerate(sizes) for k in range(size)]
            return PackedSequence(stack(rows), sizes, order)
        """,
}


def slip(name, right, wrong):
    source = dedent(RIGHT[name]).lstrip()
    assert right in source
    answers = model_answers(MODEL_ANSWERS[name].lesson, **{name: source.replace(right, wrong)})
    return getattr(answers, name)


def changed(name, right, wrong):
    """The model answer as a learner's own, with one slip in it."""
    source = answer_sources(all_exercises()[name].lesson)[name]
    assert right in source
    return written(name, source.replace(right, wrong))


def written(name, source):
    return getattr(model_answers(all_exercises()[name].lesson, **{name: source}), name)


def failure(answer, part=None):
    with pytest.raises(CheckFailed) as caught:
        check(answer, part)
    return caught.value


def report(answer, part=None):
    return " ".join(str(failure(answer, part)).split())
