from terralabel.app.core.hidden_ids import HiddenIds, new_uid

HIDDEN_IDS = (HiddenIds("layouts.uid", new_uid),)
