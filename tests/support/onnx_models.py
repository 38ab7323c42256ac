"""Run an exported ONNX model as its user would."""

import json

import numpy as np
import onnx

from terralabel.models.features.deep import runtime


class ExportedModel:
    def __init__(self, data):
        onnx.checker.check_model(model := onnx.load_model_from_string(data), full_check=True)
        assert {each.domain for each in [*model.opset_import, *model.graph.node]} == {""}
        metadata = {each.key: json.loads(each.value) for each in model.metadata_props}
        self.classes, self.card = metadata["classes"], metadata["card"]
        self.session = runtime.start(data, threads=1, gpu=False)

    def run(self, image):
        return self.session.run(["probabilities", "unfamiliar"], {"image": np.asarray(image)})

    def names(self, image):
        return np.array(self.classes)[self.run(image)[0].argmax(axis=-1)]


def export(api, **options):
    card = api.run("onnx", options)
    model = ExportedModel(api.get("onnx").content)
    assert card == model.card == api.get("onnx/card")
    return model
