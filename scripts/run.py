"""Run `terralabel` from this checkout, setting it up first: python3 scripts/run.py demo

`--extra NAME` before the command also installs that extra, which then stays installed.
"""

import os
import signal
import subprocess
import sys

from environment import prepare

arguments, extras = sys.argv[1:], []
while arguments[:1] == ["--extra"]:
    extras, arguments = extras + arguments[:2], arguments[2:]
program = str(prepare("--no-dev", *extras) / "terralabel")
if os.name == "nt":
    # Ctrl+C reaches both programs. This one would kill the other before it has stopped.
    signal.signal(signal.SIGINT, lambda *_: None)
    sys.exit(subprocess.call([program, *arguments]))
os.execv(program, [program, *arguments])
