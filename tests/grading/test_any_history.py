"""After any history, a course's records equal those of a fresh course given the final state."""

import os
import random
import shutil
import sys
from itertools import count

import pytest
from sqlalchemy import Engine, event

from tests.grading.tiny import CODE, LESSON, Tiny, Work

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="a run is killed in a fork"),
]

STUDENTS = ("ada", "bob")
ESSAYS = ("", "Because.", "It depends on $a$.")
SEEDS = range(int(os.environ.get("HISTORIES", 2)))
STEPS = 24
KILLED = 9


class History:
    """Does things to a real course, and keeps beside it the little that should matter."""

    def __init__(self, tiny, seed):
        self.tiny, self.random, self.log, self.deck = tiny, random.Random(seed), [], []
        self.work = {}  # by student: what they last handed in
        self.shown = {}  # by student: the work and the lesson that Formgrader shows
        self.marks = {}  # by student, cell and answer: the score and the comment

    def step(self):
        if not self.deck:  # each move comes up in each round, in any order
            self.deck = [self.submit, self.mark, self.submit, self.mark, self.submit]
            self.deck += [self.grade, self.grade, self.kill, self.kill]
            self.deck += [self.correct, self.change_points, self.feedback]
            self.random.shuffle(self.deck)
        move = self.deck.pop()
        self.log.append(move.__name__)
        move()
        self.assert_no_score_is_wrong()

    def submit(self):
        student, pick = self.random.choice(STUDENTS), self.random.choice
        work = vars(self.work.get(student, Work(pick([*CODE])))) | pick(
            [{}, {"code": pick([*CODE])}, {"essay": pick(ESSAYS)}, {"name": "copy (1).ipynb"}]
        )
        self.work[student] = Work(**work)
        self.tiny.submit(student, **work)
        self.tiny.collect()

    def mark(self):
        """Of what Formgrader shows, which may be an older submission than the collected one."""
        if not self.shown:
            return
        student = self.random.choice(sorted(self.shown))
        cell, field = self.random.choice([("why", "essay"), ("check_twice", "code")])
        points = self.tiny.lesson.why if cell == "why" else self.tiny.lesson.twice
        given = self.random.choice([0, points / 2, points]), f"Remark {len(self.log)}."
        self.tiny.mark(student, cell, *given)
        self.marks[student, cell, getattr(self.shown[student], field)] = given

    def correct(self):
        extra, question = not self.tiny.lesson.extra, f"Why, {len(self.log)}?"
        changes = [{"question": question}, {"extra": extra}, {"seed": len(self.log)}]
        self.tiny.release(**self.random.choice(changes))

    def change_points(self):
        self.tiny.release(**{self.random.choice(["why", "twice"]): self.random.randint(1, 3)})

    def grade(self):
        if not self.work:
            return
        due = [who for who, result in self.tiny.results().items() if result.to_grade]
        if self.random.random() < 0.3:
            assert self.tiny.stock("autograde", force=self.random.random() < 0.5)["success"]
        else:
            assert f"Graded {len(due)} of" in self.tiny.run("grade", LESSON)
        assert all(result.graded for result in self.tiny.results().values())
        self.shown = dict(self.work)

    def feedback(self):
        if self.work:
            is_ready = all(self.tiny.results()[student].graded for student in self.work)
            self.tiny.run("feedback", LESSON, status=0 if is_ready else 1)

    def kill(self):
        if not self.work:
            return
        steps = self.random.choice([["autograde"], ["generate_feedback", "release_feedback"]])
        was_killed = killed(self.tiny, steps, self.random.randint(2, 12))
        self.log[-1] += f" {steps[0]}" if was_killed else " too late"
        for student, result in self.tiny.results().items():
            if result.graded:
                self.shown[student] = self.work[student]
            elif not (self.tiny.folder(student, "autograded") / f"{LESSON}.ipynb").exists():
                self.shown.pop(student, None)

    def standing_marks(self, student):
        """By cell: the score, if it fits the points, and the comment."""
        work, lesson = self.work[student], self.tiny.lesson
        cells = {"why": (work.essay, lesson.why), "check_twice": (work.code, lesson.twice)}
        return {
            cell: (given[0] if given[0] <= points else None, given[1])
            for cell, (answer, points) in cells.items()
            if (given := self.marks.get((student, cell, answer)))
        }

    def assert_no_score_is_wrong(self):
        """At any moment, an exported score is blank or is the one worked out here."""
        for student, row in self.tiny.export().items():
            earned = self.tiny.lesson.twice * self.work[student].code.startswith("right")
            marks = self.standing_marks(student)
            given = {cell: score for cell, (score, _) in marks.items() if score is not None}
            score = given.get("check_twice", earned) + given.get("why", 0)
            assert row["score"] in ("", str(float(score))), self.log

    def finish(self):
        self.submit()
        self.grade()
        for student in self.work:  # a person looks at each lapsed override, and gives none
            if self.tiny.stored(student)["check_twice"][2]:
                comment = self.standing_marks(student).get("check_twice", (None, None))[1]
                self.tiny.mark(student, "check_twice", None, comment)
        self.feedback()

    def fresh_course(self, root):
        fresh = Tiny(root, self.tiny.lesson)
        fresh.release()
        for student, work in self.work.items():
            fresh.submit(student, **vars(work))
        fresh.collect()
        fresh.run("grade", LESSON)
        for student in self.work:
            for cell, given in self.standing_marks(student).items():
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
    return {
        "gradebook": {student: tiny.stored(student) for student in students},
        "export": {who: row | {"timestamp": ""} for who, row in tiny.export().items()},
        "sheet": tiny.report(),
        "report": (tiny.notebooks / "reports" / f"{LESSON}.html").read_text(encoding="utf-8"),
        "feedback": {student: tiny.fetch_feedback(student) for student in students},
    }


@pytest.mark.parametrize("seed", SEEDS)
def test_only_the_final_state_counts(tiny, tmp_path, seed):
    history = History(tiny, seed)
    history.submit()
    history.grade()
    for _ in range(STEPS):
        history.step()
    history.finish()
    print(*history.log, sep=", ")

    lived = records_of(tiny, history.work)
    fresh = records_of(history.fresh_course(tmp_path / "fresh"), history.work)
    assert all(lived["feedback"].values())
    for name in lived:
        assert lived[name] == fresh[name], name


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
