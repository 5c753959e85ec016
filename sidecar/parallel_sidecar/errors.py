"""The root of every failure that is meant to be read by a person or a model."""


class ParallelError(Exception):
    """Its text names the cause and, where there is one, the remedy. It is shown without a traceback."""


def own_fault(error: BaseException) -> str:
    """What to say of any other exception, once it is logged."""
    return f"Parallel itself failed ({error!r}). /status names the log file."
