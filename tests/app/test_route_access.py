"""Every route, as every kind of caller. `route_rules.txt` gives the least that each route needs."""

import re
from pathlib import Path

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from terralabel.app.server import create_app
from tests.support.client import Api

RULES = {
    (method, path): rule
    for rule, method, path in map(
        str.split, Path(__file__).with_name("route_rules.txt").read_text().splitlines()
    )
}
LET_IN = {
    "stranger": {"public"},
    "predictions token": {"public", "reader"},
    "outsider": {"public", "user"},
    "annotator": {"public", "user", "reader", "annotator"},
    "reviewer": {"public", "user", "reader", "annotator", "reviewer"},
    "admin": {"public", "user", "reader", "annotator", "reviewer", "admin"},
    "owner": {"public", "user", "reader", "annotator", "reviewer", "admin", "owner"},
}
# Every other parameter is 1: the pool's first sample, class, job and so on.
PARAMETERS = {"slug": "pool", "token_id": "999"}
ACCESS_REFUSALS = ("There is no project", "There is no job")


def routes(app):
    return {
        (method, route.path)
        for route in iter_route_contexts(app.routes)
        for method in (route.methods or {"GET"}) - {"HEAD"}
    }


def test_every_route_has_a_rule_and_every_rule_a_route(workspace):
    assert routes(create_app(workspace)) == RULES.keys()


@pytest.mark.parametrize("caller", LET_IN)
def test_each_route_lets_in_exactly_those_that_its_rule_names(idle_api, caller):
    owner = idle_api
    api = {
        "stranger": lambda: Api(TestClient(owner.http.app, "http://localhost")),
        "predictions token": lambda: owner.with_token(
            owner.post("/tokens", {"name": "t", "scope": "predictions"})["token"]
        ),
        "outsider": lambda: owner.new_project("elsewhere").colleague("outsider", "admin"),
        "owner": lambda: owner,
    }.get(caller, lambda: owner.colleague("member", caller))()
    wrong = []
    for (method, path), rule in RULES.items():
        url = re.sub(r"{(\w+)}", lambda match: PARAMETERS.get(match[1], "1"), path)
        answer = api.http.request(method, url, headers=api.headers, follow_redirects=False)
        refused = answer.status_code in (401, 403) or (
            answer.status_code == 404 and any(text in answer.text for text in ACCESS_REFUSALS)
        )
        # A sign-in link is public, and this made-up one is wrong.
        expected = rule not in LET_IN[caller] or path == "/sign-in/{secret}"
        if refused != expected or answer.status_code >= 500:
            wrong.append((method, path, answer.status_code))
    assert wrong == []


def test_ids_of_another_project_lead_nowhere(idle_api):
    """An admin of one project names the other's sample, class or job under their own slug."""
    outsider = idle_api.new_project("elsewhere", []).colleague("outsider", "admin")
    leaks = []
    for method, path in RULES:
        if "{slug}" in path and "_id}" in path and method == "GET":
            url = re.sub(r"{\w+}", "1", path.replace("{slug}", "elsewhere"))
            if outsider.http.get(url, headers=outsider.headers).is_success:
                leaks.append(path)
    assert leaks == []
