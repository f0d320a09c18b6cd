"""Exceptions and warnings."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nadir.model import Model


class Error(Exception):
    """The base of all that Nadir raises. Alone, it means that a job or the server failed."""


class InvalidArgument(Error, ValueError):
    """Bad data or options. The message names the place and the remedy."""


class Unauthenticated(Error, PermissionError):
    """The token is missing or unknown."""


class NotFound(Error, LookupError):
    """None of your jobs or datasets has that id."""


class AlreadyExists(Error):
    """The key belongs to a job with another request."""


class FailedPrecondition(Error):
    """The job has no model or is not final, or an unfinished job needs the dataset."""


class ResourceExhausted(Error):
    """The server, or your share of it, is full."""


class Unavailable(Error, ConnectionError):
    """The server cannot be started or reached."""


class Timeout(Error, TimeoutError):
    """A wait ran out, or a job's time limit passed before it had a model."""


class NoOptimum(Error, ValueError):
    """The problem is infeasible or unbounded. `model` is where the solver stopped."""

    model: Model


class Interrupted(KeyboardInterrupt):
    """Ctrl-C cancelled a solve. `model` is the best so far, if there was one."""

    model: Model | None = None


class NadirWarning(UserWarning):
    """A server's note on a prediction, such as a level that training never saw."""


class StoppedEarly(NadirWarning):
    """The model is the best so far, and not within the tolerance."""
