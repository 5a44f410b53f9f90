from datetime import datetime, timedelta

import pytest

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.records.deadlines import LatePolicy
from mytorch_lite.grading.times import in_utc, read_time, utc_now


@pytest.mark.parametrize(
    "text",
    [
        "2025-10-03 17:00 -0400",
        "2025-10-03T17:00-04:00",
        "2025-10-03T21:00:00Z",
        "2025-10-03 21:00:00.000000 UTC",
        "2025-10-03 17:00 EDT",
        "2025-10-03 23:00 UTC+2",
        "2025-10-03 5pm UTC-4",
        "2025-10-04 02:30 +05:30",
        "Oct 3, 2025 at 5pm ET",
        "Friday, 3 October 2025, 5:00 PM america/new_york",
        "3 Oct 2025 9am AoE",
        "2025-10-03 23:00",
        "  3 October 2025   2pm   PDT ",
        "2025-10-03 noon America/Adak",
    ],
)
def test_a_time_is_the_instant_that_was_meant(text):
    assert in_utc(read_time(text, "Europe/Berlin")) == datetime(2025, 10, 3, 21)


@pytest.mark.parametrize("text", ["2025-10-13", "13/10/2025", "10/13/2025", "13.10.2025 UTC"])
def test_a_day_alone_means_its_end(text):
    assert in_utc(read_time(text, "UTC")) == datetime(2025, 10, 13, 23, 59, 59)


@pytest.mark.parametrize("days", [-100, 3, 100])
def test_with_no_year_it_is_the_nearest(days):
    day = utc_now() + timedelta(days=days)
    assert read_time(f"{day:%d %B} 12:00 UTC").date() == day.date()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("2025-10-03 17:00", "no time zone"),
        ("2025-10-03 17:00 CST", "unknown or ambiguous"),
        ("2025-10-03 17:00 Mars/Olympus", "cannot read"),
        ("03/04/2026 17:00 UTC", "may be 04 March or 03 April"),
        ("Thursday 3 October 2025 17:00 UTC", "is a Friday"),
        ("Friday 5pm UTC", "needs a month, a day"),
        ("2025-10-03 17:00 UTC EDT", "one zone"),
        ("2025-11-02 01:30 America/New_York", "clocks change"),
        ("2025-03-09 02:30 America/New_York", "clocks change"),
        ("3 October 2025 midnight UTC", "cannot read"),
        ("2025-02-30 UTC", "cannot read"),
        ("", "cannot read"),
    ],
)
def test_a_time_that_is_in_doubt_is_refused(text, cause):
    with pytest.raises(UserError, match=cause):
        read_time(text)


@pytest.mark.parametrize(
    ("hours", "penalty"), [(0, 0), (1, 0), (1.01, 1), (24, 1), (25, 2), (72, 3), (72.01, 10)]
)
def test_the_late_policy(hours, penalty):
    policy = LatePolicy(grace_hours=1, share_per_day=0.1, cutoff_days=3)
    assert policy.late_submission_penalty("ada", 10, hours * 3600) == penalty
    assert LatePolicy().late_submission_penalty("ada", 10, hours * 3600) == 0
