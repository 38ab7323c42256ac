"""Work with a terralabel server from Python: `connect` to one, or `serve` a folder."""

from terralabel.client.connection import ServerError
from terralabel.client.local import serve, start
from terralabel.client.project import Project
from terralabel.client.server import Server, connect

__all__ = ["Project", "Server", "ServerError", "connect", "serve", "start"]
