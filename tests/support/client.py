"""A REST client for one project. Any status but the expected one fails the test."""

import secrets
import time

from tests.support.images import CLASSES, true_class

PASSWORD = "correct horse battery"
# Benchmarks time these waits. Tests ask less often, which leaves the processor to the work.
LONGEST_PAUSE = 0.03


def eventually(condition, seconds=120):
    """The first true value of `condition`. The limit allows for a cold numba cache."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < seconds, "the condition never came true"
        time.sleep(min(0.03 + waited / 8, LONGEST_PAUSE))
    return value


class Api:
    """Paths that start with a slash are under /api/v1; the others are under the project."""

    def __init__(self, http, slug="pool", headers=None):
        self.http, self.slug, self.headers = http, slug, headers or {}

    def url(self, path=""):
        return "/api/v1" + (
            path if path.startswith("/") else f"/projects/{self.slug}/{path}".rstrip("/")
        )

    def call(self, method, path="", json=None, *, status=None, **options):
        options["headers"] = self.headers | options.get("headers", {})
        response = self.http.request(method, self.url(path), json=json, **options)
        assert response.status_code == status if status else response.is_success, response.text
        is_json = response.headers.get("content-type", "").endswith(("/json", "+json"))
        return response.json() if is_json and response.content else response

    def get(self, path="", expect=None, **params):
        return self.call("GET", path, status=expect, params=params)

    def post(self, path, json=None, **options):
        return self.call("POST", path, json, **options)

    def all(self, path, **params):
        """Every item of a list, over all its pages."""
        page = self.get(path, **{"limit": 10_000, **params})
        items = page["items"]
        while page["next"]:
            page = self.get(path, **{"limit": 10_000, **params, "cursor": page["next"]})
            items += page["items"]
        return items

    def new_project(self, name, classes=CLASSES):
        project = self.post("/projects", {"name": name, "classes": classes}, status=201)
        return Api(self.http, project["slug"], self.headers)

    def colleague(self, name, role="annotator"):
        """A client of someone who joined this project by invitation."""
        secret = self.post("invitations", {"role": role})["link"].rpartition("/")[2]
        joined = self.http.post(
            self.url("/joins"), json={"invitation": secret, "name": name, "password": PASSWORD}
        )
        assert joined.is_success, joined.text
        token = self.post("/tokens", {"name": "tests"}, headers={"Authorization": ""})["token"]
        self.http.cookies.clear()
        return self.with_token(token)

    def with_token(self, token):
        return Api(self.http, self.slug, {"Authorization": f"Bearer {token}"})

    def wait(self, job, state="done"):
        def ended():
            current = self.get(f"/jobs/{job['id']}")
            return current["state"] not in ("queued", "running") and current

        job = eventually(ended)
        assert job["state"] == state, job
        return job

    def run(self, path, json=None):
        """Start a job and return its result."""
        return self.wait(self.post(path, json or {}, status=202))["result"]

    def send_files(self, path, files, status=None, params=None, **fields):
        pairs = files.items() if isinstance(files, dict) else files
        return self.post(
            path,
            files=[("files", pair) for pair in pairs],
            data=fields,
            params=params,
            status=status,
        )

    def upload(self, files, **fields):
        return self.wait(self.send_files("imports", files, 202, **fields))["result"]

    def take(self, count=10, **options):
        return self.post("queue", {"count": count, **options})["items"]

    def send(self, *entries, status=None):
        labels = [{"key": secrets.token_hex(8), **entry} for entry in entries]
        return self.post("labels", {"labels": labels}, status=status)

    def label(self, samples, class_name=None):
        """Give samples one class, or each its true class."""
        return self.send(
            *({"sample": s["id"], "class": class_name or true_class(s)} for s in samples)
        )

    def teach(self, each=3):
        """Label a few samples of every true class, and train. Returns those samples."""
        by_class = {}
        for sample in self.all("samples"):
            by_class.setdefault(true_class(sample), []).append(sample)
        taught = [sample for samples in by_class.values() for sample in samples[:each]]
        self.label(taught)
        self.run("trainings")
        return taught

    def labels(self):
        return {
            sample["name"]: sample["label"] for sample in self.all("samples") if sample["label"]
        }
