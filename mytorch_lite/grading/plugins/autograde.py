"""The one grader, behind `mytorch-lite grade`, `nbgrader autograde` and Formgrader."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import nbformat
from nbconvert.exporters.exporter import ResourcesDict
from nbformat import NotebookNode, v4
from nbgrader.api import Gradebook, MissingEntry, SubmittedAssignment, SubmittedNotebook
from nbgrader.converters import Autograde
from nbgrader.utils import rmtree, setenv
from sqlalchemy.exc import SAWarning
from traitlets.utils.importstring import import_item

from mytorch_lite.course.errors import UserError
from mytorch_lite.course.files import delete_file, write_whole
from mytorch_lite.course.notebook.cells import KEY
from mytorch_lite.course.notebook.notes import Notes
from mytorch_lite.grading.course import open_gradebook
from mytorch_lite.grading.formgrader.graded_notebook import add_notice, escape_unsafe_prose
from mytorch_lite.grading.judging.reuse import earlier_run, run_or_reuse
from mytorch_lite.grading.messages import cause_of, printable
from mytorch_lite.grading.preparation import copy_files, prepare_lesson
from mytorch_lite.grading.readiness import check_grader, prepare_grading
from mytorch_lite.grading.records.attempts import last_run
from mytorch_lite.grading.records.provenance import AssignmentSpec
from mytorch_lite.grading.records.receipts import Receipt, read_receipts
from mytorch_lite.grading.records.submitted_folder import rounds_of_grading
from mytorch_lite.grading.records.tables import ROSTER_MARK, exists
from mytorch_lite.grading.records.write_scores import save_scores
from mytorch_lite.grading.submission import Contents, Submission, timestamp_or_none


class Grader(Autograde):
    """Takes nbgrader's settings, and leaves its files and gradebook as nbgrader would."""

    def init_notebooks(self) -> None:
        """Do nothing. nbgrader would miss a folder with no notebook, and an id like "Zoë [2]"."""

    def convert_notebooks(self) -> None:
        """Grade what is new or out of date. `hooks` has locked the course."""
        failed = []
        with closing(self):
            for waiting in rounds_of_grading(self.coursedir, self.force):
                for warning in check_grader(self.config, waiting[0].source):
                    self.log.warning("%s", warning)
                self.prepare(waiting[0])
                failed += [each.student for each in waiting if not self.try_to_grade(each)]
        if failed:
            raise UserError(f"Not graded, for the causes above: {', '.join(failed)}")

    def prepare(self, submission: Submission) -> None:
        """Set up all that the submissions of its assignment share, unless that has been done."""
        if submission.assignment not in self._contexts:
            with self._gradebook:
                spec = self._spec_of(submission.assignment)
            contexts = prepare_grading(spec, submission.source, self.config, self._clean_up)
            self._contexts[submission.assignment] = contexts

    def close(self) -> None:
        self._contexts.clear()
        self._clean_up.close()

    def try_to_grade(self, submission: Submission) -> bool:
        try:
            self.grade(submission)
        except Exception as error:  # whatever it is, the next student's grade does not depend on it
            self.log.error("%s", printable(f"{submission.student}: not graded: {cause_of(error)}"))
            self.log.debug("It was raised here:", exc_info=True)
            return False
        return True

    def grade(self, submission: Submission) -> None:
        """Grade a submission, even if its grade is current. The caller holds the course's lock."""
        self.log.info("Autograding %s", submission.submitted)
        self.prepare(submission)
        with self._gradebook as gradebook:  # closing it leaves it fit to be used again
            spec = self._spec_of(submission.assignment)
            handed_in = submission.contents()
            entry = self._enrol(submission, gradebook)
            receipts = read_receipts(gradebook, SubmittedNotebook.assignment_id == entry.id)
            notebooks = {
                notebook.name: notebook
                for notebook in entry.notebooks
                if fnmatchcase(notebook.name, self.coursedir.notebook_id)
            }
            olds = {name: receipts.get(notebook.id) for name, notebook in notebooks.items()}
            gradebook.db.commit()  # so that others can write while the kernel runs

            self.notebooks = [str(submission.submitted / f"{name}.ipynb") for name in notebooks]
            self.run_pre_convert_hook()
            now = spec.provenance(handed_in)
            paths = {name: last_run(submission, name, olds.get(name), now) for name in spec.lessons}
            earlier = {name: earlier_run(path) for name, path in paths.items() if not self.force}
            self._lay_out(submission, handed_in, spec, list(notebooks))
            flags = handed_in.oddities
            for name, stored in sorted(notebooks.items()):
                resources = self._resources(submission, name, earlier.get(name))
                graded, receipt = self._run(submission, resources, handed_in, spec, flags)
                save_scores(gradebook, stored, spec.cells[name], graded, olds[name], receipt)
                # Last, since the grade counts as finished once this file bears the stamp.
                if receipt.handed_in:
                    graded.metadata[f"{KEY}_stamp"] = receipt.stamp
                    _write(submission.autograded / f"{name}.ipynb", graded)
                flags = []
        self.set_permissions(submission.assignment, submission.student)
        self.run_post_convert_hook()

    @cached_property
    def _contexts(self) -> dict[str, dict[str, Any]]:
        """Each lesson's `GradingContext`, by assignment and notebook."""
        return {}

    @cached_property
    def _clean_up(self) -> ExitStack:
        return ExitStack()

    @cached_property
    def _gradebook(self) -> Gradebook:
        """One gradebook serves all submissions, since it keeps the queries that it has compiled."""
        return open_gradebook(self.coursedir)

    @cached_property
    def _spec_of(self) -> Callable[[str], AssignmentSpec]:
        """Read once for each assignment, since the course is locked while a grader lives."""
        return cache(lambda name: AssignmentSpec.read(self.coursedir, name, self._gradebook))

    def _enrol(self, submission: Submission, gradebook: Gradebook) -> SubmittedAssignment:
        """Return the submission's entry in the gradebook, which is made if need be."""
        try:
            gradebook.find_student(submission.student)
        except MissingEntry:
            if not self.create_student or exists(gradebook, ROSTER_MARK):
                raise UserError("there is no such student on the roster") from None
            gradebook.add_student(submission.student)
        try:
            entry = gradebook.find_submission(submission.assignment, submission.student)
        except MissingEntry:
            with catch_warnings(action="ignore", category=SAWarning):  # about nbgrader's own code
                entry = gradebook.add_submission(submission.assignment, submission.student)
        if not entry.notebooks:
            raise UserError(f"{submission.assignment} has not been generated")
        entry.timestamp = timestamp_or_none(submission.submitted)
        return entry

    def _lay_out(
        self, submission: Submission, handed_in: Contents, spec: AssignmentSpec, names: list[str]
    ) -> None:
        """Fill the folder in which the notebooks run."""
        folder = submission.autograded
        if folder.exists() and self.coursedir.notebook_id == "*":
            rmtree(str(folder))
        folder.mkdir(parents=True, exist_ok=True)
        for name in names:
            delete_file(folder / f"{name}.ipynb")
        theirs = {Path(name) for name in self.exclude_overwriting.get(submission.assignment, [])}
        copy_files(submission, handed_in, spec.files.keys() - theirs)

    def _resources(
        self, submission: Submission, name: str, earlier: NotebookNode | None
    ) -> ResourcesDict:
        ids = {"student": submission.student, "assignment": submission.assignment, "notebook": name}
        return ResourcesDict(
            unique_key=name,
            metadata=ResourcesDict(name=name, path=str(submission.autograded)),
            nbgrader=ids | {"db_url": self.coursedir.db_url},
            mytorch_lite=self._contexts[submission.assignment].get(name),
            earlier_run=earlier,
        )

    def _run(
        self,
        submission: Submission,
        resources: ResourcesDict,
        handed_in: Contents,
        spec: AssignmentSpec,
        flags: list[str],
    ) -> tuple[NotebookNode, Receipt]:
        name, provenance = resources["unique_key"], spec.provenance(handed_in)
        file = Path(f"{name}.ipynb")
        if name in spec.lessons:
            notebook = prepare_lesson(submission, name, handed_in, spec)
            # Rebuilding has done what nbgrader's own would do.
            stock = Autograde.sanitize_preprocessors.default()
            added = [step for step in self.sanitize_preprocessors if step not in stock]
            notebook = self._apply(added, notebook, resources)
        elif file in handed_in.files:
            notebook = nbformat.read(submission.submitted / file, as_version=4)
            notebook = self._apply(self.sanitize_preprocessors, notebook, resources)
            _write(submission.autograded / file, notebook)
        else:
            flags = [*flags, f"{file} is missing, so it scores 0."]
            self.log.warning("%s: %s", submission.student, flags[-1])
            points = {key: cell.points for key, cell in spec.cells[name].items()}
            zeros: dict[str, Any] = {key: 0.0 for key in points if points[key] is not None}
            receipt = Receipt(provenance, handed_in=False, scores=zeros, flags=flags)
            return v4.new_notebook(), receipt

        with setenv(NBGRADER_EXECUTION="autograde"):
            run = partial(self._apply, self.autograde_preprocessors, resources=resources)
            conditions = spec.conditions(handed_in)
            notebook = run_or_reuse(notebook, conditions, resources["earlier_run"], run)
        notes = Notes.of(notebook)
        notes.flags += flags
        for kind in (notes.flags, notes.repairs, notes.remarks):
            kind[:] = map(printable, kind)
        for note in [*notes.flags, *notes.repairs]:
            self.log.warning("%s: %s", submission.student, note)
        receipt = Receipt.of(notebook, provenance)
        if name in spec.lessons:
            escape_unsafe_prose(notebook)
        add_notice(notebook)
        return notebook, receipt

    def _apply(self, steps: list[Any], notebook: NotebookNode, resources: Any) -> NotebookNode:
        for step in steps:
            step = import_item(step) if isinstance(step, str) else step
            step = step(parent=self) if isinstance(step, type) else step
            notebook, resources = step(notebook, resources)
        return notebook


def _write(path: Path, notebook: NotebookNode) -> None:
    delete_file(path)  # it may be read-only, or a link that the student's code has made
    write_whole(path, f"{v4.writes_json(notebook)}\n".encode(errors="replace"))
