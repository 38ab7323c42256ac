import io

import numpy as np
import pytest
from PIL import Image

from tests.support.images import encoded, tile


@pytest.fixture(scope="module")
def photo():
    """Stored sideways. Upright, its top half is white."""
    image, exif = tile("water", 0, side=1600).crop((0, 0, 1600, 1200)), Image.Exif()
    image.paste("white", (0, 0, 800, 1200))
    exif[0x0112] = 6
    return encoded(image, "JPEG", quality=95, exif=exif)


def shown(api, size):
    (sample,) = (each for each in api.all("samples") if each["name"] == "photo.jpg")
    answer = api.get(f"samples/{sample['id']}/image", size=size)
    return np.asarray(Image.open(io.BytesIO(answer.content)))


def test_thumbnails_come_from_a_miniature_and_large_views_from_the_file(api, workspace, photo):
    api = api.new_project("photos")
    api.upload({"photo.jpg": photo, "small.png": encoded(tile("sand", 0))})
    (kept,) = workspace.cache.glob("miniatures-*/*")
    thumbnail = shown(api, 160)
    assert thumbnail.shape == (160, 120, 3)
    assert thumbnail[:70].min() > 240 > thumbnail[90:].max()

    kept.write_bytes(encoded(Image.new("RGB", (150, 200)), "JPEG"))
    assert shown(api, 160).max() == 0
    assert [shown(api, size).shape[0] for size in (400, 1280)] == [400, 1280]

    kept.write_bytes(kept.read_bytes()[:-100])
    assert np.array_equal(shown(api, 160), thumbnail)
    assert kept.stat().st_size > 2000

    api.call("DELETE", "", {"confirm": api.slug})
    assert not kept.parent.exists()
