"""Made-up scenes, and ways to look at what the server made of them."""

import io

import numpy as np
from affine import Affine
from PIL import Image
from rasterio.io import MemoryFile
from rasterio.shutil import copy

UTM = {"crs": "EPSG:32633", "transform": Affine(10, 0, 500_000, 0, -10, 5_000_000)}


def raster(bands, driver="GTiff", *, names=None, scales=None, offsets=None, **profile):
    """The bytes of a file with these (bands, rows, columns)."""
    count, height, width = bands.shape
    shape = {"count": count, "height": height, "width": width, "dtype": bands.dtype}
    with MemoryFile() as file:
        with file.open(driver="GTiff", **shape, **{**UTM, **profile}) as dataset:
            dataset.write(bands)
            for field, value in ("descriptions", names), ("scales", scales), ("offsets", offsets):
                if value:
                    setattr(dataset, field, value)
        if driver == "GTiff":
            return file.read()
        # Written directly, a JPEG 2000 file in memory would lose its place on the Earth.
        with MemoryFile(ext=".jp2") as converted:
            copy(file.name, converted.name, driver=driver, reversible="YES", quality=100)
            return converted.read()


def noise(bands, height, width, seed=0, low=500, high=3000, dtype=np.uint16):
    return np.random.default_rng(seed).integers(low, high, (bands, height, width)).astype(dtype)


def shown(api, sample, what="image", **params):
    response = api.get(f"samples/{sample['id']}/{what}", **params)
    return np.asarray(Image.open(io.BytesIO(response.content)).convert("RGB"))


def by_name(api):
    return {sample["name"]: sample for sample in api.all("samples")}
