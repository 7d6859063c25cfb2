"""Tells whether a Triton, PyTorch or NumPy matmul is right, with no GPU.

A thin client of the command `assay`, which it finds through $ASSAY, or else on PATH.
"""

from assay._errors import Fault, NotChecked, Unsupported
from assay._fuzz import Report, fuzz
from assay._judge import judge
from assay._simulation import Simulation, simulate
from assay._worker import worker

__all__ = [
    "Fault",
    "NotChecked",
    "Report",
    "Simulation",
    "Unsupported",
    "fuzz",
    "judge",
    "simulate",
    "worker",
]
