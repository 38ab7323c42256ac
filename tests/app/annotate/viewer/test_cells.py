import numpy as np

from terralabel.app.pool import table_cells


def table(rows=30):
    rng = np.random.default_rng(0)
    lines = [
        f"p{row},{rng.random():.3f},{rng.integers(900)},seen on day {row},{kind},{kind.upper()}"
        for row, kind in enumerate(["oak", "ash"] * (rows // 2))
    ]
    return "\n".join(["id,height,2020,note,species,code", *lines])


def test_a_row_is_its_own_text_without_the_columns_that_give_its_class_away(api):
    plots = api.new_project("Plots")
    plots.upload({"plots.csv": table().encode()})
    ids = {sample["name"]: sample["id"] for sample in plots.all("samples")}
    photo = api.all("samples")[0]["id"]
    _, height, year, note, _, _ = table().splitlines()[8].split(",")
    assert plots.get("cells", sample=[ids["p7"], photo]) == {
        str(ids["p7"]): {
            "name": "p7",
            "cells": [["height", height], ["2020", year], ["note", note]],
        }
    }
    assert api.get("cells", sample=[ids["p7"], photo]) == {}


def test_only_the_parts_that_hold_the_rows_are_read(api, monkeypatch):
    plots = api.new_project("Plots")
    plots.upload({"plots.csv": table(table_cells.PART_ROWS + 2).encode()})
    read, part = [], table_cells._part
    monkeypatch.setattr(table_cells, "_part", lambda *key: read.append(key[-1]) or part(*key))
    (last,) = plots.all("samples", name="p5001")
    assert plots.get("cells", sample=last["id"])[str(last["id"])]["cells"][2][1].endswith("5001")
    assert read == [1]
