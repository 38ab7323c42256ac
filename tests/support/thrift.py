"""Costs that hundreds of tests would each pay again, though none of them is about those costs.

Servers and commands that tests start as programs run as users' do, without any of this.
"""

import gc
import multiprocessing
import sys

import pytest
from pwdlib import PasswordHash
from pwdlib.hashers.argon2 import Argon2Hasher
from threadpoolctl import threadpool_limits

from terralabel.app.core.accounts import passwords
from terralabel.app.core.jobs import processes
from terralabel.app.server import create_app
from tests.support import chromium, client

_feature_routes = []


def quick_app(workspace):
    """FastAPI prepares a route on its first request. This app shares that work with all before."""
    app = create_app(workspace)
    own = [at for at, route in enumerate(app.routes) if hasattr(route, "original_router")]
    _feature_routes[:] = _feature_routes or [app.routes[at] for at in own]
    for at, route in zip(own, _feature_routes, strict=True):
        app.routes[at] = route
    return app


@pytest.fixture(scope="session", autouse=True)
def thrift():
    gc.freeze()
    gc.set_threshold(20_000)
    # Tests run one to a core, where idle threads would only spin.
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        for name in ("TERRALABEL_PROCESSES", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
            patch.setenv(name, "1")
        patch.setattr(passwords, "_argon2", PasswordHash([Argon2Hasher(1, 64, 1)]))
        patch.setattr(client, "LONGEST_PAUSE", 0.4)
        # The same engine without the browser's own windows, at a third of the cost.
        patch.setattr(chromium, "NAMES", ("chromium-headless-shell", *chromium.NAMES))
        if sys.platform == "linux":
            multiprocessing.set_forkserver_preload(["tests.support.warm"])
            patch.setattr(processes, "START_METHOD", "forkserver")
        yield
