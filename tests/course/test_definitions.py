import pytest

from mytorch_lite.course import definitions
from mytorch_lite.course.errors import UserError

SOURCE = '''import x

@decorated
class Op:
    """Given."""

    size = 2

    @staticmethod
    def forward(
        ctx,  # given
        a,
    ):
        """Given.

        # Also given."""
        require_one(a)
        # given too
        validation.require_two(a)

        # secret above
        b = a + 1
        require_secret(b)
        return b
        # secret below

    # given between
    @staticmethod
    def backward(ctx, grad):
        # secret first
        @cache
        def secret(): ...
        return secret

def after(): return "é"
'''


def test_a_stub_keeps_all_that_is_given_and_nothing_else():
    stubbed = definitions.stub(SOURCE, "Op", "raise NotImplementedError()")
    assert "secret" not in stubbed and "b = a" not in stubbed
    assert stubbed.lower().count("given") == SOURCE.lower().count("given")
    assert "require_one(a)" in stubbed and "require_two(a)" in stubbed
    assert stubbed.count("\n        raise NotImplementedError()\n") == 2
    assert definitions.is_stub(definitions.find(stubbed, "Op"))
    assert not definitions.is_stub(definitions.find(SOURCE, "Op"))


def test_markers_add_lines_and_change_none():
    marked = definitions.mark_solutions(SOURCE, "Op")
    assert "        ### BEGIN SOLUTION\n        # secret above\n" in marked
    assert "        # secret below\n        ### END SOLUTION\n" in marked
    assert [line for line in marked.split("\n") if "SOLUTION" not in line] == SOURCE.split("\n")


def test_extract_and_replace_take_the_decorators_along():
    assert definitions.extract(SOURCE, "Op").startswith("@decorated\nclass Op:")
    replaced = definitions.replace(SOURCE, "Op", "Op = 1")
    assert replaced == 'import x\n\nOp = 1\n\ndef after(): return "é"\n'


def test_the_last_definition_counts():
    assert definitions.extract("def f(): 1\ndef f(): 2", "f") == "def f(): 2"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("f = 1", "no class or function named f"),
        ("def f(): return 1", "line of its own"),
        ('def f():\n    "Only a docstring."', "no body"),
    ],
)
def test_what_cannot_be_stubbed_is_refused(source, message):
    with pytest.raises(UserError, match=message):
        definitions.stub(source, "f", "pass")
