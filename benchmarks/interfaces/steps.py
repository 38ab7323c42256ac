"""Cases that take several requests. One that returns a list has timed its own steps."""

import numpy as np

from benchmarks.interfaces.inputs import STRETCH
from benchmarks.measuring import timed


def thumbnails(s):
    s.api.post("thumbnails", {"samples": [each["id"] for each in s.some(48)], "size": 160})


def after_a_label(train):
    return lambda s: (s.label(), train(s))


def simulate(s):
    s.command("simulate", s.path, "--labels", "20,50", "--seeds", 1, "--json")


def _filters(s):
    first = next(iter(s.class_ids))
    return {"prediction": first}, {"confidence": "..0.9"}, {"name": "1", "sort": "confidence"}


def filtered(route):
    return lambda s: [timed(s.api.get, route, **each)[1] for each in _filters(s)]


def label_many_and_undo(s):
    """Every unlabeled sample."""
    count = s.api.get("samples", status="unlabeled", limit=1)["count"]
    body = {"filter": "status=unlabeled", "count": count, "class": next(iter(s.class_ids))}
    s.api.send({"undo": s.api.post("bulk-labels", body)["batch"]})


def _source_name(s):
    return s.samples[0]["source_name"]


def remove_and_undo(s):
    removal = s.api.post("removals", {"source": _source_name(s)})
    s.api.post(f"removals/{removal['id']}/undo")


def remove_and_undo_by_command(s):
    said = s.command("remove", "pool", "--source", _source_name(s), "--yes")
    s.command("removals", "pool", "--undo", said.split()[-1])


def known_answers(s):
    """A colleague takes ten samples, half of them checks, and answers. Then the scores are read."""
    s.api.call("PUT", "known-answers", {"share": 0.5})
    colleague = s.api.colleague("colleague")

    def work():
        asked = colleague.take(10)
        colleague.send(*({"sample": x["id"], "class": s.source.class_of(x["name"])} for x in asked))
        s.api.get("known-answers")

    return [timed(work)[1]]


def _longest_recording(s):
    return max(s.api.get("timelines")["items"], key=lambda each: each["duration"])["id"]


def timeline(route=""):
    return lambda s: s.api.get(f"timelines/{_longest_recording(s)}{route}")


def label_range(s):
    stretch = {"start": STRETCH, "end": 2 * STRETCH, "class": s.source.class_of(f"#t={STRETCH}")}
    s.api.post("ranges", {"ranges": [{"recording": _longest_recording(s), **stretch}]})


def _first_scene(s):
    return s.api.get("scenes")["items"][0]


def map_in_view(s):
    """As much of the whole scene as the page asks for."""
    scene = _first_scene(s)
    side = scene["width"] // (step := 1 + scene["width"] // 1024)
    s.api.get(f"scenes/{scene['id']}/map", columns=side, rows=side, step=step)


def draw(s):
    """A stroke that labels samples, and a polygon that corrects pixels."""
    drawn = {"scene": _first_scene(s)["id"], "class_id": min(s.class_ids.values())}
    stroke = {"target": "samples", "points": [[100, 100], [160, 120]], "radius": 2}
    polygon = {"target": "pixels", "points": [[300, 300], [400, 300], [400, 400]]}
    return [timed(s.api.post, "drawings", {"drawings": [drawn | x]})[1] for x in (stroke, polygon)]


def _exported_class(s, question):
    """What an export says of a sample or a point, so that the simulated checker always agrees."""
    if "/points/" in question["image_url"]:
        scene, _, x, y, _ = question["image_url"].split("/")[-5:]
        pixel = s.api.get(f"scenes/{scene}/map", x=x, y=y, columns=1, rows=1)
        return int(np.frombuffer(pixel.content, "<i4", 2)[1])
    sample = s.api.get(f"samples/{question['id']}")
    return s.class_ids[sample["label"] or sample["prediction"]]


def first_question(route):
    return lambda s: s.api.post(route, {})


def answers(route, most):
    def answer(s):
        turn, waits = s.api.post(route, {}), []
        while turn["items"] and len(waits) < most:
            asked = turn["items"][0]
            is_change = route.startswith("change")
            given = min(s.class_ids.values()) if is_change else _exported_class(s, asked)
            turn, wait = timed(s.api.post, route, {"sample": asked["id"], "class_id": given})
            waits.append(wait)
        return waits

    return answer


def freeze(s):
    s.api.call("PUT", "finish/target", {"error": 0.2})
    s.api.post("certifications")


def by_field(s):
    field = next(iter(s.samples[0]["fields"]), None)
    return f"field.{field}" if field else "group"
