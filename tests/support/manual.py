"""A reader of the manual: the files that its examples name, and a terminal to type them in."""

import json
import shlex
from pathlib import Path

import numpy as np
from rasterio.warp import transform
from typer.testing import CliRunner

from terralabel.app.cli import cli
from tests.support.images import encoded, tile, write_folder, zipped
from tests.support.rasters import UTM, noise, raster
from tests.support.recordings import ground, write_video

LOOKS = {"forest": "forest", "water": "water", "town": "sand"}
SCENE_SIDE = 192


def photos(numbers, classes=LOOKS):
    return {f"{name}/{n}.png": encoded(tile(LOOKS[name], n)) for name in classes for n in numbers}


def plots(numbers):
    rows = (f"{'wet' if n % 2 else 'dry'}/{n},{n % 2 * 50 + n % 7},{n / 10}" for n in numbers)
    return "id,moisture,slope,class\n" + "".join(f"{row},{row[:3]}\n" for row in rows)


def scene(seed):
    """Forest, water and town, from left to right."""
    thirds = np.arange(SCENE_SIDE, dtype=np.uint16) * 3 // SCENE_SIDE
    return raster(noise(4, SCENE_SIDE, SCENE_SIDE, seed, 500, 700) + 1000 * thirds)


def rectangle(width, height, **properties):
    """GeoJSON for the scene's top left corner, given in pixels."""
    corners = [UTM["transform"] @ at for at in [(0, 0), (0, height), (width, height), (width, 0)]]
    ring = np.transpose(transform(UTM["crs"], "EPSG:4326", *zip(*corners, strict=True))).tolist()
    geometry = {"type": "Polygon", "coordinates": [[*ring, ring[0]]]}
    return json.dumps({"type": "Feature", "properties": properties, "geometry": geometry})


def drive(start):
    """Four seconds of grass, then four of sand."""
    return (ground("grass" if at < 16 else "sand", start + 3 * at) for at in range(32))


def write_inputs(folder):
    for day, start in ("monday", 0), ("tuesday", 100):
        write_video(folder / "drives" / f"{day}.mp4", drive(start), rate=4)
    pool = photos(range(20))
    clouds = np.zeros((1, SCENE_SIDE, SCENE_SIDE), np.uint8)
    clouds[:, :32] = 1
    texts = {
        "labels.csv": "name,class\n" + "".join(f"water/{n}.png,water\n" for n in range(20)),
        "groups.csv": "name,group\n" + "".join(f"{name},day {len(name)}\n" for name in pool),
        "plots.csv": plots(range(40)),
        "more-plots.csv": plots(range(40, 50)),
        "district.geojson": rectangle(SCENE_SIDE, SCENE_SIDE - 32),
        "fields.geojson": rectangle(64, SCENE_SIDE, label="forest"),
    }
    files = {
        "more-photos.zip": zipped(photos(range(20, 22))),
        "tiles.zip": zipped(photos(range(10), ["forest", "water"])),
        "scene.tif": scene(0),
        "june.tif": scene(1),
        "june-clouds.tif": raster(clouds),
    }
    write_folder(folder / "photos", pool)
    write_folder(folder, files | {name: text.encode() for name, text in texts.items()})
    embeddings = np.eye(3).repeat(20, axis=0) + np.random.default_rng(0).normal(0, 0.1, (60, 3))
    np.savez(folder / "embeddings.npz", names=list(pool), embeddings=embeddings)


def true_class(name):
    if "#t=" in name:
        return "grass" if float(name.partition("#t=")[2]) < 4 else "sand"
    if "#" in name:
        return list(LOOKS)[int(name.partition("#")[2].partition(",")[0]) * 3 // SCENE_SIDE]
    return name.partition("/")[0]


def type_command(line):
    """Run a line such as `NAME=value terralabel …`, which must succeed and show for it."""
    words = shlex.split(line, comments=True)
    start = words.index("terralabel")
    settings, arguments = dict(word.split("=", 1) for word in words[:start]), words[start + 1 :]
    result = CliRunner().invoke(cli, arguments, env=settings, catch_exceptions=False)
    assert result.exit_code == 0, f"{line}\n{result.output}"
    if "--output" in arguments:
        assert Path(arguments[arguments.index("--output") + 1]).stat().st_size, line
    else:
        assert result.stdout.strip(), f"{line} printed nothing"
    return result.stdout
