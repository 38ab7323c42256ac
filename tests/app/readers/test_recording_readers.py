import io
import sys
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from terralabel.app.readers.items import Reading, read_source
from terralabel.app.readers.recordings import clips
from terralabel.app.readers.recordings.reader import open_recording
from terralabel.app.readers.storage.places import Unreadable, place_at
from tests.support.images import zipped
from tests.support.recordings import ground, raw_image, write_bag, write_video
from tests.support.s3 import serving_store

DRIVE = [ground("grass", step) for step in range(60)]


def opened(path):
    path = (
        next(each for each in path.iterdir() if each.suffix != ".yaml") if path.is_dir() else path
    )
    return open_recording(place_at(path), path.name)


def position(frame):
    """Which picture of the drive it shows, in the right colours."""
    errors = [np.abs(frame.pixels.astype(int) - picture).mean() for picture in DRIVE]
    assert min(errors) < 10
    return int(np.argmin(errors))


def found_in(path, every=1, start=0):
    with opened(path) as reader:
        return {frame.time: position(frame) for frame in reader.frames(every, start)}


def items_of(path):
    return [each.fault or each.name for each in read_source(place_at(path), Reading(), [32])]


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", None),
        ("a.mov", "libx265"),
        ("a.webm", None),
        ("a.avi", None),
        ("a.avi", "libx264"),
    ],
)
def test_frames_have_their_true_times_from_the_start_and_after_a_seek(tmp_path, name, codec):
    path = write_video(tmp_path / name, DRIVE, codec=codec)
    assert found_in(path) == {t: 10 * t for t in range(6)}
    assert found_in(path, 0.1, start=5.7) == {5.7: 57, 5.8: 58, 5.9: 59}


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_variable_rate_with_a_late_start(tmp_path, name):
    times = [7 + 0.05 * at for at in range(40)] + [9.3 + 0.4 * at for at in range(5)]
    path = write_video(tmp_path / name, DRIVE[:45], times=times)
    assert found_in(path) == {0: 0, 1: 20, 2.3: 40, 3.1: 42}
    assert items_of(path)[-1] == f"{name}#t=3.1"


@pytest.mark.parametrize(
    ("stored", "how"),
    [
        (lambda picture: np.rot90(picture, -1), {"turn": (90,)}),
        (np.rot90, {"turn": (-90,)}),
        (lambda picture: picture[::-1, ::-1], {"turn": (180,)}),
        (np.fliplr, {"turn": (0, True)}),
        (lambda picture: cv2.resize(picture, (96, 96)), {"aspect": Fraction(4, 3)}),
    ],
)
def test_frames_are_upright_with_square_pixels(tmp_path, stored, how):
    assert found_in(write_video(tmp_path / "a.mp4", map(stored, DRIVE[:11]), **how)) == {
        0: 0,
        1: 10,
    }


def test_colours_follow_the_matrix_that_the_video_names(tmp_path):
    with av.open(path := tmp_path / "a.mp4", "w") as video:
        stream = video.add_stream("libx264", 1, width=64, height=64, colorspace=1)
        red = av.VideoFrame.from_ndarray(np.full((64, 64, 3), (200, 30, 30), np.uint8), "rgb24")
        video.mux(stream.encode(red.reformat(format="yuv420p", dst_colorspace="ITU709")))
        video.mux(stream.encode())
    with opened(path) as reader:
        assert reader.frame_at(0).pixels[9, 9] == pytest.approx([200, 30, 30], abs=4)


def test_damage_costs_only_the_frames_up_to_the_next_key_frame(tmp_path):
    path = write_video(tmp_path / "a.mp4", DRIVE, gop=20)
    with av.open(path) as video:
        at = next(each.pos for each in video.demux() if each.is_keyframe and each.pts)
    data = bytearray(path.read_bytes())
    data[at + 500 : at + 1500] = b"\xff" * 1000
    path.write_bytes(data)
    assert found_in(path) == {0: 0, 1: 10, 4: 40, 5: 50}
    assert "is damaged from 2.0 to 4.0 s" in items_of(path)[-1]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi", "a.bag", "mcap"])
def test_a_recording_that_is_cut_off_gives_its_frames_and_says_so(tmp_path, name):
    if name in ("a.bag", "mcap"):
        path = write_bag(tmp_path / name, {"/camera": list(map(raw_image, DRIVE))})
        path = next(path.glob("*.mcap"), path)
    else:
        muxing = {"movflags": "faststart"} if name == "a.mp4" else {}
        path = write_video(tmp_path / name, DRIVE, muxing=muxing)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert found_in(path).items() >= {0: 0, 1: 10, 2: 20}.items()
    assert "is cut off after" in items_of(path)[-1]


