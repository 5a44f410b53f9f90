"""However work arrives, no attempt is lost, and each exported grade is the one worked out here."""

import errno
import math
import os
import sys
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from tests.grading.histories import CourseMachine, run_histories
from tests.grading.tiny import LESSON
from tests.term.lms import read_rows, write_rows

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="there is no exchange"),
]

STUDENTS = ("ada", "bob")
CODE_EARNS = {"right": 2, "wrong": 0}
ESSAY_EARNS = {"": 0, "Because.": 1, "It depends on $a$.": 2}
NOBODY = 65534  # a user id

students = st.sampled_from(STUDENTS)
works = st.fixed_dictionaries(
    {"code": st.sampled_from([*CODE_EARNS]), "essay": st.sampled_from([*ESSAY_EARNS])}
)


@dataclass
class HandIn:
    code: str
    essay: str
    time: datetime
    token: str  # stands in a file of its own
    is_timed: bool = True
    is_forged: bool = False
    is_collected: bool = False


class HandIns(CourseMachine):
    """Does things to a real course, and keeps beside it the little that should matter."""

    def __init__(self):
        super().__init__()
        self.tiny.configure(
            "c.ExchangeCollect.check_owner = True",
            "c.LatePolicy.share_per_day = 0.25",
            "c.LatePolicy.cutoff_days = 3",
        )
        self.tiny.run("roster", str(write_rows(self.tiny.root / "r.csv", zip(["id", *STUDENTS]))))
        self.hand_ins = {student: [] for student in STUDENTS}
        self.decisions = {student: [] for student in STUDENTS}  # rulings, and the hand-ins by then
        self.due, self.extensions, self.tokens = None, {}, map("hand-in {}.".format, count())

    @initialize(work=works)
    def begin(self, work):
        self.submit("ada", work, "own")
        self.set_deadline(0)

    @rule(student=students, work=works, how=st.sampled_from(["own", "forged", "stamp edited"]))
    def submit(self, student, work, how):
        inbound = self.tiny.notebooks / "exchange" / "tiny" / "inbound"
        before = set(inbound.iterdir())
        self.tiny.submit(student, **work)
        [folder] = set(inbound.iterdir()) - before
        hand_in = self._add(student, work, folder)
        if how == "stamp edited":
            (folder / "timestamp.txt").write_text("2001-01-01 00:00:00 UTC")
        elif how == "forged" and os.geteuid() == 0:
            os.chown(folder, NOBODY, -1)
            hand_in.is_forged = True

    @rule(student=students, work=works, is_timed=st.booleans())
    def place_by_hand(self, student, work, is_timed):
        self.collect()  # so that the instructor writes over nothing that only they had
        folder = self.tiny.place(student, **work)
        hand_in = self._add(student, work, folder)
        hand_in.is_timed, hand_in.is_collected = is_timed, True
        (folder / "timestamp.txt").write_text(f"{hand_in.time}" if is_timed else "")

    def _add(self, student, work, folder):
        hand_in = HandIn(**work, time=datetime.now(UTC), token=next(self.tokens))
        (folder / "note.txt").write_text(hand_in.token)
        self.hand_ins[student].append(hand_in)
        return hand_in

    @rule()
    def collect(self):
        self.tiny.collect()
        for hand_in in self._everyones():
            hand_in.is_collected = True

    @rule(countdown=st.integers(1, 12))
    def collect_on_a_full_disk(self, countdown):
        with failing_write(countdown), suppress(OSError, AssertionError):
            self.tiny.collect()
        self.nothing_is_lost_and_no_grade_is_wrong()
        self.collect()

    @rule(days=st.sampled_from([0, -1.5, -5, 5, None]))
    def set_deadline(self, days):
        self.due = None if days is None else datetime.now(UTC) + timedelta(days)
        self.tiny.run("due", LESSON, str(self.due or "none"))

    @rule(student=students, days=st.sampled_from([0, -2.5, 3]))
    def extend(self, student, days):
        self.extensions[student] = datetime.now(UTC) + timedelta(days)
        self.tiny.run("due", LESSON, str(self.extensions[student]), "--student", student)

    @rule(
        student=students,
        ruling=st.sampled_from(["points", "excuse", "attempt"]),
        n=st.integers(0, 4),
    )
    def decide(self, student, ruling, n):
        self.collect()
        if ruling == "attempt":
            if not (attempts := self.tiny.results()[student].attempts):
                return
            chosen = attempts[n % len(attempts)]
            n, value = chosen.number, self._kept_as(student, chosen)
        else:
            value = n
        self._adjust(student, f"--{ruling}" if ruling == "excuse" else f"--{ruling}={n}")
        self.decisions[student].append(({ruling: value}, len(self.hand_ins[student])))

    def _kept_as(self, student, attempt):
        note = self.tiny.notebooks / f"attempts/{LESSON}/{student}/{attempt.number}/files/note.txt"
        return next(each for each in self.hand_ins[student] if each.token == note.read_text())

    @precondition(lambda self: any(self.decisions.values()))
    @rule()
    def undo(self):
        student = max(STUDENTS, key=lambda each: len(self.decisions[each]))
        self._adjust(student, "--undo")
        self.decisions[student].pop()

    def _adjust(self, student, option):
        self.tiny.run("adjust", LESSON, "--student", student, option, "--why", "It is fair.")

    @rule(stock=st.booleans())
    def grade_and_mark(self, stock):
        """After this, only a decision may be missing."""
        self.collect()
        while any(
            r.to_grade or (r.to_mark and not r.is_excused) for r in self.tiny.results().values()
        ):
            if stock:
                assert self.tiny.stock("autograde")["success"]
            else:
                self.tiny.run("grade", LESSON, "--jobs=1")
            self.nothing_is_lost_and_no_grade_is_wrong()
            for student, result in self.tiny.results().items():
                if result.to_mark:
                    self.tiny.mark(
                        student, "why", ESSAY_EARNS[self._kept_as(student, result.attempt).essay]
                    )
        for student, cell in self._exported().items():
            is_plain = all(each.is_timed and not each.is_forged for each in self.hand_ins[student])
            assert not is_plain or cell == self._expected(student)

    @rule(student=students)
    def accept(self, student):
        self.grade_and_mark(stock=True)
        if self.hand_ins[student] and self.tiny.results()[student].holds:
            self._adjust(student, "--accept")
            rulings = self._rulings(student) or {}
            self.decisions[student].append(
                (rulings | {"accept": True}, len(self.hand_ins[student]))
            )
            self.grade_and_mark(stock=True)
            assert self._exported()[student] == self._expected(student) != ""

    @invariant()
    def nothing_is_lost_and_no_grade_is_wrong(self):
        kept = "".join(
            path.read_text()
            for path in self.tiny.notebooks.glob("*/*/*/**/note.txt")
            if "exchange" not in path.parts and "autograded" not in path.parts
        )
        assert all(each.token in kept for each in self._everyones() if each.is_collected)
        for student, cell in self._exported().items():
            assert cell in ("", self._expected(student)), student

    def finish(self):
        for student in STUDENTS:
            self.accept(student)
        stock = {student: row["score"] for student, row in self.tiny.export().items()}
        for student, cell in self._exported().items():
            assert (stock[student] and f"{float(stock[student]):g}") == cell.replace("EX", "")
            assert len(self.tiny.results()[student].attempts) == len(self.hand_ins[student])

    def _everyones(self):
        return [each for student in STUDENTS for each in self.hand_ins[student]]

    def _exported(self):
        self.tiny.run("grades", status=None)
        return {row[0]: row[4] for row in read_rows(self.tiny.root / "grades.csv")[1:]}

    def _rulings(self, student):
        """Those in force, or None if new work has arrived since."""
        rulings, seen = (self.decisions[student] or [({}, len(self.hand_ins[student]))])[-1]
        return rulings if seen == len(self.hand_ins[student]) else None

    def _expected(self, student):
        """The cell once everything is graded and marked. It is blank if it has to be held."""
        rulings, hand_ins = self._rulings(student), self.hand_ins[student]
        due = self.due and max(self.due, self.extensions.get(student, self.due))
        if rulings is None:
            return ""
        if "excuse" in rulings or "points" in rulings:
            return "EX" if "excuse" in rulings else str(rulings["points"])
        if not hand_ins:
            return "0" if due and due < datetime.now(UTC) else ""
        hand_ins = [rulings["attempt"]] if "attempt" in rulings else hand_ins
        own = [each for each in hand_ins if not each.is_forged]
        grade = grade_of(own or hand_ins, due, untimed_is_late=False)
        is_in_doubt = (
            (not own and "attempt" not in rulings)
            or grade != grade_of(hand_ins, due, untimed_is_late=False)
            or grade != grade_of(own or hand_ins, due, untimed_is_late=True)
        )
        return "" if is_in_doubt and "accept" not in rulings else f"{grade:g}"


def grade_of(hand_ins, due, untimed_is_late):
    def days_late(hand_in):
        is_known = due and (hand_in.is_timed or untimed_is_late)
        return max(0, math.ceil((hand_in.time - due) / timedelta(1))) if is_known else 0

    def earns(hand_in):
        kept = 0 if days_late(hand_in) > 3 else 1 - days_late(hand_in) / 4
        return kept * (CODE_EARNS[hand_in.code] + ESSAY_EARNS[hand_in.essay])

    return max(map(earns, hand_ins)) if days_late(hand_ins[-1]) else earns(hand_ins[-1])


@contextmanager
def failing_write(countdown):
    """Let the so-manieth write or renaming of a file fail."""
    calls = count(1)

    def failing(method):
        def call(*arguments):
            if next(calls) == countdown:
                raise OSError(errno.ENOSPC, "No space left on device")
            return method(*arguments)

        return call

    with patch.multiple(Path, rename=failing(Path.rename), write_bytes=failing(Path.write_bytes)):
        yield


def test_no_attempt_is_lost_and_each_exported_grade_is_right(released_tiny, tmp_path):
    run_histories(HandIns, released_tiny, tmp_path, histories=4, steps=14)
