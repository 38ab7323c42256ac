"""Tell a workbook that terralabel wrote from one that was saved from its CSV.

Only the CSV puts an apostrophe before text that looks like a formula.
"""

import io
import zipfile

AUTHOR = "terralabel"
PROPERTIES = "docProps/core.xml"


def is_our_workbook(data: bytes) -> bool:
    """Excel keeps the author when it saves the file again."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book, book.open(PROPERTIES) as properties:
            return f"<dc:creator>{AUTHOR}<".encode() in properties.read(10_000)
    except (zipfile.BadZipFile, KeyError):
        return False
