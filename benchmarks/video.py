"""Import 1080p video beside FFmpeg's own decoding, watch the memory, and time a frame's display.

    python -m benchmarks.video [MINUTES]

The video is a clip of CamVid's frames in H.264, at 30 a second with one key frame, whose packets
are repeated. Up to 4 minutes, every frame that is taken is another one. With 60 it is an hour.
"""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import av
import numpy as np
from PIL import Image

from benchmarks.collections import CACHE, DATA
from benchmarks.measuring import MemoryWatch, timed
from terralabel.app.core.accounts.tokens import first_admin
from terralabel.app.core.projects.actions import create_project
from terralabel.app.core.workspace import open_workspace
from terralabel.app.features.sets.built_in import ColourTexture
from tests.support.recordings import write_video
from tests.support.server import Program, Server

RATE, CLIP_FRAMES, SIZE = 30, 241, (1920, 1080)
SHOWN = 100


def clip():
    def pictures():
        grain = np.random.default_rng(0).integers(0, 6, (SIZE[1] + 64, SIZE[0], 1), np.uint8)
        with ZipFile(DATA / "pixels" / "camvid_a.zip") as drive:
            names = sorted(name for name in drive.namelist() if name.startswith("images/"))
            for at in range(CLIP_FRAMES):
                image = Image.open(drive.open(names[at // RATE])).convert("RGB")
                x, y = np.array(image.size) * (at % RATE) / 300
                box = x, y, image.width - x, image.height - y
                seen = np.asarray(image.resize(SIZE, Image.Resampling.BILINEAR, box))
                yield np.minimum(seen, 250) + grain[at * 37 % 64 :][: SIZE[1]]

    if not (path := CACHE / "drive-1080p.mp4").exists():
        write_video(path.with_stem("partial"), pictures(), RATE, gop=CLIP_FRAMES).rename(path)
    return path


def repeated(target, seconds):
    with av.open(clip()) as source, av.open(target, "w") as video:
        own = source.streams.video[0]
        stream, length = video.add_stream_from_template(own), own.duration
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in source.demux(own) if p.size]
        for at in range(round(seconds * RATE)):
            turn, number = divmod(at, CLIP_FRAMES)
            data, pts, dts, is_keyframe = packets[number]
            packet = av.Packet(data)
            packet.pts, packet.dts = pts + turn * length, dts + turn * length
            packet.stream, packet.time_base, packet.is_keyframe = stream, own.time_base, is_keyframe
            video.mux(packet)
    return target


def floor_seconds(path):
    """CPU for FFmpeg to decode the video, and for describing a small copy of each second."""
    features, describing = ColourTexture.current(), 0.0
    features.describe([np.zeros((135, 240, 3), np.uint8)])
    started = time.process_time()
    with av.open(path) as video:
        video.streams.video[0].thread_count = 1
        for at, frame in enumerate(video.decode(video=0)):
            if at % RATE == 0:
                small = frame.reformat(240, 135, "rgb24", threads=1).to_ndarray()
                before = time.process_time()
                features.describe([np.ascontiguousarray(small)])
                describing += time.process_time() - before
    return time.process_time() - started - describing, describing


def imported(workspace, name, path):
    """The CPU of `terralabel import` from start to end with all its processes, and their memory."""
    before = sum(os.times()[2:4])
    with Program(workspace, "import", name, path) as command:
        watch = MemoryWatch(command)
        assert command.process.wait() == 0
    return sum(os.times()[2:4]) - before, watch.shared_once / 2**30


def display_times(api, size):
    samples = api.all("samples")
    drawn = np.random.default_rng(size).permutation(len(samples))[:SHOWN]
    return [timed(api.get, f"samples/{samples[at]['id']}/image", size=size)[1] for at in drawn]


def main(minutes=4.0):
    with TemporaryDirectory() as folder:
        short = repeated(Path(folder, "short.mp4"), 15)
        long = repeated(Path(folder, "long.mp4"), 60 * minutes)
        with open_workspace(workspace := Path(folder, "workspace")).write() as db:
            first_admin(db)
            for name in "short", "long":
                create_project(db, name).features = "built-in"
        print("15 s: {:.1f} s of CPU, in {:.2f} GB".format(*imported(workspace, "short", short)))
        cpu, peak = imported(workspace, "long", long)
        print(
            f"{minutes:g} min, {long.stat().st_size / 1e6:,.0f} MB: {cpu:.1f} s, in {peak:.2f} GB"
        )
        print(f"The same again: {imported(workspace, 'long', long)[0]:.1f} s")
        with Server(workspace) as server:
            for size in 1280, 256:
                middle, high = np.percentile(display_times(server.api("long"), size), [50, 95])
                print(f"A frame at {size} px: {middle:.0f} ms, p95 {high:.0f} ms (target 50)")
        decoding, describing = floor_seconds(long)
    print(f"FFmpeg's decoding: {decoding:.1f} s of CPU. Describing: {describing:.1f} s")
    print(f"The import takes {cpu / (decoding + describing):.2f} times their sum (target 1.5)")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
