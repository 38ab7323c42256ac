"""Names that every file system accepts."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

FORBIDDEN = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]')
DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)\s*(\.|$)", re.IGNORECASE)
LONGEST_BYTES = 100


def safe_name(text: str) -> str:
    name = FORBIDDEN.sub("_", unicodedata.normalize("NFC", text))
    name = name.encode()[:LONGEST_BYTES].decode(errors="ignore").strip(". ")
    return f"_{name}" if not name or DEVICE.match(name) else name


def distinct_names(texts: Iterable[str]) -> dict[str, str]:
    """A safe name for each text. No two are equal, even where letter case is ignored."""
    names, taken = {}, set()
    for text in texts:
        stem = safe_name(text)
        numbered = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        names[text] = next(name for name in numbered if name.casefold() not in taken)
        taken.add(names[text].casefold())
    return names
