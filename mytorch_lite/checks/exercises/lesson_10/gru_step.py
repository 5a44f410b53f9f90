"""The check of `gru_step`."""

from mytorch_lite.checks.declaration import Exercise
from mytorch_lite.checks.exercises.shared.gru import (
    FORWARD_MISTAKES,
    gru_cases,
    gru_cell,
    gru_steps,
)

EXERCISE = Exercise("gru_step", gru_cell, gru_cases, FORWARD_MISTAKES, steps=gru_steps)
