"""A few seconds of a recording as JPEG pictures, which any browser can play."""

import io
from base64 import b64encode
from collections.abc import Iterator

from terralabel.app.pool.tables import Recording
from terralabel.app.readers.images.pictures import Pixels, as_image
from terralabel.app.readers.recordings.reader import open_recording
from terralabel.app.readers.storage.places import Place

FRAMES_A_SECOND = 15
# A larger frame is reduced by a whole factor, which is several times quicker than resampling.
MOST_SIDE = 1000


def clip(
    place: Place, recording: Recording, start: float, end: float
) -> Iterator[tuple[float, str]]:
    """Times and data URLs. Raises `Unreadable`."""
    with open_recording(place, recording.name, recording.topic) as reader:
        for frame in reader.frames(1 / FRAMES_A_SECOND, start, end):
            yield frame.time, _data_url(frame.pixels)


def _data_url(pixels: Pixels) -> str:
    image = as_image(pixels)
    image.reduce(-(-max(image.size) // MOST_SIDE)).save(file := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{b64encode(file.getvalue()).decode()}"
