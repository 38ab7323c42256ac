"""The part of a request that gives many samples one verdict."""

import secrets
from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Body, Id, Text


class BulkVerdict(Body):
    class_name: Annotated[Text | None, Field(alias="class")] = None
    class_id: Id | None = None
    unusable: bool = False
    key: Annotated[Text, Field(default_factory=lambda: secrets.token_hex(16))]

    @model_validator(mode="after")
    def says_one_thing(self) -> Self:
        if sum(map(bool, (self.class_name, self.class_id, self.unusable))) != 1:
            raise ValueError("give exactly one of class, class_id and unusable")
        return self

    def live_class_id(self, db: Session, project: Project) -> int | None:
        """None for `unusable`."""
        return load_classes(db, project).chosen_id(self.class_name, self.class_id)
