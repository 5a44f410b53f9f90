"""The course's name and its exchange. The students' servers and the course both read this."""

import json
from pathlib import Path

c = get_config()  # noqa: F821 (nbgrader provides it)

course = json.loads((Path(__file__).parents[1] / "course.json").read_text(encoding="utf-8"))
c.CourseDirectory.course_id = course["id"]
if "://" in course["exchange"]:
    from ngshare_exchange import configureExchange

    configureExchange(c, course["exchange"])
else:
    c.Exchange.root = course["exchange"]
