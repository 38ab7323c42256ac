"""Trials against real processes. The tests run short forms; each module runs its long form."""
