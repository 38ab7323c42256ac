from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.projects.access import Admin, Reader
from terralabel.app.core.web.shapes import Body, Shape
from terralabel.app.exchange.imports.mask_requests import start_masking

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])

MaskBoxes = Annotated[
    list[list[float]],
    Field(
        description="Boxes to leave out: left, top, right and bottom, in fractions of the picture",
        examples=[[[0, 0.8, 1, 1]]],
    ),
]


class MaskIn(Body):
    boxes: MaskBoxes


class MaskOut(Shape):
    boxes: MaskBoxes


@router.get("/mask")
def get_mask(access: Reader) -> MaskOut:
    """The parts of every picture that the model does not see."""
    return MaskOut(boxes=access.project.radiometry.get("mask", []))


@router.put("/mask", status_code=202)
def set_mask(access: Admin, body: MaskIn) -> JobOut:
    """Leave these boxes out, and no others. Labels stay. The job ends once the model follows."""
    with access.write() as db:
        return JobOut.model_validate(start_masking(db, access.project, body.boxes))
