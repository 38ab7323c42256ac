"""The one place that finds the features' parts.

A feature is a folder of this package. Any of these modules in it is picked up:

| Module | Holds | Used by |
|---|---|---|
| `tables` | SQLAlchemy tables | the workspace and migrations |
| `api` | `router`, mounted under `/api/v1` | the server |
| `pages` | `router`, and optionally `TABS` | the server |
| `tasks` | `TASKS`, the job kinds it runs, and optionally `CHORES` | the worker |
| `commands` | `commands`, a Typer app with light imports | the command line |
| `extractors` | `extractor`, features that it can compute by name | the pool |
| `label_readers` | `READERS`, kinds of label file | label imports |
| `export_formats` | `FORMATS` | exports |
| `offers` | `offer`, samples it wants asked ahead of the ranking | the queue |
"""

import gc
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType


@cache
def parts(name: str) -> tuple[ModuleType, ...]:
    """Every feature's module of this name, in the features' alphabetical order."""
    found = sorted(Path(__file__).parent.glob(f"*/{name}.py"))
    # Importing makes many objects and no garbage: collecting would take a sixth of the time.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return tuple(import_module(f"{__package__}.{path.parent.name}.{name}") for path in found)
    finally:
        if collecting:
            gc.enable()
