"""Conditions on a current label, for the queries in `current`. Combine them with & | and ~."""

from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, exists

from terralabel.app.labels.origin import DISPUTED, Origin
from terralabel.app.labels.tables import Label, Skip
from terralabel.app.pool.tables import Content

Condition = SQLColumnExpression[bool]
Number = SQLColumnExpression[Any] | int

HAS_CLASS = Label.class_id.is_not(None)
IS_UNUSABLE = Label.how.is_not(None) & Label.class_id.is_(None)
# For `with_label` and `scan_samples`, which also give the contents that have no label.
IS_UNLABELED = Label.how.is_(None)
IS_DISPUTED = Label.how == DISPUTED
IS_HELD_OUT = Label.held_out
# For a query on `Content`: someone has put it off, and nobody has labeled it since.
WAS_SKIPPED = exists().where(Skip.content_id == Content.id)


def has_class(class_id: Number) -> ColumnElement[bool]:
    return Label.class_id == class_id


def has_origin(origin: Origin) -> ColumnElement[bool]:
    return Label.how == origin


def has_event(number: Number) -> ColumnElement[bool]:
    return Label.event_number == number


def given_by(last_event: int) -> ColumnElement[bool]:
    return Label.event_number <= last_event


def has_label(content_id: Number, *conditions: Condition) -> ColumnElement[bool]:
    """For any query: the content has a label, or is unusable, and that meets the conditions."""
    return exists().where(Label.content_id == content_id, *conditions)
