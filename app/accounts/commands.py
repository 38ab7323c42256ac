from typing import Annotated

import typer

from terralabel.app.terminal import DEFAULT_WORKSPACE, WorkspaceOption

commands = typer.Typer()


@commands.command()
def token(
    name: Annotated[str, typer.Option(help="What the token is for.")] = "command line",
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print a new admin API token."""
    from terralabel.app.accounts.tokens import first_admin, issue_token
    from terralabel.app.workspace import open_workspace

    with open_workspace(folder).write() as db:
        secret = issue_token(db, first_admin(db), "api", name=name)
    print(secret)


@commands.command()
def link(
    port: Annotated[int, typer.Option(help="The port the server listens on.")] = 8000,
    folder: WorkspaceOption = DEFAULT_WORKSPACE,
) -> None:
    """Print a new one-time sign-in link for the admin."""
    from terralabel.app.accounts.tokens import sign_in_link
    from terralabel.app.workspace import open_workspace

    workspace = open_workspace(folder)
    with workspace.write() as db:
        address = sign_in_link(db, workspace.settings.public_url or f"http://127.0.0.1:{port}")
    print(address)
