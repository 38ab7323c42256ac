"""Tell whether two frames show the same view, as they do while a vehicle stands still.

Noise changes every part of a frame a little, and a clock changes a small part a lot. Motion
changes many parts by about as much as their own contrast, however faint that is.
"""

import numpy as np
from PIL import Image

from terralabel.app.readers.images.masks import Boxes, hidden
from terralabel.app.readers.images.pictures import Pixels, as_image
from terralabel.models.arrays import Floats

# A frame is reduced to a grid of cells, each this many pixels wide.
ROWS, COLUMNS, CELL = 12, 16, 6
# In grey levels: what noise can do to the detail in a cell, and flicker to its mean.
NOISE, FLICKER = 2.0, 10.0
# Detail that moved differs by 1.4 times its contrast. Shaking with the engine gives far less.
OF_CONTRAST = 0.5
MOST_CHANGED = 0.12


def view_of(pixels: Pixels, mask: Boxes) -> Floats:
    """(cells, pixels, colours), with 0 where the mask hides a pixel, and no cell hidden whole."""
    height, width = ROWS * CELL, COLUMNS * CELL
    # Every few pixels of a large frame are plenty to average the noise away.
    image = as_image(pixels)
    if min(image.size) > 4 * height:
        image = image.resize((4 * width, 4 * height), Image.Resampling.NEAREST)
    small = np.array(image.resize((width, height), Image.Resampling.BOX), np.float32)
    small[hidden(mask, height, width)] = np.nan
    cells = small.reshape(ROWS, CELL, COLUMNS, CELL, 3).swapaxes(1, 2).reshape(-1, CELL**2, 3)
    return np.asarray(np.nan_to_num(cells[~np.isnan(cells).all((1, 2))]))


def is_same_view(one: Floats, other: Floats) -> bool:
    difference = one - other
    contrast = np.maximum(one.mean(2).std(1), other.mean(2).std(1))
    has_moved = difference.mean(2).std(1) > np.maximum(NOISE, OF_CONTRAST * contrast)
    has_other_colour = np.abs(difference.mean(1)).max(1) > FLICKER
    return bool(np.count_nonzero(has_moved | has_other_colour) <= MOST_CHANGED * len(one))
