"""Cuts the book into sentences: python assets/alice/sample.py alice.txt"""

import re
import sys
from pathlib import Path

SHORTEST, LONGEST = 20, 300  # in characters


def sentences_of(chapter: str) -> list[str]:
    paragraphs = re.split(r"\n\s*\n", chapter.partition("THE END")[0])
    prose = [" ".join(p.split()) for p in paragraphs if not p.lstrip("\n").startswith(" ")]
    cut = (re.split(r"(?:(?<=[.!?])|(?<=[.!?]['\")])) (?=['\"(]?[A-Z])", p) for p in prose)
    return [s for pieces in cut for s in pieces if SHORTEST <= len(s) <= LONGEST]


if __name__ == "__main__":
    book = Path(sys.argv[1]).read_text(encoding="utf-8-sig")
    chapters = re.split(r"^CHAPTER .*$", book, flags=re.MULTILINE)[1:]
    for name, part in [("train.txt", chapters[:10]), ("held_out.txt", chapters[10:])]:
        lines = "".join(f"{sentence}\n" for chapter in part for sentence in sentences_of(chapter))
        Path(__file__).with_name(name).write_text(lines, encoding="utf-8", newline="\n")
