"""Warns if a lesson's package would give out the answers of a lesson that is still open."""

from dataclasses import replace
from datetime import timedelta

from mytorch_lite.grading.records.assignment import Records
from mytorch_lite.grading.records.deadlines import Deadlines
from mytorch_lite.grading.times import show_time, utc_now


def open_lessons(records: Records) -> list[str]:
    """Return a warning for each earlier lesson on which someone can still earn points."""
    warnings = []
    for name in sorted(each.name for each in records.gradebook.assignments if each.max_score):
        if not (name[:1].isdigit() and name < records.lesson):
            continue
        deadlines = Deadlines(replace(records, lesson=name))
        policy, warning = deadlines.policy, f"Its package holds the answers of {name}, which"
        if deadlines.usual is None:
            warnings.append(f"{warning} has no deadline. `mytorch-lite due {name} WHEN` sets one.")
            continue
        leeway = max(timedelta(hours=policy.grace_hours), timedelta(days=policy.cutoff_days or 0))
        dates = {"the class": deadlines.usual} | deadlines.extended
        if still_open := {who: due for who, due in dates.items() if due + leeway > utc_now()}:
            due, who = max(still_open.values()), ", ".join(still_open)
            how, until = ("is open", due) if due > utc_now() else ("takes late work", due + leeway)
            warnings.append(f"{warning} {how} until {show_time(until, policy.timezone)} for {who}.")
    return warnings
