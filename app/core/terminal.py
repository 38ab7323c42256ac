"""What every command shares. Imports stay light, so that `--help` is instant."""

import codecs
import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

WorkspaceOption = Annotated[
    Path,
    typer.Option("--workspace", envvar="TERRALABEL_WORKSPACE", help="Folder that holds the data."),
]
DEFAULT_WORKSPACE = Path("terralabel-data")
AttachedOption = Annotated[bool, typer.Option(hidden=True, help="Stop when input closes.")]
ProjectArgument = Annotated[str, typer.Argument(metavar="PROJECT", help="The project's slug.")]

# What a terminal obeys instead of showing, but for tabs and line ends; and the marks that reverse
# the direction of text.
CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)")


def printable(text: str) -> str:
    """With control characters spelt out as JSON spells them, so that JSON keeps its meaning."""
    return CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


def keep_output_printable() -> None:
    """From now on no name in a file or a workspace can steer the terminal, whoever prints it."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Redirected output has the system's code page on Windows, which lacks most letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    sys.stdout, sys.stderr = _PrintableText(sys.stdout), _PrintableText(sys.stderr)


class _PrintableText:
    def __init__(self, stream: TextIO) -> None:
        # By this name Rich finds the bare stream, for the colours of help and of progress bars.
        self.rich_proxied_file = stream
        # An export that goes to a file or a pipe must keep every byte.
        self.buffer = _PrintableBytes(self) if stream.isatty() else stream.buffer

    def write(self, text: str) -> int:
        self.rich_proxied_file.write(printable(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.rich_proxied_file, name)


class _PrintableBytes:
    def __init__(self, text: _PrintableText) -> None:
        self.text = text

    def writelines(self, pieces: Iterable[bytes]) -> None:
        for piece in codecs.iterdecode(pieces, "utf-8", "backslashreplace"):
            self.text.write(piece)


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
            bar, completed=fraction, description=escape(printable(message or title))
        )
