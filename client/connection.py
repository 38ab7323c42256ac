"""Requests, pages and jobs of the REST API. Every refusal becomes a `ServerError`."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx2
from tqdm import tqdm

from terralabel.app.core.downloads import save
from terralabel.app.core.limits import LIST_LENGTH
from terralabel.app.core.suffixes import check_suffix
from terralabel.app.core.terminal import printable
from terralabel.app.errors import Problem
from terralabel.client.shapes import Job

LOOPBACK = ("localhost", "127.0.0.1", "::1")
LONGEST_PAUSE = 0.25


class ServerError(Exception):
    """The server's own message. `status` is the HTTP status, if it was a request that failed."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@contextmanager
def as_server_error() -> Iterator[None]:
    """For what the client refuses by the server's own code, so that callers catch one thing."""
    try:
        yield
    except Problem as problem:
        raise ServerError(str(problem)) from None


class Connection:
    def __init__(self, url: str, token: str) -> None:
        self.url = url.rstrip("/")
        self._http = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token.strip()}"},
            # An export or a prediction may take minutes before its first byte.
            timeout=httpx2.Timeout(None, connect=10),
            # A proxy cannot reach this machine's loopback, and must not see the token.
            trust_env=httpx2.URL(url).host not in LOOPBACK,
        )

    def request(self, method: str, path: str, **options: Any) -> Any:
        with self._response(method, path, **options) as response:
            if response.read() and "json" not in response.headers.get("content-type", ""):
                raise ServerError(f"{response.url} does not answer in JSON.", response.status_code)
            return response.json() if response.content else None

    def items(self, path: str, **query: Any) -> Iterator[dict[str, Any]]:
        """Every item of a list, page after page."""
        query["limit"] = LIST_LENGTH
        while True:
            page = self.request("GET", path, params=query)
            yield from page["items"]
            if not page["next"]:
                return
            query["cursor"] = page["next"]

    def read(self, path: str) -> bytes:
        with self._response("GET", path) as response:
            return response.read()

    def download(self, path: str, target: Path, advice: str = "", **query: Any) -> Path:
        """A failure leaves an earlier file as it was. `advice` is for a name of another format."""
        with self._response("GET", path, params=query) as response, as_server_error():
            if not (named := response.headers.get("content-disposition")):
                raise ServerError(f"{response.url} does not send a file.", response.status_code)
            check_suffix(target, named.rstrip('"'), advice)
            save(response.iter_bytes(), target)
        return target

    def wait(self, job: Job) -> dict[str, Any]:
        """The job's result. Interrupting the wait leaves the job running."""

        def progress() -> tuple[float, str] | None:
            nonlocal job
            job = Job(**self.request("GET", f"/jobs/{job.id}"))
            is_active = job.state in ("queued", "running")
            return (job.progress, job.message or job.kind.capitalize()) if is_active else None

        follow(progress)
        if job.state != "done":
            raise ServerError(job.error or f"The {job.kind} was cancelled.")
        return job.result or {}

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def _response(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise ServerError(_cause(response), response.status_code)
                yield response
        except httpx2.TransportError as error:
            raise ServerError(f"The server at {self.url} cannot be reached: {error}") from None


def _cause(response: httpx2.Response) -> str:
    if response.headers.get("content-type", "").startswith("application/problem+json"):
        return str(response.json()["detail"])
    return f"{response.url} answered {response.status_code} {response.reason_phrase}."


def follow(progress: Callable[[], tuple[float, str] | None]) -> None:
    """Ask for a fraction and a message until there is none, with a bar where somebody watches."""
    is_watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    layout = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"
    with tqdm(total=1, bar_format=layout, leave=False, disable=not is_watched) as bar:
        pause = 0.01
        while shown := progress():
            bar.n = min(shown[0], 1)
            bar.set_description_str(printable(shown[1]))
            time.sleep(pause := min(pause * 1.3, LONGEST_PAUSE))
