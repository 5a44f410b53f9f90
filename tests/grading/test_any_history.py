"""After any history, a course's records equal those of a fresh course given the final state."""

import os
import re
import shutil
import sys
from dataclasses import replace
from itertools import count

import pytest
from bs4 import BeautifulSoup
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule
from sqlalchemy import Engine, event

from tests.grading.histories import CourseMachine, run_histories
from tests.grading.tiny import CODE, LESSON, Tiny, Work

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="a run is killed in a fork"),
]

STUDENTS = ("ada", "bob")
ESSAYS = ("", "Because.", "It depends on $a$.")
CHANGES = [{}, {"name": "copy (1).ipynb"}]
CHANGES += [{"code": code} for code in CODE] + [{"essay": essay} for essay in ESSAYS]
KILLABLE = [["autograde"], ["generate_feedback", "release_feedback"]]
KILLED = 9


class Regrades(CourseMachine):
    """Does things to a real course, and keeps beside it the little that should matter."""

    def __init__(self):
        super().__init__()
        self.work = {}  # by student: what they last handed in
        self.shown = {}  # by student: the work and the lesson that Formgrader shows
        self.marks = {}  # by student, cell and answer: the score and the comment
        self.numbers = count()

    @initialize(code=st.sampled_from([*CODE]))
    def begin(self, code):
        self.submit("ada", {"code": code})
        self.grade(stock=False, force=False)

    @rule(student=st.sampled_from(STUDENTS), change=st.sampled_from(CHANGES))
    def submit(self, student, change):
        self.work[student] = replace(self.work.get(student, Work()), **change)
        self.tiny.submit(student, **vars(self.work[student]))
        self.tiny.collect()

    @precondition(lambda self: self.shown)
    @rule(which=st.integers(0, 1), is_essay=st.booleans(), share=st.sampled_from([0, 0.5, 1]))
    def mark(self, which, is_essay, share):
        """Mark what Formgrader shows, which may be an older submission than the collected one."""
        student = sorted(self.shown)[which % len(self.shown)]
        cell, field = ("why", "essay") if is_essay else ("check_twice", "code")
        points = self.tiny.lesson.why if is_essay else self.tiny.lesson.twice
        given = share * points, f"Remark {next(self.numbers)}."
        self.tiny.mark(student, cell, *given)
        self.marks[student, cell, getattr(self.shown[student], field)] = given

    @rule(part=st.sampled_from(["question", "extra", "seed", "why", "twice"]), n=st.integers(1, 3))
    def correct(self, part, n):
        values = {"question": f"Why, {n}?", "extra": not self.tiny.lesson.extra}
        self.tiny.release(**{part: values.get(part, n)})

    @rule(stock=st.booleans(), force=st.booleans())
    def grade(self, stock, force):
        if stock:
            assert self.tiny.stock("autograde", force=force)["success"]
        else:
            self.tiny.run("grade", LESSON)
        assert all(result.graded for result in self.tiny.results().values())
        self.shown = dict(self.work)

    @rule()
    def feedback(self):
        is_ready = all(self.tiny.results()[student].graded for student in self.work)
        self.tiny.run("feedback", LESSON, status=0 if is_ready else 1)

    @rule(steps=st.sampled_from(KILLABLE), countdown=st.integers(2, 12))
    def kill(self, steps, countdown):
        killed(self.tiny, steps, countdown)
        for student, result in self.tiny.results().items():
            if result.graded:
                self.shown[student] = self.work[student]
            elif not (self.tiny.folder(student, "autograded") / f"{LESSON}.ipynb").exists():
                self.shown.pop(student, None)

    def marks_in_force(self, student):
        """By cell: the score, if it fits the points, and the comment."""
        work, lesson = self.work[student], self.tiny.lesson
        cells = {"why": (work.essay, lesson.why), "check_twice": (work.code, lesson.twice)}
        return {
            cell: (given[0] if given[0] <= points else None, given[1])
            for cell, (answer, points) in cells.items()
            if (given := self.marks.get((student, cell, answer)))
        }

    @invariant()
    def no_score_is_wrong(self):
        for student, result in self.tiny.results().items():
            earned = self.tiny.lesson.twice * self.work[student].code.startswith("right")
            marks = self.marks_in_force(student)
            given = {cell: score for cell, (score, _) in marks.items() if score is not None}
            score = given.get("check_twice", earned) + given.get("why", 0)
            assert not result.graded or result.score == score

    def finish(self):
        self.grade(stock=False, force=False)
        for student in self.work:  # a person looks at each lapsed override, and gives none
            if self.tiny.stored(student)["check_twice"][2]:
                comment = self.marks_in_force(student).get("check_twice", (None, None))[1]
                self.tiny.mark(student, "check_twice", None, comment)
        self.feedback()
        lived = records_of(self.tiny, self.work)
        assert all(lived["feedback"].values())
        assert lived == records_of(self.fresh_course(self.folder / "fresh"), self.work)

    def fresh_course(self, root):
        fresh = Tiny(root, self.tiny.lesson)
        fresh.release()
        for student, work in self.work.items():
            fresh.submit(student, **vars(work))
        fresh.collect()
        fresh.run("grade", LESSON)
        for student in self.work:
            for cell, given in self.marks_in_force(student).items():
                fresh.mark(student, cell, *given)
        fresh.run("feedback", LESSON)
        return fresh


