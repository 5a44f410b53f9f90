"""The small class of the quick tests."""

from tests.term.lms import Student

ADA, ZOE = Student("ada", "Ada", "King", 101), Student("00417", "Zoë", "de la Cruz", 102)
SAM, OTHER_SAM = Student("slee", "Sam", "Lee", 103), Student("slee2", "Sam", "Lee", 104)
STUDENTS = [ADA, ZOE, SAM, OTHER_SAM]
ESSAYS = {"ada": 'No; it "shrinks".\n\nTwo lines.', "00417": "Naïve", "slee": '=HYPERLINK("x")'}
POLICY = [
    'c.LatePolicy.timezone = "Europe/Berlin"',
    "c.LatePolicy.grace_hours = 1",
    "c.LatePolicy.share_per_day = 0.1",
    "c.LatePolicy.cutoff_days = 3",
]
DUE = "2025-10-03 12:00 UTC"
