"""The cost of solving a random quadratic system, by cryptographic-estimators."""

import functools
import importlib
import math
from importlib import metadata
from typing import Any

from sigscope.errors import SigscopeError

# The ways to call each solver. The first two guess no variable of their own: a guess of the
# attack that calls them costs the same, and removes a second variable with an equation, which
# never raises the degree. Lokshtanov is left out, as it needs thousands of bits at these sizes
# and raises an error at larger ones.
_SETTINGS_OF_SOLVER: dict[str, tuple[dict[str, Any], ...]] = {
    "HybridF5": ({"k": 0},),
    "BooleanSolveFXL": ({"k": 0, "variant": "las_vegas"}, {"k": 0, "variant": "deterministic"}),
    "PXL": ({},),
    "Crossbred": ({},),
}
SOLVERS = tuple(_SETTINGS_OF_SOLVER)
DEFAULT_SOLVERS = SOLVERS[:2]


class MissingEstimator(SigscopeError):
    def __init__(self) -> None:
        super().__init__(
            "the cost of solving its equations needs cryptographic-estimators, which is not "
            "installed. Run: pip install 'sigscope[estimators]'"
        )


@functools.cache
def _estimator() -> Any:
    try:
        return importlib.import_module("cryptographic_estimators.MQEstimator")
    except ImportError:
        raise MissingEstimator from None


def estimator_version() -> str:
    _estimator()
    return metadata.version("cryptographic-estimators")


@functools.cache
def solving_bits(solver: str, variables: int, equations: int, q: int, omega: float) -> float:
    """log2 of gates; infinite where the solver does not apply."""
    estimator = _estimator()
    try:
        problem = estimator.MQProblem(n=variables, m=equations, q=q)
    except ValueError as error:
        raise SigscopeError(f"security.powaff2: {error}. Correct the manifest.") from None
    if solver == "BooleanSolveFXL" and variables == equations:
        return math.inf
    try:
        algorithm = getattr(estimator.MQAlgorithms, solver)(problem, w=omega)
        return min(float(algorithm.time_complexity(**way)) for way in _SETTINGS_OF_SOLVER[solver])
    except ValueError:
        # Its series are too short for a system of a few equations.
        return math.inf
