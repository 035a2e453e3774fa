"""From what the user names on the command line to a validated Rig."""

from __future__ import annotations

import io
import os
import runpy
import sys
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML

from ..values import limits
from ..values.document import Document
from ..values.errors import InputError, Problem, ProblemKind, RigError, quoted, suggestion
from ..values.fields import Spec, explain, null_means_default
from ..values.text import read_text
from .references import change_before_run
from .rig import Rig
from .sections import FORMAT, SECTIONS


def shipped_rigs() -> dict[str, Path]:
    # config/ is beside the package in a checkout, and under the prefix's share/ in any kind of installation.
    around = Path(__file__).resolve().parents[2:7]
    folders = [
        around[0] / "config",
        *(prefix / "share" / "hitl_sim" / "config" for prefix in (*around, Path(sys.prefix))),
    ]
    folder = next((folder for folder in folders if (folder / "oscillator.yaml").is_file()), None)
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))} if folder else {}


def find_rig(source: str | Path) -> tuple[Path, str]:
    """Returns the file that `source` means, and the function's name if it is a Python rig."""
    text = str(source)
    file, _, function = text.rpartition(":")
    if file.endswith(".py"):
        return Path(os.path.expanduser(file)), function
    if text.endswith(".py"):
        raise InputError(f"{text}: name the function that returns the Rig, as in {text}:make_rig")
    path, shipped = Path(os.path.expanduser(text)), shipped_rigs()
    if text in shipped and not path.is_file():
        return shipped[text], ""
    if len(text) < limits.NAME_LENGTH and not path.suffix and not path.exists():
        raise InputError(f"{text}: no such file or shipped rig{suggestion(text, shipped)}")
    return path, ""


def load_rig(source: str | Path, changes: Mapping[str, Any] | None = None) -> Rig:
    """Loads a YAML file, a shipped rig by its name, or `FILE.py:FUNCTION`, and sets parameter paths in it."""
    path, function = find_rig(source)
    rig = _run_python(path, function) if path.suffix == ".py" else parse_rig(read_text(path, limits.FILE_BYTES), path)
    if not changes:
        return rig
    try:
        return change_before_run(rig, changes, path.parent)
    except RigError as error:
        raise RigError(problem._replace(origin="--set") for problem in error.problems) from None


def _merged(base: Any, changes: Any) -> Any:
    """Lays keys over those of the base. Lists of events, checks and plots follow the base's."""
    if isinstance(base, list) and isinstance(changes, list):
        return [*base, *changes]
    if not isinstance(changes, dict) or not isinstance(base, Spec | dict):
        return changes
    keys = base.given() if isinstance(base, Spec) else dict(base)
    if "type" in getattr(type(base), "model_fields", ()):
        keys["type"] = base.type  # type: ignore[union-attr]
    values = dict(base)  # with the defaults
    for key, value in changes.items():
        can_unset = null_means_default(type(base), key) if isinstance(base, Spec) else key in base
        if value is None and can_unset:
            keys.pop(key, None)
        else:
            keys[key] = _merged(values.get(key), value)
    return keys


def _extend(document: Document, path: Path, depth: int) -> dict[str, Any]:
    keys = dict(document.data)
    if (name := keys.pop("extends", None)) is None:
        return keys
    try:
        if not isinstance(name, str) or depth >= limits.EXTENSIONS:
            raise InputError(
                f"needs one YAML file or shipped rig, in a chain of at most {limits.EXTENSIONS} with no circle"
            )
        base = shipped_rigs().get(name, path.parent / name)
        text = read_text(base, limits.FILE_BYTES)
    except InputError as error:
        raise RigError([document.locate(Problem(("extends",), f"{error}{suggestion(name, shipped_rigs())}"))]) from None
    filled = {key: value for key, value in keys.items() if (key,) not in document.blanks}
    return dict(_merged(parse_rig(text, base, depth + 1), filled))


def _hidden_problems(keys: dict[str, Any], found: list[Problem], context: dict[str, Path]) -> list[Problem]:
    """Finds the wrong names in the elements that are otherwise sound, which a bad value elsewhere has hidden."""
    faulty = {problem.location[1] for problem in found if len(problem.location) > 1 and problem.location[0] in SECTIONS}
    if any(len(problem.location) < 2 for problem in found):  # a whole section is in doubt
        return []
    sound = {
        section: {name: element for name, element in keys[section].items() if name not in faulty}
        for section in SECTIONS
        if isinstance(keys.get(section), dict)
    }
    try:
        Rig.model_validate(sound, context=context)
    except ValidationError as error:
        known = {problem.location for problem in found}
        return [
            problem
            for problem in explain(Rig, error)
            if problem.kind in (ProblemKind.UNKNOWN_NAME, ProblemKind.TAKEN)
            and problem.subject not in faulty
            and problem.location not in known
        ]
    return []


def parse_rig(text: str, path: Path, depth: int = 0) -> Rig:
    document = Document(text, str(path))
    if not isinstance(document.data, dict):
        raise RigError([document.locate(Problem((), "a rig file has sections such as 'joints:'; this one has none"))])
    problems = document.problems
    keys, context = _extend(document, path, depth), {"folder": path.parent}
    try:
        rig = Rig.model_validate(keys, context=context)
    except ValidationError as error:
        found = explain(Rig, error)
        problems += map(document.locate, dict.fromkeys([*found, *_hidden_problems(keys, found, context)]))
    if problems:
        raise RigError(sorted(problems, key=document.line_of))
    return rig


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    """Reads `PATH=VALUE` texts as changes. Each value is read as in a rig file."""
    changes = {}
    for assignment in assignments:
        path, equals, value = assignment.partition("=")
        if not equals or not value.strip():
            raise InputError(f"{quoted(assignment)} must have the form PATH=VALUE, as in coil.stiffness=200")
        changes[path.strip()] = Document(value, path).data
    return changes


def _run_python(path: Path, function: str) -> Rig:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)  # so that it can import its neighbours
    try:
        names = runpy.run_path(str(path), run_name=path.stem)
        factory = names.get(function)
        rig = factory() if callable(factory) else None
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        line = lines[-1] if lines else getattr(error, "lineno", 1)
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        raise InputError(f"{path}:{line}: {kind}{error}") from error
    if not callable(factory):
        own = [name for name, value in names.items() if getattr(value, "__module__", None) == path.stem]
        raise InputError(f"{path}: there is no function {quoted(function)}{suggestion(function, own)}")
    if not isinstance(rig, Rig):
        raise InputError(f"{path}: {function}() must return a Rig, not {quoted(rig)}")
    return rig


def load_with_options(source: str, assignments: Iterable[str], duration: str) -> Rig:
    """Loads a rig as the commands and nodes take it: with --set and --duration."""
    changes = parse_assignments(assignments)
    if duration:
        changes["simulation.duration"] = duration
    return load_rig(source, changes)


def as_yaml(rig: Rig) -> str:
    """Returns a rig file in SI that stands alone: tables from other files are written into it."""
    data = rig.as_data()
    if "<Python function" in repr(data):
        raise InputError("a rig with Python functions cannot be written as a file")
    text, writer = io.StringIO(), YAML(typ="safe", pure=True)
    writer.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    writer.width = 120
    writer.dump({"format": FORMAT, **data}, text)
    return text.getvalue()
