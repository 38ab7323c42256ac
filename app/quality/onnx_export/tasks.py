from typing import Any

from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.exchange.model_files.onnx_files import ONNX_EXPORT


def export(context: JobContext) -> dict[str, Any]:
    from terralabel.app.quality.onnx_export.export import export_onnx  # It loads onnx.

    return export_onnx(context)


TASKS = (Task(ONNX_EXPORT, "batch", export),)
