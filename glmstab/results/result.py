"""What `bootstrap` returns."""

from typing import Any

from glmstab.arrays import Floats
from glmstab.engine import Run
from glmstab.results.reporting import Reporting
from glmstab.storage import pickles, records, restoring
from glmstab.storage.archive import Record


class Result(Reporting):
    """A procedure repeated on resamples, as `bootstrap` returns it.

    It holds the model selected on the original data, and one replicate per resample. Print it for a summary. Its
    tables are pandas data frames, which show three decimals and hold every digit.

    A frequency says how often this procedure chose a term in resamples of these data, and is not the probability that
    the term matters. A Monte Carlo standard error, `mc_se`, says how much a figure would change with another seed, not
    with new data.

    Examples
    --------
    The examples of the methods and properties use `clinics` and `res`:

    >>> import glmstab as gs
    >>> clinics = gs.example("clinics")
    >>> text = "y ~ age + trt + smoker + bmi + sbp | B=200, cluster=clinic, seed=1"
    >>> res = gs.bootstrap(text, clinics)
    """

    def __init__(self, run: Run) -> None:
        self._run = run
        self._paths: dict[float, Floats] = {}

    def extend(self, B: int) -> "Result":
        """Return a new result with more replicates.

        It equals a run that asked for them all, and only the new ones are computed. Use it to lower the Monte Carlo
        error, or to continue an interrupted run.

        Parameters
        ----------
        B : int
            The number of replicates to add, not the new total.

        Returns
        -------
        Result
            The longer run. This one is not changed.

        Examples
        --------
        >>> res.extend(300).procedure.B
        500
        """
        return Result(self._run.extended(B))

    def _record(self) -> Record:
        return {"kind": "result", **records.run_record(self._run)}

    def _restore(self, record: Record) -> None:
        self._run, self._paths = restoring.run_from(record), {}

    def _migrate(self, attributes: dict[str, Any]) -> None:
        self._restore(pickles.run_record(attributes["_run"]))
