"""Says when an answer fails, by setting the inputs that fail against those that pass."""

from functools import cached_property
from math import comb
from typing import Any

from mytorch_lite.checks.declaration import Case
from mytorch_lite.checks.explaining.traits import (
    is_a_setting,
    is_about_entries,
    is_about_one_list,
    is_about_shape,
    is_lenient,
    is_odd_shape,
    traits_of,
    without,
)
from mytorch_lite.checks.failure import Failure
from mytorch_lite.checks.running.trials import Evidence, spread
from mytorch_lite.checks.showing.words import listed

# Among so many traits, some fit by luck. These are the greatest chances of that which we accept.
EXACT_BY_CHANCE = 0.005
ANY_EXACT_BY_CHANCE = 0.1  # for any of the traits
ROUGH_BY_CHANCE = 0.02  # for this trait or any plainer one
MIN_INPUTS = 2  # on each side of a rule
MIN_ROUGH_INPUTS = 3
EXPERIMENTS = 3
MAX_CHANGES = 3  # that one sentence lists


class Contrast:
    """Every statement is about the inputs that were tried, and true of all of them.

    A rule about the inputs' structure needs enough of them on both sides. A rule about their
    entries needs an experiment: with ordinary numbers in those places, failing inputs must pass.
    A shape is doubted most: it is not named if another trait fits as well, and an odd shape, such
    as a single column, is named only if it accounts for every verdict by itself.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._exercise = evidence, evidence.trials.exercise
        self._failed = {f.case for f in evidence.failures if f.case.raises is None}
        self._passed = evidence.comparable_passes
        self._telling = [case for case in self._passed if not is_lenient(case)]
        self._cases = [c for c in evidence.trials.cases if c in self._failed or c in self._passed]

    @cached_property
    def _where(self) -> dict[str, set[Case]]:
        """The cases of which each clause is true."""
        where: dict[str, set[Case]] = {}
        for case in self._cases:
            for clause, holds in traits_of(self._exercise, case).items():
                where.setdefault(clause, set()).update([case] if holds else [])
        return {
            clause: cases for clause, cases in where.items() if 0 < len(cases) < len(self._cases)
        }

    @cached_property
    def _structure(self) -> dict[str, set[Case]]:
        return {
            clause: cases
            for clause, cases in self._where.items()
            if not (is_about_entries(clause) or is_odd_shape(clause) or self._has_rival(clause))
            and not is_about_one_list(clause, self._exercise, cases)
        }

    def _has_rival(self, clause: str) -> bool:
        """Whether it is about a shape, and a trait of another kind parts the inputs as it does."""
        sides = self._where[clause], set(self._cases) - self._where[clause]
        alike = (other for other, cases in self._where.items() if cases in sides)
        return is_about_shape(clause) and not all(map(is_about_shape, alike))

    def rule(self, only_exact: bool) -> str | None:
        """Say when it fails. A rule that is not exact is more often a coincidence."""
        if not (self._failed and self._passed):
            return None
        found = self._exact() or self._by_experiment()
        if not (found or only_exact):
            found = self._by_value() or self._rough()
        inputs = "valid inputs" if any(c.raises for c in self._evidence.trials.cases) else "inputs"
        return found and f"On the {inputs} tried, it {found}."

    def _chance(self, suspects: int) -> float:
        """Return the chance that so many inputs, picked at random, include all the failures."""
        return comb(suspects, len(self._failed)) / comb(len(self._cases), len(self._failed))

    def _is_unlikely(self, greatest_chance: float) -> bool:
        enough = min(len(self._failed), len(self._telling)) >= MIN_INPUTS
        return enough and self._chance(len(self._failed)) <= greatest_chance

    def _exact(self) -> str | None:
        if self._is_unlikely(min(EXACT_BY_CHANCE, ANY_EXACT_BY_CHANCE / (len(self._where) or 1))):
            odd = [c for c in self._where if is_odd_shape(c) and not self._has_rival(c)]
            for verb, side in (("fails", self._failed), ("passes", set(self._passed))):
                if fitting := [c for c in (*self._structure, *odd) if self._where[c] == side]:
                    return f"{verb} exactly when {fitting[0]}"
        return None

    def _by_experiment(self) -> str | None:
        failed = spread([case for case in self._cases if case in self._failed], EXPERIMENTS)
        for clause, cases in sorted(self._where.items(), key=lambda item: len(item[1])):
            suspect = is_about_entries(clause) and cases >= self._failed
            if suspect and all(self._passes_without(clause, case) for case in failed):
                return f"fails {'exactly' if cases == self._failed else 'only'} when {clause}"
        return None

    def _passes_without(self, clause: str, case: Case) -> bool:
        plain = without(clause, self._exercise, case)
        return self._evidence.trials.run(self._evidence.answer, plain) is None

    def _by_value(self) -> str | None:
        """Find a number among the arguments, a few of whose values account for the passes."""
        arguments = {case: Failure(self._exercise, case).arguments for case in self._cases}
        for name in arguments[self._cases[0]]:
            values = {case: given.get(name) for case, given in arguments.items()}
            if not all(type(value) in (int, float) for value in values.values()):
                continue
            safe: Any = {*values.values()} - {values[case] for case in self._failed}
            covered = [case for case in self._cases if values[case] in safe]
            lucky = self._chance(len(self._cases) - len(covered)) > EXACT_BY_CHANCE
            if 0 < len(safe) <= MAX_CHANGES and not lucky and self._covers_the_passes({*covered}):
                numbers = listed([f"{value:g}" for value in sorted(safe)], "or")
                return f"passes whenever `{name}` is {numbers}"
        return None

    def _rough(self) -> str | None:
        if min(len(self._failed), len(self._telling)) < MIN_ROUGH_INPUTS:
            return None
        rules = []
        for looked_at, (clause, cases) in enumerate(self._structure.items(), 1):
            if cases >= self._failed:
                rules.append((self._chance(len(cases)) * looked_at, f"fails only when {clause}"))
            elif (
                is_a_setting(clause) and not cases & self._failed and self._covers_the_passes(cases)
            ):
                chance = self._chance(len(self._cases) - len(cases))
                rules.append((chance * looked_at, f"passes whenever {clause}"))
        chance, rule = min(rules, default=(1, ""))
        return rule if chance <= ROUGH_BY_CHANCE else None

    def _covers_the_passes(self, cases: set[Case]) -> bool:
        covered = len(cases.intersection(self._telling))
        return covered >= MIN_ROUGH_INPUTS and covered >= len(self._telling) * 2 / 3
