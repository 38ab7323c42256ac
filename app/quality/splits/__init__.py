"""The accuracy of each part of the pool: by source, by group or by a field."""
