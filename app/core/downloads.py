"""Hand a streamed file to a client or write it to disk."""

import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.errors import Problem


def started(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """The same pieces, with the first made now, so that a refusal comes before any output."""
    return chain([next(pieces, b"")], pieces)


def attachment(name: str) -> dict[str, str]:
    """Response headers, for a name made from a slug."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def save(pieces: Iterator[bytes], output: Path) -> None:
    """`-` is standard output. A failure leaves an earlier file at `output` as it was."""
    if str(output) == "-":
        sys.stdout.buffer.writelines(pieces)
    elif output.is_dir():
        raise Problem(f"{output} is a folder. Name the file to write.")
    elif output.exists() and not output.is_file():
        with output.open("wb") as device:
            device.writelines(pieces)
    else:
        from rich.console import Console
        from rich.progress import FileSizeColumn, Progress, SpinnerColumn

        console, columns = Console(stderr=True), (SpinnerColumn(), "Writing", FileSizeColumn())
        with (
            Progress(
                *columns, console=console, transient=True, disable=not console.is_terminal
            ) as progress,
            atomic_file(output.resolve()) as file,
        ):
            bar = progress.add_task("", total=None)
            for piece in pieces:
                progress.advance(bar, file.write(piece))
        # A temporary file is private; an export is as readable as the folder it is in.
        output.chmod(output.resolve().parent.stat().st_mode & 0o644 | 0o600)
