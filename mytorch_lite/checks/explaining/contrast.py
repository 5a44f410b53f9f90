"""Says when an answer fails, by setting the inputs that fail against those that pass."""

from functools import cached_property
from itertools import combinations
from math import comb

from mytorch_lite.checks.declaration import Case
from mytorch_lite.checks.explaining.traits import is_empty, traits_of
from mytorch_lite.checks.running.trials import Evidence, size_of

# Among so many traits, some fit by luck. These are the greatest chances of that which we accept.
EXACT_BY_CHANCE = 0.05
PAIR_BY_CHANCE = 0.004
ROUGH_BY_CHANCE = 0.08  # for this trait or any plainer one
ALONE_BY_CHANCE = 0.2  # an input that fails alone is mostly an edge, put there for that one trait


class Contrast:
    """Every statement is about the inputs that were tried, and true of all of them."""

    def __init__(self, evidence: Evidence) -> None:
        self._exercise = evidence.trials.exercise
        self._failed = {f.case for f in evidence.failures if f.case.raises is None}
        self._passed = evidence.comparable_passes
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

    def rule(self) -> str | None:
        if not (self._failed and self._passed):
            return None
        found = self._exact() or self._rough()
        return found and f"On the inputs tried, it {found}."

    def nearest_pass(self, failing: Case) -> Case | None:
        def distance(case: Case) -> float:
            apart = sum((case in cases) != (failing in cases) for cases in self._where.values())
            return apart + abs(size_of(case) - size_of(failing))

        # Nearly any answer gets an empty input right.
        telling = [case for case in self._passed if not is_empty(case)]
        return min(telling, key=distance, default=None) if failing in self._failed else None

    def _chance(self, suspects: int) -> float:
        """That all the failures would lie among so many inputs picked at random."""
        return comb(suspects, len(self._failed)) / comb(len(self._cases), len(self._failed))

    def _exact(self) -> str | None:
        fails = [clause for clause, cases in self._where.items() if cases == self._failed]
        passes = [clause for clause, cases in self._where.items() if cases == set(self._passed)]
        chance = self._chance(len(self._failed))
        if fails and chance <= (ALONE_BY_CHANCE if len(self._failed) == 1 else EXACT_BY_CHANCE):
            return f"fails exactly when {', which is also when '.join(fails[:2])}"
        if passes and chance <= EXACT_BY_CHANCE:
            return f"passes exactly when {', which is also when '.join(passes[:2])}"
        if chance <= PAIR_BY_CHANCE:
            needed = {c: cases for c, cases in self._where.items() if cases >= self._failed}
            for one, other in combinations(needed, 2):
                if needed[one] & needed[other] == self._failed:
                    return f"fails exactly when {one} and {other}"
            enough = {c: cases for c, cases in self._where.items() if cases <= self._failed}
            for one, other in combinations(enough, 2):
                if enough[one] | enough[other] == self._failed:
                    return f"fails exactly when {one} or {other}"
        return None

    def _rough(self) -> str | None:
        rules = []
        for looked_at, (clause, cases) in enumerate(self._where.items(), 1):
            if cases >= self._failed:
                rules.append((self._chance(len(cases)) * looked_at, f"fails only when {clause}"))
            elif not cases & self._failed:
                chance = self._chance(len(self._cases) - len(cases))
                rules.append((chance * looked_at, f"passes whenever {clause}"))
        chance, rule = min(rules, default=(1, None))
        return rule if chance <= ROUGH_BY_CHANCE else None
