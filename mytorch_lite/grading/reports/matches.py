"""Finds work that matches the model answers, and pairs of students who share what is rare.

Short right answers look alike, so a false alarm is the worse error. What the lesson gives to
everyone never counts. If n students share a fingerprint, it adds 1 / (n - 1) to the weight of each
pair of them. Only heavy pairs are compared, and a student has few of those in a class of any size.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from mytorch_lite.grading.reports.fingerprints import RUN_LENGTH, Kind, fingerprints, runs_of, words


class Answer(NamedTuple):
    text: str
    is_code: bool
    has_odd_mistake: bool = False  # it fails its check, and no known mistake fits


class Match(NamedTuple):
    student: str
    other: str | None  # None stands for the model answers
    shared: dict[Kind, set[str]]


class Rule(NamedTuple):
    """Two works match if the fingerprints of this kind that they share reach all three limits."""

    kind: Kind
    length: int = 1  # how many there are
    share: float = 0  # of all that the source has: the model answers, or either student
    weight: float = 0  # their weights, added up


Work = dict[str, Answer]  # by exercise or question
Profile = dict[tuple[Kind, str], set[str]]  # by kind and answer; "" stands for all answers

MODEL_RULES = [
    Rule(Kind.CODE, length=60, share=0.9),  # honest code that follows the hints can share 80%
    Rule(Kind.COMMENTS, length=8),
    Rule(Kind.WORDING, length=25),
    Rule(Kind.WORDING, length=12, share=0.9),
]
PAIR_RULES = [
    Rule(Kind.CODE, length=60, share=0.93, weight=3),
    Rule(Kind.CODE, length=45, share=0.85, weight=15),
    Rule(Kind.CODE, weight=35),
    Rule(Kind.ANSWER, length=30, share=0.93, weight=18),
    Rule(Kind.MISTAKE, length=18, share=0.9, weight=12),
    Rule(Kind.COMMENTS, weight=3.5),
    Rule(Kind.WORDING, length=18, share=0.9, weight=3),
    Rule(Kind.WORDING, share=0.45, weight=20),
]
MOST_HOLDERS = 25  # a fingerprint that more students hold has no weight
SMALL_CLASS = 30  # a smaller class shows less well what is rare, so its weights are lowered
MOST_PAIRS = 3  # for each student: enough to connect a group without listing all of its pairs


def find_matches(works: dict[str, Work], model: Work, given: list[Answer]) -> list[Match]:
    """Compare the students' `works`. `given` holds every cell of the lesson as it was released."""
    prose = [word for cell in given for word in words(cell.text)]
    ignored = {run.text for length in RUN_LENGTH.values() for run in runs_of(prose, length)}
    for cell in given:
        ignored |= {run.text for run in chain(*fingerprints(cell.text, cell.is_code).values())}
    profiles = {student: _profile(work, ignored) for student, work in works.items()}
    public = _profile(model, ignored)
    matches = [
        Match(student, None, _shared(public, own, MODEL_RULES, {}))
        for student, own in profiles.items()
    ]

    # Honest comments repeat the lesson's words, so only those with other words can make a pair.
    vocabulary = {word.text for word in prose}
    for own in profiles.values():
        comments = own[Kind.COMMENTS, ""]
        comments -= {run for run in comments if len({*run.split()} - vocabulary) < 2}
    matches += _pairs(profiles, set().union(*public.values()))
    return [match for match in matches if match.shared]


def _profile(work: Work, ignored: set[str]) -> Profile:
    profile: Profile = defaultdict(set)
    for name, answer in work.items():
        for kind, runs in fingerprints(answer.text, answer.is_code).items():
            own = {run.text for run in runs} - ignored
            profile[kind, ""] |= own
            if kind is Kind.CODE:
                profile[Kind.ANSWER, name] = own
                profile[Kind.MISTAKE, name] = own if answer.has_odd_mistake else set()
    return profile


def _pairs(profiles: dict[str, Profile], public: set[str]) -> Iterator[Match]:
    held = {student: set().union(*own.values()) - public for student, own in profiles.items()}
    holders = Counter(chain.from_iterable(held.values()))
    scale = math.sqrt(min(1, len(profiles) / SMALL_CLASS))
    weights = {run: scale / (n - 1) for run, n in holders.items() if 1 < n <= MOST_HOLDERS}
    least = min(rule.weight for rule in PAIR_RULES)

    earlier_holders: dict[str, list[str]] = defaultdict(list)
    for student, own in profiles.items():
        closeness: dict[str, float] = defaultdict(float)
        for run in sorted(held[student] & weights.keys()):
            for other in earlier_holders[run]:
                closeness[other] += weights[run]
            earlier_holders[run].append(student)
        found: list[Match] = []
        for other in sorted(closeness, key=closeness.__getitem__, reverse=True):
            if closeness[other] < least or len(found) == MOST_PAIRS:
                break
            shared = _shared(own, profiles[other], PAIR_RULES, weights)
            shared |= _shared(profiles[other], own, PAIR_RULES, weights)
            if shared:
                found.append(Match(other, student, shared))
        yield from found


def _shared(
    source: Profile, other: Profile, rules: list[Rule], weights: dict[str, float]
) -> dict[Kind, set[str]]:
    """Return the shared fingerprints of each kind that meets one of the rules."""
    shared: dict[Kind, set[str]] = {}
    for part in [part for part in source if part in other]:
        runs = source[part] & other[part]
        weight = math.fsum(weights.get(run, 0) for run in runs)
        for rule in rules:
            is_long = len(runs) >= max(rule.length, rule.share * len(source[part]))
            if rule.kind is part[0] and is_long and weight >= rule.weight:
                shared.setdefault(rule.kind, set()).update(runs)
    return shared
