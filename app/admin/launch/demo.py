"""The demo's pool: tiles cut from photographs that scikit-image ships."""

import io
import random
from importlib.resources import files
from pathlib import Path
from zipfile import ZipFile

from PIL import Image

from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.workspace import Workspace

# The three textures are CC0; the deep field is NASA's; the tissue has no known restrictions.
PHOTOGRAPHS = {
    "brick": "brick.png",
    "grass": "grass.png",
    "gravel": "gravel.png",
    "night sky": "hubble_deep_field.jpg",
    "tissue": "ihc.png",
}
TILES_EACH = 200
SIDE = 96


def demo_source(workspace: Workspace) -> Path:
    """A zip of tiles at random places, sizes and turns, under names that give nothing away."""
    path = workspace.root / "demo.zip"
    if path.exists():
        return path
    rng, tiles = random.Random(0), []
    for file in PHOTOGRAPHS.values():
        with Image.open(str(files("skimage") / "data" / file)) as photograph:
            for _ in range(TILES_EACH):
                size = rng.randint(SIDE * 2 // 3, SIDE * 2)
                left, top = (rng.randint(0, length - size) for length in photograph.size)
                tile = photograph.resize((SIDE, SIDE), box=(left, top, left + size, top + size))
                tiles.append(tile.rotate(90 * rng.randrange(4)))
    rng.shuffle(tiles)
    with atomic_file(path) as target, ZipFile(target, "w") as archive:
        for number, tile in enumerate(tiles, 1):
            tile.save(encoded := io.BytesIO(), "JPEG", quality=92)
            archive.writestr(f"tile-{number:04}.jpg", encoded.getvalue())
    return path
