"""Many texts in two arrays, so that they can be mapped from a file and searched at once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from terralabel.models.arrays import Integers, Storable

# No text holds this byte, since UTF-8 never uses it.
END = 0xFF
# So many texts fit into the processor's cache.
SEARCHED_AT_ONCE = 8_192


@dataclass(frozen=True, eq=False)
class Texts(Storable):
    """`data` has each text followed by `END`. `starts` has one entry more than there are texts."""

    data: NDArray[np.uint8]
    starts: Integers

    @classmethod
    def joined(cls, parts: Iterable[bytes]) -> "Texts":
        """From what `packed` gives."""
        data = np.frombuffer(b"".join(parts), np.uint8)
        return cls(data, np.append(0, np.flatnonzero(data == END) + 1))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, place: int) -> str:
        text = self.data[self.starts[place] : self.starts[place + 1] - 1]
        return text.tobytes().decode(errors="surrogatepass")

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def inserted(self, places: Integers, more: "Texts") -> "Texts":
        """With each of `more` before the text at its place. The places must not fall."""
        lengths = np.diff(more.starts)
        data = np.insert(self.data, np.repeat(self.starts[places], lengths), more.data)
        return Texts(data, np.append(0, np.insert(np.diff(self.starts), places, lengths).cumsum()))

    def holding(self, part: str) -> NDArray[np.bool_]:
        """Which texts hold this one, which is not empty."""
        needle, found = packed([part])[:-1], np.zeros(len(self), bool)
        # Names begin and end alike, so bytes from all over the needle tell them apart soonest.
        order = np.random.default_rng(0).permutation(len(needle)).tolist()
        for first in range(0, len(self), SEARCHED_AT_ONCE):
            starts = self.starts[first : first + SEARCHED_AT_ONCE + 1]
            data = self.data[starts[0] : starts[-1]]
            hits = np.zeros(len(data), bool)
            possible = hits[: max(0, len(data) - len(needle))]
            possible[:] = True
            for at in order:
                possible &= data[at : at + len(possible)] == needle[at]
                if not possible.any():
                    break
            else:
                places = starts[:-1] - starts[0]
                found[first : first + len(places)] = np.logical_or.reduceat(hits, places)
        return found


def packed(texts: Iterable[str]) -> bytes:
    return bytes([END]).join([*(text.encode(errors="surrogatepass") for text in texts), b""])
