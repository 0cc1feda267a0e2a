"""Cross-validation folds and replay draws, each as a Prefect task, here or on a Dask cluster."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial
from importlib.util import find_spec
from typing import Any, TypeVar

from flows.failures import plain_failure
from flows.server import prefect_session
from glasschem.errors import GlassloopError
from glasschem.progress import Progress, silent

Job = TypeVar("Job")
Result = TypeVar("Result")

CONNECT_SECONDS = 10
# A flow and its parameters travel to the cluster with every task, so the jobs are kept out of both.
_study: ContextVar[Callable[[], None]] = ContextVar("study")


def run_jobs(
    name: str,
    function: Callable[[Job], Result],
    jobs: Sequence[Job],
    dask_address: str | None = None,
    progress: Progress = silent,
) -> list[Result]:
    """Return `function(job)` for each job, in order.

    Here the jobs run one after another, since each fit already uses every core. For a cluster, the
    function, the jobs and the results must be picklable.
    """
    if dask_address and not find_spec("prefect_dask"):
        raise GlassloopError('A Dask cluster needs an extra. In your clone, run: pip install -e ".[dask]"')
    results: list[Result] = []

    def run_all() -> None:
        from prefect import task
        from prefect.cache_policies import NO_CACHE

        waiting: list[Callable[[], Any]] = []
        for number, job in enumerate(jobs, 1):
            step = task(name=name, task_run_name=f"{name} {number}", cache_policy=NO_CACHE)(_call)
            # Bound in advance, so that Prefect neither searches through the job's data nor rebuilds it.
            call = partial(function, job)
            waiting.append(step.submit(call).result if dask_address else partial(step, call))
        for result in waiting:
            results.append(result())
            progress(f"{name}: {len(results)} of {len(jobs)} done")

    progress(f"{name}: 0 of {len(jobs)} done")
    with plain_failure(name), prefect_session():
        from prefect import flow

        study = flow(name=name, task_runner=_cluster(dask_address) if dask_address else None)(_run_study)
        token = _study.set(run_all)
        try:
            study()
        finally:
            _study.reset(token)
    return results


def _run_study() -> None:
    _study.get()()


def _call(call: Callable[[], Result]) -> Result:
    return call()


def _cluster(address: str) -> Any:
    from distributed import Client
    from prefect_dask import DaskTaskRunner

    try:
        Client(address, timeout=CONNECT_SECONDS, set_as_default=False).close()
    except (OSError, ValueError) as error:
        raise GlassloopError(
            f"No Dask scheduler answers at '{address}'. Give its address like tcp://cluster:8786."
        ) from error
    return DaskTaskRunner(address=address)
