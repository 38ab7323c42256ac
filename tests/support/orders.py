"""Work for a cluster that misbehaves on request. Each worker imports this, so it stays light."""

import os
import signal
import time
from pathlib import Path


def obey(order):
    match order:
        case "crash":
            os._exit(9)
        case "kill the worker":
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(60)
        case "refuse":
            raise ValueError("refused")
        case ("meet", str(folder), count):
            Path(folder, str(os.getpid())).touch()
            while len(list(Path(folder).iterdir())) < count:
                time.sleep(0.02)
    return order
