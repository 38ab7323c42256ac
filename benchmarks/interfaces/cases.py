"""What is timed, in order: a feature, the inputs that it applies to, and its action by interface.

An action that returns a list of numbers has timed its own steps, in milliseconds. In the browser a
job is a button that calls the REST route, so the browser's case is the page that shows its result.
"""

from benchmarks.interfaces import steps, tab
from benchmarks.interfaces.inputs import INPUTS
from benchmarks.measuring import timed
from terralabel.app.portable.model import load_model

ALL = set(INPUTS)
REGIONS, VIDEO = {"farm", "county"}, {"clip", "drives"}
MAPS, WHOLE = {"tiles", *REGIONS}, ALL - REGIONS
# A small and a large pool, for what does not depend on the kind of sample.
TWO = {"images", "rows"}
PRETRAINED = {"photos", "farm", "drives"}
COMPARED = ["graph-forest", "random-forest", "svm"]


def feature(name, inputs, **actions):
    """The interfaces are `browser`, `rest`, `command` and `python`. They run in the order given."""
    return name, inputs, actions


def get(route, **params):
    return lambda s: s.download(route, **params)


def job(route, **body):
    return lambda s: s.run(route, **body)


def command(name, *options):
    return lambda s: s.command(name, "pool", *options)


def saved(name, *options, file="download"):
    return lambda s: s.command(name, "pool", *options, "--output", s.folder / file)


def page(route, ready="main"):
    return lambda s: tab.visit(s, route, ready)


def repeated(action, times):
    return lambda s: [timed(action, s)[1] for _ in range(times)]


def export(name, inputs, *further):
    """By REST, and through the `further` interfaces."""
    actions = {
        "rest": get("export", format=name),
        "command": saved("export", "--format", name),
        "python": lambda s: s.project.export(s.folder / "download", name),
    }
    return feature(f"Export `{name}`", inputs, **{way: actions[way] for way in ("rest", *further)})


def predict_to(file, *options):
    return lambda s: s.command(
        "predict", s.model_file, s.part, *options, "--output", s.folder / file
    )


def onnx(size):
    return lambda s: (s.run("onnx", size=size), s.download("onnx"))


MODEL_FILE = {
    "rest": get("model-file"),
    "command": saved("export-model"),
    "python": lambda s: s.project.export_model(s.model_file),
}

