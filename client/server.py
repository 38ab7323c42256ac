"""A server, and the projects on it."""

import os
from collections.abc import Sequence
from typing import Any, Literal, Self

from terralabel.client.connection import Connection, ServerError
from terralabel.client.project import Project

FeatureChoice = Literal["auto", "built-in"]


def connect(url: str | None = None, token: str | None = None) -> "Server":
    """By default at `TERRALABEL_URL`, with `TERRALABEL_TOKEN`. A wrong one of either fails here."""
    url, token = url or os.getenv("TERRALABEL_URL"), token or os.getenv("TERRALABEL_TOKEN")
    if not url or not token:
        raise ValueError("Give the server's address, and a token from `terralabel token`.")
    connection = Connection(url, token)
    try:
        connection.request("GET", "/projects", params={"limit": 1})
    except ServerError as refusal:
        # A token for predictions alone is good, though it may not list the projects.
        if refusal.status != 403:
            connection.close()
            raise
    return Server(connection)


class Server:
    # Whether it reads this machine's files, which then need no upload.
    is_local = False

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.url = connection.url

    def projects(self) -> list[Project]:
        return [self.project(each["slug"]) for each in self.connection.items("/projects")]

    def project(self, slug: str) -> Project:
        """The slug is the project's part of its pages' addresses."""
        return Project(self, slug)

    def create_project(
        self, name: str, classes: Sequence[str] = (), *, features: FeatureChoice | None = None
    ) -> Project:
        body = {"name": name, "classes": class_list(classes), "features": features}
        return self.project(self.request("POST", "/projects", json=body)["slug"])

    def request(self, method: str, path: str, **options: Any) -> Any:
        """Any route under `/api/v1`. The options are httpx's, such as `json` and `params`."""
        return self.connection.request(method, path, **options)

    def link_to(self, page: str) -> str:
        return self.url + page

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<terralabel server at {self.url}>"


def class_list(classes: Sequence[str]) -> list[str]:
    if isinstance(classes, str):
        raise TypeError(f"Give the classes as a list, such as {classes.split(',')}.")
    return list(classes)
