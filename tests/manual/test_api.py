"""The examples in docs/api.md run as they stand, each on its own."""

import pytest

from tests.manual.pages import blocks, page

EXAMPLES = blocks("python", page("docs/api.md"))


def test_the_page_has_examples():
    assert EXAMPLES


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(example):
    exec(example, {"__name__": "example"})
