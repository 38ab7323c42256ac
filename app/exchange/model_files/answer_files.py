"""A model's answers as CSV or JSON Lines."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple
from itertools import chain

from terralabel.app.learning.inference import Classified
from terralabel.app.learning.outside_recordings import TimeRange
from terralabel.app.readers.sheets.formulas import inert


def as_csv(answers: Iterable[Classified]) -> Iterator[bytes]:
    """`source` is always `model`, so that importing the file never makes human labels of it."""
    header = ("name", "class", "source", "confidence", "unfamiliar", "model")
    rows = (
        (inert(a.name), inert(a.class_name), "model", a.confidence, int(a.unfamiliar), a.model)
        for a in answers
    )
    return _csv_lines(chain([header], rows))


def ranges_as_csv(ranges: Iterable[TimeRange]) -> Iterator[bytes]:
    header = ("recording", "start", "end", "class", "confidence", "unfamiliar", "frames", "model")
    rows = (
        (inert(recording), start, end, inert(name), confidence, int(unfamiliar), *rest)
        for recording, start, end, name, confidence, unfamiliar, *rest in map(astuple, ranges)
    )
    return _csv_lines(chain([header], rows))


def _csv_lines(rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    for row in rows:
        csv.writer(line := io.StringIO()).writerow(row)
        yield line.getvalue().encode(errors="replace")


def as_json_lines(answers: Iterable[Classified | TimeRange]) -> Iterator[bytes]:
    for answer in answers:
        fields = {"class" if key == "class_name" else key: v for key, v in vars(answer).items()}
        yield json.dumps({**fields, "source": "model"}).encode() + b"\n"