# fmt: off
CASES = [
    feature("`--help`", {"images"}, command=lambda s: s.command("serve", "--help")),
    feature("Import", ALL, rest=lambda s: s.run("sources", path=str(s.path), **s.tiles)),
    feature("Import a part", ALL - {"county"}, browser=tab.import_part,
            command=lambda s: s.command("import", "command", s.part, *s.tile_option),
            python=lambda s: s.client.project("python").add(s.part, **s.tiles)),
    feature("List every sample", ALL, rest=lambda s: (s.samples, s.class_ids),
            python=lambda s: s.project.samples()),
    feature("An image", ALL,
            rest=repeated(lambda s: s.download(f"samples/{s.some(1)[0]['id']}/image"), 5),
            python=repeated(lambda s: s.project.image(s.some(1)[0]["id"]).load(), 5)),
    feature("48 thumbnails", ALL - {"rows"}, rest=steps.thumbnails),
    feature("Take ten to label", ALL, browser=page("label", "#frame img"),
            rest=lambda s: s.release(each["id"] for each in s.api.take(10)),
            python=lambda s: s.release(each.id for each in s.project.queue(10))),
    feature("A label", ALL, rest=repeated(lambda s: s.label(), 10),
            python=repeated(lambda s: s.project.label(s.true_classes(1)), 10)),
    feature("Import 50 labels", ALL - VIDEO,
            rest=lambda s: s.send("label-imports", s.label_sheet()),
            command=lambda s: s.command("import-labels", "pool", s.label_sheet()),
            python=lambda s: s.project.import_labels(s.label_sheet())),
    feature("Retrain", ALL, rest=steps.after_a_label(job("trainings")),
            command=steps.after_a_label(command("train")),
            python=steps.after_a_label(lambda s: s.project.train())),
    feature("Every prediction", ALL, rest=lambda s: len(s.api.all("predictions")),
            python=lambda s: s.project.predictions()),

    feature("Home", ALL, browser=page("/"), rest=get("/projects")),
    feature("Overview", ALL, browser=page(""), rest=get("")),
    feature("Classes", ALL, browser=page("classes"), rest=get("classes")),
    feature("Plot", WHOLE, rest=job("layouts"), browser=page("explore", "#plot[data-points]")),
    feature("Pool and facets", ALL, rest=steps.filtered("facets"),
            browser=page("pool", tab.SAMPLES)),
    feature("A filter", ALL, rest=steps.filtered("samples"), browser=tab.filter_pool),
    feature("Large view", ALL, browser=tab.large_view,
            rest=repeated(lambda s: s.api.get(f"samples/{s.some(1)[0]['id']}"), 5)),
    feature("Near-copies", WHOLE, rest=get("copies"),
            browser=page("pool?view=copies", '#sets li, [data-none="copies"]:not([hidden])')),
    feature("Label all at once, and undo", TWO, rest=steps.label_many_and_undo),
    feature("Remove a source, and undo", {*TWO, "drives"}, rest=steps.remove_and_undo,
            command=steps.remove_and_undo_by_command),
    feature("Group by a field", {"images"}, command=command("groups", "--field", "site")),

    feature("Timeline", VIDEO, rest=steps.timeline(),
            browser=page("timeline", "#picture[data-time]")),
    feature("Play a recording", VIDEO, rest=steps.timeline("/clip"), browser=tab.play),
    feature("Label a range", VIDEO, rest=steps.label_range),
    feature("Mask", {"clip"}, rest=job("mask", method="PUT", boxes=[[0, 0.8, 1, 1]])),
    feature("Map", MAPS, browser=tab.open_map, rest=steps.map_in_view),
    feature("Label on the map", MAPS, browser=tab.label_on_map, rest=steps.draw),

    feature("An audit's first question", ALL, rest=steps.first_question("audit/answers")),
    feature("An audit's answer", ALL, rest=steps.answers("audit/answers", 12),
            browser=tab.key_to_question("accuracy/audit")),
    feature("Accuracy", ALL, rest=get("accuracy"), browser=page("accuracy")),
    feature("Accuracy by field or group", {"images", "drives"},
            rest=lambda s: s.api.get("accuracy/split", by=steps.by_field(s)),
            browser=lambda s: tab.visit(s, f"accuracy/split?by={steps.by_field(s)}", "#split")),
    feature("Models", ALL, browser=page("models"), rest=get("models")),
    feature("Areas", MAPS, rest=get("areas"), command=command("areas"), browser=page("map/areas")),
    feature("Change", REGIONS, rest=get("change"), command=command("change", 2019, 2023),
            browser=page("map/change")),
    feature("Change as a raster", REGIONS, rest=get("change.tif")),
    feature("Change: the first question", REGIONS, rest=steps.first_question("change/answers")),
    feature("Change: an answer", REGIONS, rest=steps.answers("change/answers", 4),
            browser=tab.key_to_question("map/change/audit")),
    feature("Compare three classifiers", TWO, rest=job("comparisons", classifiers=COMPARED),
            command=command("compare", "--classifiers", ",".join(COMPARED)),
            browser=page("comparison")),
    feature("Find mistakes", TWO, rest=job("refinements"), command=command("refine"),
            python=lambda s: s.project.run("/refinements"), browser=page("review")),
    feature("Clusters", TWO, rest=job("clusterings"), command=command("cluster"),
            python=lambda s: s.project.run("/clusterings"), browser=page("clusters")),

    feature("Finish", ALL, rest=get("finish"), browser=page("finish")),
    feature("Freeze", ALL - {"clip"}, rest=steps.freeze),
    feature("A certificate's check", ALL - {"clip"},
            rest=steps.answers("certifications/1/answers", 1000)),
    feature("Certificate", ALL - {"clip"}, rest=get("certifications/1"), browser=page("finish/1")),
    feature("Certified download", ALL - {"clip"}, rest=get("certifications/1/export")),

    feature("Export page", ALL, browser=page("export")),
    export("csv", TWO, "command", "python"),
    export("xlsx", TWO, "command", "python"),
    export("jsonl", TWO),
    export("label-studio", TWO),
    export("imagefolder", {"images", "photos", "tiles", "drives"}),
    export("ranges", VIDEO, "command"),
    export("geotiffs", MAPS, "command"),
    export("geojson", MAPS),
    export("masks", REGIONS),
    export("map-package", MAPS, "command"),
    feature("Model file", ALL, **MODEL_FILE),
    feature("Predict a part", WHOLE - VIDEO, rest=lambda s: s.send("predict", s.part),
            command=predict_to("answers.csv"), python=lambda s: s.project.predict(s.part)),
    feature("Predict in Python's own process", {*TWO, *VIDEO},
            python=lambda s: sum(1 for _ in load_model(s.model_file).predict(s.part))),
    feature("Predict time ranges", VIDEO, rest=lambda s: s.send("predict", s.part),
            command=predict_to("ranges.csv", "--ranges"),
            python=lambda s: s.project.predict_ranges(s.part)),
    feature("Predict a map", MAPS, command=predict_to("map.tif")),

    feature("Known-answer checks", TWO, rest=steps.known_answers, browser=page("team")),
    feature("Key to the next image", ALL - {"clip"}, browser=tab.key_to_image),
    feature("A grid screen", ALL - {"clip"}, browser=page("grid", ".tile img"),
            rest=lambda s: s.release(each["id"] for each in s.api.post("grid")["items"])),
    feature("Key to the next screen", ALL - {"clip"}, browser=tab.key_to_screen),
    feature("Archive", {*TWO, "photos"}, rest=get("archive"),
            command=saved("archive", file="archive.zip")),
    feature("Restore", {*TWO, "photos"},
            command=lambda s: s.command("restore-project", s.folder / "archive.zip")),
    feature("`simulate`", {"images"}, command=steps.simulate),

    feature("Pretrained features", PRETRAINED, rest=job("embeddings")),
    feature("Retrain on them", PRETRAINED, rest=steps.after_a_label(job("trainings"))),
    feature("Model file with them", PRETRAINED, python=MODEL_FILE["python"]),
    feature("Predict a part with them", PRETRAINED,
            rest=lambda s: s.send("predict", s.part), command=predict_to("answers.csv")),
    feature("ONNX model", {"drives"}, rest=onnx("standard"), browser=page("export/onnx")),
    feature("Small ONNX model", {"clip"}, rest=onnx("small"),
            command=saved("export-model", "--small", file="model.onnx"),
            python=lambda s: s.project.export_model(s.folder / "model.onnx", small=True)),
]
# fmt: on
