"""Turns code and prose into fingerprints: short runs of tokens that survive a disguise.

Layout and the names of variables are left out of code. A run never crosses the end of a statement,
so a statement that is moved or added changes no other statement's fingerprints.
"""

import io
import keyword
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from itertools import accumulate
from typing import NamedTuple


class Kind(StrEnum):
    CODE = "code"
    ANSWER = "an unusual answer"
    MISTAKE = "an unusual mistake"
    COMMENTS = "comments"
    WORDING = "wording"


class Token(NamedTuple):
    text: str
    start: int  # its place in the answer
    end: int


RUN_LENGTH = {Kind.CODE: 5, Kind.COMMENTS: 6, Kind.WORDING: 4}
_WORD = re.compile(r"[^\W\d_]+(?:['\u2019-][^\W\d_]+)*")


def fingerprints(text: str, is_code: bool) -> dict[Kind, list[Token]]:
    """Return the runs of each kind. A run is given as one long token."""
    if not is_code:
        return {Kind.WORDING: runs_of(words(text), RUN_LENGTH[Kind.WORDING])}
    code: list[Token] = []
    comments: list[list[Token]] = []
    comment_end = 0
    own_names = set(re.findall(r"\b(?:def|class) +(\w+)", text))
    for tokens in _statements(text):
        first = tokens[0]
        if len(tokens) == 1 and first.text.startswith(("#", '"', "'")):
            if not comments or text[comment_end : first.start].strip():  # code lies between
                comments.append([])
            comments[-1] += words(first.text, first.start)
            comment_end = first.end
        elif first.text not in ("def", "class", "import", "from", "@"):
            plain = list(_without_names(_without_annotation(tokens), own_names))
            code += runs_of(plain, min(len(plain), RUN_LENGTH[Kind.CODE])) if plain else []
    runs = [run for comment in comments for run in runs_of(comment, RUN_LENGTH[Kind.COMMENTS])]
    return {Kind.CODE: code, Kind.COMMENTS: runs}


def words(text: str, start: int = 0) -> list[Token]:
    """Return the plain words. A formula, an address or a piece of code is not a word."""
    return [
        Token(found[0].casefold(), start + piece.start(), start + piece.end())
        for piece in re.finditer(r"\S+", text)
        if len(found := _WORD.findall(piece[0])) == 1
    ]


def runs_of(tokens: list[Token], length: int) -> list[Token]:
    runs = (tokens[start : start + length] for start in range(len(tokens) - length + 1))
    return [Token(" ".join(t.text for t in run), run[0].start, run[-1].end) for run in runs]


def _statements(source: str) -> Iterator[list[Token]]:
    """Yield the tokens of each statement, and each comment alone, until one cannot be read."""
    line_starts = [0, *accumulate(map(len, io.StringIO(source)))]
    tokens: list[Token] = []
    with suppress(tokenize.TokenError, SyntaxError):
        for found in tokenize.generate_tokens(io.StringIO(source).readline):
            if found.string.strip():
                start = line_starts[found.start[0] - 1] + found.start[1]
                token = Token(found.string, start, start + len(found.string))
                if found.type == tokenize.COMMENT:
                    yield [token]
                else:
                    tokens.append(token)
            elif found.type == tokenize.NEWLINE and tokens:
                yield tokens
                tokens = []


def _without_annotation(tokens: list[Token]) -> list[Token]:
    texts = [token.text for token in tokens]
    is_annotated = texts[1:2] == [":"] and "=" in texts and not keyword.iskeyword(texts[0])
    return [tokens[0], *tokens[texts.index("=") :]] if is_annotated else tokens


def _without_names(tokens: list[Token], own_names: set[str]) -> Iterator[Token]:
    """Replace each name that a student is free to choose. Library calls and attributes stay."""
    texts = ["", "", *(token.text for token in tokens), ""]
    for place, token in enumerate(tokens):
        owner, before, text, after = texts[place : place + 4]
        is_attribute = before == "." and owner not in ("ctx", "self")
        is_fixed = is_attribute or keyword.iskeyword(text) or after == "("
        if text.isidentifier() and (text in own_names or not is_fixed):
            yield token._replace(text="_")
        elif text not in ("(", ")", ",", "."):
            yield token._replace(text=text.replace("'", '"'))
