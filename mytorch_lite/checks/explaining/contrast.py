"""Says when an answer fails, by setting the inputs that fail against those that pass."""

from functools import cached_property
from itertools import combinations
from math import comb

from mytorch_lite.checks.declaration import Case
from mytorch_lite.checks.explaining.traits import is_about_entries, is_lenient, traits_of, without
from mytorch_lite.checks.running.trials import Evidence, size_of, spread

# Among so many traits, some fit by luck. These are the greatest chances of that which we accept.
EXACT_BY_CHANCE = 0.005
PAIR_BY_CHANCE = 0.0005
ROUGH_BY_CHANCE = 0.02  # for this trait or any plainer one
MIN_INPUTS = 2  # on each side of a rule, and for each half of a pair
MIN_ROUGH_INPUTS = 3
EXPERIMENTS = 3


class Contrast:
    """Every statement is about the inputs that were tried, and true of all of them.

    A rule about the inputs' structure needs enough of them on both sides. A rule about their
    entries needs an experiment: with ordinary numbers in those places, failing inputs must pass.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence, self._exercise = evidence, evidence.trials.exercise
        self._failed = {f.case for f in evidence.failures if f.case.raises is None}
        self._passed = evidence.comparable_passes
        self._telling = [case for case in self._passed if not is_lenient(case)]
        self._cases = [c for c in evidence.trials.cases if c in self._failed or c in self._passed]

    @cached_property
    def _traits(self) -> dict[Case, dict[str, bool]]:
        return {case: traits_of(self._exercise, case) for case in self._cases}

    @cached_property
    def _where(self) -> dict[str, set[Case]]:
        """The cases of which each clause is true."""
        where: dict[str, set[Case]] = {}
        for case, traits in self._traits.items():
            for clause, holds in traits.items():
                where.setdefault(clause, set()).update([case] if holds else [])
        return {
            clause: cases for clause, cases in where.items() if 0 < len(cases) < len(self._cases)
        }

    @cached_property
    def _structure(self) -> dict[str, set[Case]]:
        return {clause: c for clause, c in self._where.items() if not is_about_entries(clause)}

    def rule(self) -> str | None:
        if not (self._failed and self._passed):
            return None
        found = self._exact() or self._by_experiment() or self._pair() or self._rough()
        return found and f"On the inputs tried, it {found}."

    def nearest_pass(self, failing: Case) -> Case | None:
        def distance(case: Case) -> float:
            apart = sum((case in cases) != (failing in cases) for cases in self._where.values())
            return apart + abs(size_of(case) - size_of(failing))

        others = [c for c in self._telling if not c.shown_as or c.shown_as != failing.shown_as]
        return min(others, key=distance, default=None) if failing in self._failed else None

    def _chance(self, suspects: int) -> float:
        """That all the failures would lie among so many inputs picked at random."""
        return comb(suspects, len(self._failed)) / comb(len(self._cases), len(self._failed))

    def _is_unlikely(self, greatest_chance: float) -> bool:
        enough = min(len(self._failed), len(self._telling)) >= MIN_INPUTS
        return enough and self._chance(len(self._failed)) <= greatest_chance

    def _exact(self) -> str | None:
        if self._is_unlikely(EXACT_BY_CHANCE):
            for verb, side in (("fails", self._failed), ("passes", set(self._passed))):
                if fitting := [c for c, cases in self._structure.items() if cases == side]:
                    clauses = [fitting[0], *filter(self._was_ever_false, fitting[1:])]
                    return f"{verb} exactly when {', which is also when '.join(clauses[:2])}"
        return None

    def _was_ever_false(self, clause: str) -> bool:
        """If not, it only did not apply: a `mask` that is None has no axes to count."""
        return any(traits.get(clause) is False for traits in self._traits.values())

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

    def _pair(self) -> str | None:
        if not self._is_unlikely(PAIR_BY_CHANCE):
            return None
        for (one, a), (other, b) in combinations(self._structure.items(), 2):
            if min(len(a - b), len(b - a)) >= MIN_INPUTS and self._failed in (a & b, a | b):
                joint = "and" if a & b == self._failed else "or"
                return f"fails exactly when {one} {joint} {other}"
        return None

    def _rough(self) -> str | None:
        if min(len(self._failed), len(self._telling)) < MIN_ROUGH_INPUTS:
            return None
        rules = []
        for looked_at, (clause, cases) in enumerate(self._structure.items(), 1):
            if cases >= self._failed:
                rules.append((self._chance(len(cases)) * looked_at, f"fails only when {clause}"))
            elif not cases & self._failed and self._covers_many_passes(cases):
                chance = self._chance(len(self._cases) - len(cases))
                rules.append((chance * looked_at, f"passes whenever {clause}"))
        chance, rule = min(rules, default=(1, None))
        return rule if chance <= ROUGH_BY_CHANCE else None

    def _covers_many_passes(self, cases: set[Case]) -> bool:
        covered = len(cases.intersection(self._telling))
        return covered >= MIN_ROUGH_INPUTS and covered > len(self._telling) / 3
