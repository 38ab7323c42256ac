"""The `terralabel` command, put together from the features' commands."""

import sys

import typer

from terralabel.app import registry
from terralabel.app.core.terminal import keep_output_printable
from terralabel.app.core.validation import in_plain_words
from terralabel.app.errors import Problem

cli = typer.Typer(
    help="Label a large pool of images with few labels.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for commands in registry.load(registry.COMMANDS):
    cli.add_typer(commands)


def main() -> None:
    keep_output_printable()
    try:
        cli(prog_name="terralabel")
    except Exception as error:
        from pydantic import ValidationError
        from sqlalchemy.exc import DatabaseError

        match error:
            case Problem() | OSError():
                cause = str(error)
            case DatabaseError():
                cause = f"The workspace's database failed: {error.orig}"
            case ValidationError():
                cause = in_plain_words(error.errors())
            case _:
                raise
        sys.exit(f"Error: {cause}")


if __name__ == "__main__":
    main()
