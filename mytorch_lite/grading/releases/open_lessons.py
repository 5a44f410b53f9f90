"""A lesson's package holds the answers of earlier lessons, and those may still be open."""

from datetime import timedelta

from nbgrader.api import Gradebook
from nbgrader.coursedir import CourseDirectory

from mytorch_lite.grading.course import settings_of
from mytorch_lite.grading.records.deadlines import Deadlines, LatePolicy
from mytorch_lite.grading.times import show_time, utc_now


def open_lessons(course: CourseDirectory, lesson: str, gradebook: Gradebook) -> list[str]:
    """Return a warning for each lesson before `lesson` on which someone can still earn points."""
    policy = LatePolicy(config=settings_of(course))
    leeway = max(timedelta(hours=policy.grace_hours), timedelta(days=policy.cutoff_days or 0))
    warnings = []
    for name in sorted(each.name for each in gradebook.assignments if each.max_score):
        if not (name[:1].isdigit() and name < lesson):
            continue
        deadlines = Deadlines(course, name, gradebook)
        warning = f"Its package holds the answers of {name}, which"
        if deadlines.usual is None:
            warnings.append(f"{warning} has no deadline. `mytorch-lite due {name} WHEN` sets one.")
            continue
        dates = {"the class": deadlines.usual} | deadlines.extended
        if still_open := {who: due for who, due in dates.items() if due + leeway > utc_now()}:
            due, who = max(still_open.values()), ", ".join(still_open)
            how, until = ("is open", due) if due > utc_now() else ("takes late work", due + leeway)
            warnings.append(f"{warning} {how} until {show_time(until, policy.timezone)} for {who}.")
    return warnings