def test_a_playlist_that_is_named_like_a_video_opens_no_other_file(tmp_path):
    write_video(tmp_path / "a.mp4", DRIVE[:3])
    (path := tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile a.mp4\n")
    assert items_of(path) == ["it is no video, or its start is damaged"]


def test_the_usual_encodings_of_ros(tmp_path):
    rgb, mosaic = np.full((8, 12, 3), (200, 120, 40), np.uint8), np.full((8, 12), 120, np.uint8)
    mosaic[::2, ::2], mosaic[1::2, 1::2] = 200, 40
    Image.fromarray(rgb).save(jpeg := io.BytesIO(), "JPEG")
    raw = [
        raw_image(rgb, padding=4),
        raw_image(rgb[:, :, ::-1], "bgr8"),
        raw_image(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), "bgra8"),
        raw_image(rgb.astype("<u2") * 256, "rgb16"),
        raw_image(mosaic, "bayer_rggb8"),
        raw_image(np.roll(mosaic, 1, 1), "bayer_grbg8"),
        raw_image(cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_UYVY), "yuv422"),
    ]
    packed = {"format": "bgr8; jpeg compressed bgr8", "data": np.frombuffer(jpeg.getvalue(), "u1")}
    for name, messages in ("a.bag", raw), ("sqlite", raw), ("mcap", [packed]):
        with opened(write_bag(tmp_path / name, {"/camera": messages})) as reader:
            colours = np.array([frame.pixels[4, 6] for frame in reader.frames(0)], int)
        assert len(colours) == len(messages)
        assert np.abs(colours - rgb[0, 0]).max() <= 3
    depth = write_bag(tmp_path / "d.bag", {"/depth": [raw_image(mosaic.astype("<f4"), "32FC1")]})
    assert "32fc1”, which is no camera's picture" in items_of(depth)[0]


def test_a_bag_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "terralabel.app.readers.recordings.bags", None)
    (path := tmp_path / "a.bag").write_bytes(b"#ROSBAG V2.0\n")
    with pytest.raises(Unreadable, match="needs the ros extra"), opened(path):
        pass


def test_a_stop_with_noise_and_a_clock_is_one_frame_also_across_clips(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)

    def filmed(at):
        """Faint ground. The vehicle stands from 2 s to 7 s."""
        view = ground("sand", min(at, 10) + max(at - 35, 0), (320, 240)) // 2
        image = Image.fromarray((view + rng.normal(20, 5, view.shape)).astype(np.uint8))
        ImageDraw.Draw(image).text((5, 5), f"12:{at * 7:03}", "white", font_size=20)
        return np.asarray(image)

    path = write_video(tmp_path / "a.mp4", map(filmed, range(50)), rate=5, gop=8)
    monkeypatch.setattr(clips, "CLIP_SECONDS", 3)
    with opened(path) as reader:
        bounds, found = clips.clip_bounds(reader.info, 1), clips.ClipFrames()
    for each in bounds:
        found.extend(clips.Clip(place_at(path), path.name, None, 1, (), *each).scan())
    assert len(bounds) == 3
    assert [each[:2] for each in found.kept] == [(0, 1), (1, 2), (2, 8), (8, 9), (9, 10)]
    assert found.passed_over == 5


def test_recordings_are_read_from_a_store_also_inside_a_zip(tmp_path):
    video = write_video(tmp_path / "a.mp4", DRIVE[:20]).read_bytes()
    bag = write_bag(tmp_path / "b.bag", {"/camera": [raw_image(DRIVE[0])]}).read_bytes()
    files = {"a.mp4": video, "b.bag": bag}
    with serving_store() as store:
        folder = store.put(files | {"all.zip": zipped(files)}, "in/").rstrip("/")
        assert items_of(f"{folder}/all.zip") == ["a.mp4#t=0", "a.mp4#t=1", "b.bag#t=0"]
        assert items_of(f"{folder}/a.mp4") == ["a.mp4#t=0", "a.mp4#t=1"]


def test_a_pasted_path_may_have_quotes_and_spaces_around_it(tmp_path):
    (folder := tmp_path / "my drives").mkdir()
    for typed in f'"{folder}"', f" '{folder}' ", f"“{folder}”", f"{folder} ":
        assert place_at(typed).path == folder
