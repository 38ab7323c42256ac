"""What every command shares. Imports stay light, so that `--help` is instant."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

WorkspaceOption = Annotated[
    Path,
    typer.Option("--workspace", envvar="TERRALABEL_WORKSPACE", help="Folder that holds the data."),
]
DEFAULT_WORKSPACE = Path("terralabel-data")
ProjectArgument = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's slug.")]


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, str], None]]:
    """Yields `show(fraction, message)`. The bar goes to standard error, then disappears."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        bar = progress.add_task(title, total=1)
        yield lambda fraction, message: progress.update(
            bar, completed=fraction, description=escape(message or title)
        )
