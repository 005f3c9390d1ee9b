"""One thread for the linear algebra of the model.

NumPy and SciPy each bring their own pool of threads, which spin while they wait. On many small matrices the two pools
then slow each other down, by a factor of 50 on a busy machine.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def on_one_thread(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    @wraps(function)
    def limited(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        with _pools().limit(limits=1):
            return function(*arguments, **keywords)

    return limited


@cache
def _pools():  # noqa: ANN202 - its type is loaded only here
    import scipy.linalg  # noqa: F401 - so that its pool is found too
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
