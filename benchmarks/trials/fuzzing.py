"""Send every operation requests that Schemathesis makes from the OpenAPI description.

Usage: python -m benchmarks.trials.fuzzing [EXAMPLES]
"""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.support.images import collection
from tests.support.server import Server

# The first two would end the run. The others name paths on this machine, outside the trial.
LEFT_OUT = ("DELETE /api/v1/tokens/{token_id}", "DELETE /api/v1/projects/{slug}")
NAME_A_PATH = ("/sources", "/sources/preview")


def run(api, address, examples):
    """How many requests were sent, valid and invalid, and those that the server failed on."""
    schema = schemathesis.openapi.from_dict(api.http.get("/openapi.json").json())
    authorization = {"Authorization": api.http.headers["Authorization"]}
    statuses, failures = [], []

    def send(case):
        if "{slug}" in case.path:
            case.path_parameters = {**case.path_parameters, "slug": api.slug}
        with suppress(schemathesis.errors.SchemathesisError):  # such as a body it cannot encode
            answer = case.call(base_url=address, headers=authorization, allow_redirects=False)
            statuses.append(answer.status_code)
            if answer.status_code >= 500:
                sent = f"{case.path_parameters} {case.query} {case.body!r:.300}"
                failures.append(f"{case.operation.label}: {sent}")

    options = settings(
        max_examples=examples,
        phases=[Phase.generate],
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    for operation in (result.ok() for result in schema.get_all_operations()):
        if operation.label not in LEFT_OUT and not operation.path.endswith(NAME_A_PATH):
            for mode in GenerationMode:
                with suppress(Unsatisfiable):
                    options(given(operation.as_strategy(generation_mode=mode))(send))()
    return statuses, failures


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        with Server(Path(folder)) as server:
            api = server.api().new_project("pool")
            api.upload(collection())
            api.teach()
        # No worker: a made-up request must not start a download or read a made-up path.
        with Server(Path(folder), "--no-worker") as server:
            statuses, failures = run(
                server.api(), server.url, int(sys.argv[1]) if sys.argv[1:] else 40
            )
    print(f"{len(statuses):,} requests, {sum(status < 300 for status in statuses):,} accepted")
    print("failures:", *failures[:30] or ["none"], sep="\n")
    sys.exit(bool(failures))
