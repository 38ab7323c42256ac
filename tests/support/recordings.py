"""Small recordings in real codecs, and ROS bags."""

from fractions import Fraction
from functools import cache

import av
import numpy as np
from PIL import Image

COLOURS = {"grass": (60, 140, 50), "sand": (200, 175, 120), "gravel": (110, 110, 120)}
CODECS = {".webm": "libvpx-vp9", ".avi": "mpeg4"}
EPOCH = 1_700_000_000 * 10**9


@cache
def _texture(kind):
    grain = 2 + list(COLOURS).index(kind)
    coarse = np.random.default_rng(grain).normal(128, 30, (2400 // grain, 320 // grain))
    smooth = Image.fromarray(coarse.astype(np.float32)).resize(
        (320, 2400), Image.Resampling.BICUBIC
    )
    return (np.asarray(smooth)[:, :, None] - 128 + COLOURS[kind]).clip(0, 255).astype(np.uint8)


def ground(kind, step, size=(128, 96)):
    """The view of one of `COLOURS` after so many steps of driving. Up to 320 pixels wide."""
    top = 5 * step % (2400 - size[1])
    return _texture(kind)[top : top + size[1], : size[0]].copy()


def write_video(
    path, pictures, rate=10, *, times=None, codec=None, gop=25, turn=None, aspect=None, muxing=None
):
    """`times` are the frames' own, in seconds. `turn` is the arguments of a display rotation."""
    path.parent.mkdir(parents=True, exist_ok=True)
    codec = codec or CODECS.get(path.suffix, "libx264")
    quick = {
        "libx264": {"preset": "veryfast", "sc_threshold": "0"},
        "libx265": {"preset": "ultrafast", "x265-params": "log-level=none"},
        "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "25", "b": "0"},
    }
    base = Fraction(1, 1000) if times else 1 / Fraction(rate)
    with av.open(path, "w", options=muxing or {}) as video:
        stream = video.add_stream(codec, rate, options=quick.get(codec, {"b": "2M"}))
        stream.gop_size, stream.thread_count, stream.codec_context.time_base = gop, 1, base
        stream.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        if turn:
            stream.set_display_rotation(*turn)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        for at, picture in enumerate(pictures):
            if not at:
                stream.height, stream.width = picture.shape[:2]
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = round(1000 * times[at]) if times else at, base
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


def write_bag(path, topics, rate=10):
    """`topics` gives each one's messages, as the fields of an Image or a CompressedImage.

    A path that ends in `.bag` is for ROS 1. Any other is a folder for ROS 2, in MCAP if it says so.
    """
    from rosbags import rosbag1, rosbag2
    from rosbags.typesys import Stores, get_typestore

    is_old = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if is_old else Stores.ROS2_HUMBLE)
    plugin = rosbag2.StoragePlugin["MCAP" if "mcap" in path.name else "SQLITE3"]
    writer = (
        rosbag1.Writer(path) if is_old else rosbag2.Writer(path, version=9, storage_plugin=plugin)
    )
    stamp = store.types["builtin_interfaces/msg/Time"](0, 0)
    header = store.types["std_msgs/msg/Header"](*[0] * is_old, stamp, "camera")
    serialize = store.serialize_ros1 if is_old else store.serialize_cdr
    with writer:
        for topic, messages in topics.items():
            kind = f"sensor_msgs/msg/{'Compressed' * ('format' in messages[0])}Image"
            connection = writer.add_connection(topic, kind, typestore=store)
            for at, fields in enumerate(messages):
                data = serialize(store.types[kind](header, **fields), kind)
                writer.write(connection, EPOCH + at * 10**9 // rate, data)
    return path


def raw_image(values, encoding="rgb8", padding=0):
    height, width = values.shape[:2]
    rows = np.pad(
        np.ascontiguousarray(values).view(np.uint8).reshape(height, -1), ((0, 0), (0, padding))
    )
    fields = {"height": height, "width": width, "encoding": encoding, "is_bigendian": 0}
    return {**fields, "step": rows.shape[1], "data": rows.ravel()}
