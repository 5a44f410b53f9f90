"""Patches nbgrader where it has no setting for what we need. No other module patches it.

A server may have other courses open too. So a patch acts only on a course whose configuration
has called `configure`, and on any other course it calls nbgrader's own code.
"""

import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any

from nbgrader.api import Gradebook
from nbgrader.apps.api import NbGraderAPI
from nbgrader.converters import Autograde, GenerateAssignment, GenerateFeedback
from nbgrader.converters.base import BaseConverter, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.exchange import ExchangeError
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from mytorch_lite.course.errors import UserError
from mytorch_lite.grading.course import course_lock, course_zone, settings_of
from mytorch_lite.grading.submission import timestamp_or_none
from mytorch_lite.grading.times import read_time

# No setting names the classes that nbgrader's commands and Formgrader work with.
_SUBCLASSES = {
    Autograde: "mytorch_lite.grading.plugins.autograde.Grader",
    GenerateAssignment: "mytorch_lite.grading.plugins.generate.LessonGenerator",
    GenerateFeedback: "mytorch_lite.grading.feedback.write.PageWriter",
    NbGraderAPI: "mytorch_lite.grading.formgrader.api.CourseAPI",
}
_FORMGRADER = "nbgrader.server_extensions.formgrader.base"
_configs: dict[Path, Config] = {}  # the newest of each of our courses, by its file


def install_hooks(config: Config, config_file: Path) -> None:
    config.MytorchLite.hooks = True
    _configs[config_file] = config
    _patch_nbgrader()
    if _FORMGRADER in sys.modules:  # only a server has it, and it is slow to import
        _patch_formgrader(sys.modules[_FORMGRADER].BaseHandler)


def _is_ours(config: Config) -> bool:
    return config.get("MytorchLite", {}).get("hooks", False)


def _patch(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method. The new one gets the stock method as its first argument."""

    def replace(new: Callable[..., Any]) -> None:
        stock = getattr(owner, name)
        setattr(owner, name, wraps(stock)(lambda *args, **kwargs: new(stock, *args, **kwargs)))

    return replace


@cache
def _patch_nbgrader() -> None:
    @_patch(BaseConverter, "start")
    def start(stock: Any, converter: BaseConverter) -> None:
        if type(converter) not in _SUBCLASSES or not _is_ours(converter.config):
            return stock(converter)
        converter.__class__ = import_item(_SUBCLASSES[type(converter)])
        try:
            # Formgrader runs this in the server's only thread, which must not wait.
            with course_lock(converter.coursedir, wait=False):
                stock(converter)
        except (UserError, ExchangeError) as error:
            converter.log.error("%s", error)
            raise NbGraderException(str(error)) from error

    @_patch(NbGraderAPI, "__init__")
    def make_api(stock: Any, api: NbGraderAPI, *args: Any, **kwargs: Any) -> None:
        stock(api, *args, **kwargs)
        if type(api) in _SUBCLASSES and _is_ours(settings_of(api.coursedir)):
            api.__class__ = import_item(_SUBCLASSES[type(api)])

    @_patch(CourseDirectory, "get_existing_timestamp")
    def timestamp(stock: Any, course: CourseDirectory, dest_path: str) -> Any:
        """Ignore an unreadable timestamp.txt, which would stop ngshare's `collect` for everyone."""
        is_ours = _is_ours(settings_of(course))
        return timestamp_or_none(Path(dest_path)) if is_ours else stock(course, dest_path)

    @_patch(Gradebook, "update_or_create_assignment")
    def set_due_date(stock: Any, gradebook: Gradebook, name: str, **values: Any) -> Any:
        """Read a due date as `due` does. nbgrader assumes UTC if it has no zone, or has EDT."""
        for config in _configs.values() if isinstance(values.get("duedate"), str) else []:
            course = CourseDirectory(config=config)
            if course.db_url == gradebook.engine.url.render_as_string():
                values["duedate"] = read_time(values["duedate"], course_zone(course) or "UTC")
                break
        return stock(gradebook, name, **values)


@cache
def _patch_formgrader(handler_class: Any) -> None:
    stock_api = handler_class.api.fget

    def api(handler: Any) -> NbGraderAPI:
        """Read the configuration afresh. Formgrader would keep a setting that was removed."""
        formgrader = handler.settings["nbgrader_formgrader"]
        if not _is_ours(formgrader.config):
            return stock_api(handler)
        if not _is_ours(config := formgrader.load_config()):
            raise UserError("nbgrader_config.py fails. `mytorch-lite status` shows the error.")
        course = CourseDirectory(config=config)
        return NbGraderAPI(course, handler.authenticator, parent=formgrader, config=config)

    handler_class.api = property(api)

    @_patch(handler_class, "write")
    def write(stock: Any, handler: Any, chunk: Any) -> None:
        from mytorch_lite.grading.formgrader.page import is_page, with_our_script

        is_ours = is_page(chunk, handler) and _is_ours(settings_of(handler.coursedir))
        stock(handler, with_our_script(chunk, handler) if is_ours else chunk)

    @_patch(handler_class, "write_error")
    def write_error(stock: Any, handler: Any, status_code: int, **details: Any) -> None:
        """Send the message of a UserError, which only our code raises, for our script to show."""
        if isinstance(error := details.get("exc_info", [None, None])[1], UserError):
            handler.set_status(400)
            handler.finish({"message": str(error)})
        else:
            stock(handler, status_code, **details)
