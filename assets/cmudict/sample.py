"""Samples the capstone's words from the CMU Pronouncing Dictionary. See README.md."""

import argparse
import csv
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

SEED = 0
SIZES = {"train": 10_000, "held_out": 2_000}
EARLIER = 3  # the class of every stress before the third last syllable


def stresses_in(lines: Iterable[str]) -> dict[str, int]:
    """Map each plain word that has one main stress to the number of syllables after it."""
    stresses = {}
    for line in lines:
        word, *phones = line.partition("#")[0].split()
        # Only a vowel ends in a digit, and 1 marks the main stress.
        vowels = [phone[-1] for phone in reversed(phones) if phone[-1].isdigit()]
        # This leaves out further pronunciations too, which are written as "record(2)".
        if re.fullmatch("[a-z]+", word) and vowels.count("1") == 1:
            stresses[word] = min(vowels.index("1"), EARLIER)
    return stresses


def shuffled(words: Iterable[str]) -> list[str]:
    """A random order that depends on the seed alone, and not on a version of Python or NumPy."""
    return sorted(words, key=lambda word: hashlib.sha256(f"{SEED} {word}".encode()).digest())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dictionary", type=Path, help="the file cmudict.dict")
    stresses = stresses_in(parser.parse_args().dictionary.read_text("utf-8-sig").splitlines())
    words = shuffled(stresses)
    for name, size in SIZES.items():
        chosen, words = words[:size], words[size:]
        with Path(__file__).with_name(f"{name}.csv").open("w", encoding="utf-8") as file:
            rows = [("word", "stress"), *((word, stresses[word]) for word in chosen)]
            csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main()
