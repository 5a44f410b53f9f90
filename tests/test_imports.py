"""Imports run one way, from the command line down to the framework."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from mytorch_lite.course.resources import PACKAGE, ROOT

MAY_IMPORT = {
    "framework": set(),
    "gpt2": {"framework"},
    "course": {"framework"},  # the modules directly in it, which every tool shares
    "checks": {"framework", "course"},
    "widgets": {"framework", "course", "checks"},
    "course.notebook": {"framework", "course", "checks"},
    "capstone": {"framework", "gpt2", "course", "checks", "widgets", "course.notebook"},
    "course.authoring": {"course", "course.notebook"},
    "course.learner": {"course", "course.notebook"},
    "course.site": {
        *("framework", "course", "checks", "widgets", "capstone"),
        *("course.notebook", "course.authoring", "course.learner"),
    },
    "course.__init__": {"course", "course.learner"},  # what a lesson imports to save its work
    "grading": {"course", "checks", "course.notebook", "course.authoring"},
    "cli": {"course", "course.authoring", "course.learner", "course.site", "grading"},
}


def layer_of(module):
    parts = module.split(".")[1:]
    folders = (".".join(parts[:2]), ".".join(parts[:1]))
    return next((folder for folder in folders if folder in MAY_IMPORT), "framework")


def imported_by(layer):
    for path in PACKAGE.rglob("*.py"):
        if layer_of(".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)) != layer:
            continue
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_below_it(layer):
    modules = list(imported_by(layer))
    assert modules
    allowed = MAY_IMPORT[layer] | {layer}
    ours = [module for module in modules if module.startswith("mytorch_lite")]
    assert [module for module in ours if layer_of(module) not in allowed] == []


def test_the_framework_needs_numpy_alone():
    packages = {module.partition(".")[0] for module in imported_by("framework")}
    assert packages - sys.stdlib_module_names == {"mytorch_lite", "numpy"}


@pytest.mark.parametrize(("folder", "other"), [("tests", "benchmarks"), ("benchmarks", "tests")])
def test_tests_and_benchmarks_do_not_import_each_other(folder, other):
    sources = {p.name: p.read_text(encoding="utf-8") for p in (ROOT / folder).rglob("*.py")}
    imports = re.compile(rf"^\s*(from|import) {other}\b", re.MULTILINE)
    assert sources
    assert [name for name, source in sources.items() if imports.search(source)] == []


def test_all_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    declared = {canonicalize_name(Requirement(line).name) for line in project["dependencies"]}
    packages = {module.partition(".")[0] for layer in MAY_IMPORT for module in imported_by(layer)}
    homes = packages_distributions()
    assert {
        package
        for package in packages - sys.stdlib_module_names - {"mytorch_lite"}
        if not declared & {*map(canonicalize_name, homes[package])}
    } == set()