def killed(tiny, steps, countdown):
    """Run the steps in a fork that ends, with no clean-up, at its so-manieth commit or write."""
    if (child := os.fork()) == 0:
        status = 1
        try:
            _die_at(countdown, str(tiny.root))
            for step in steps:
                done = tiny.stock(step, **{"force": True} if step != "release_feedback" else {})
                assert done["success"] or step == "generate_feedback"  # which needs current grades
            status = 0
        finally:
            os._exit(status)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, KILLED)
    return status == KILLED


def _die_at(countdown, root):
    pid = os.getpid()

    def tick(*_):
        nonlocal countdown
        countdown -= 1
        if countdown == 0 and os.getpid() == pid:
            os._exit(KILLED)

    def on_event(name, arguments):
        if name in ("os.rename", "shutil.rmtree", "shutil.copyfile") and root in str(arguments[0]):
            tick()

    event.listen(Engine, "commit", tick)
    sys.addaudithook(on_event)


def records_of(tiny, students):
    def without_history(page):
        return re.sub(
            r"This is attempt \d+ of [^.]*\.", "", BeautifulSoup(page, "html.parser").text
        ).split()

    return {
        "gradebook": {student: tiny.stored(student) for student in students},
        "export": {who: row | {"timestamp": ""} for who, row in tiny.export().items()},
        "sheet": tiny.report(),
        "feedback": {
            student: [*map(without_history, tiny.fetch_feedback(student).values())]
            for student in students
        },
    }


def test_only_the_final_state_counts(released_tiny, tmp_path):
    run_histories(Regrades, released_tiny, tmp_path, histories=3, steps=14)


def test_a_regrade_that_is_killed_at_any_point_loses_nothing(tiny, tmp_path):
    tiny.place("ada", code="wrong")
    tiny.run("grade", LESSON)
    tiny.mark("ada", "why", 1)
    tiny.mark("ada", "check_twice", 0.5)
    tiny.place("ada", code="right")
    old = tiny.stored("ada")
    new = old | {"check_twice": (2, None, False)}
    seen = []
    for countdown in count(1):
        copy = Tiny(shutil.copytree(tiny.root, tmp_path / f"copy{countdown}"))
        if not killed(copy, ["autograde"], countdown):
            break
        result, stored = copy.results()["ada"], copy.stored("ada")
        assert stored in (old, new)
        assert not result.graded or result.score == 3
        if (state := (stored == new, result.why)) not in seen:
            seen.append(state)
            copy.run("grade", LESSON)
            assert (copy.stored("ada"), copy.results()["ada"].score) == (new, 3)
    assert len(seen) == 3, seen  # before the scores, between them and the notebook, and after
