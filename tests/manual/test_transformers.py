"""The examples in docs/transformers.md run as they stand, each on its own."""

import pytest

from tests.manual.pages import blocks, page

*QUICK, DOWNLOADS = blocks("python", page("docs/transformers.md"))


@pytest.mark.parametrize(
    "example", [*QUICK, pytest.param(DOWNLOADS, marks=pytest.mark.slow)], ids=lambda _: "block"
)
def test_example(example):
    exec(example, {"__name__": "example"})
