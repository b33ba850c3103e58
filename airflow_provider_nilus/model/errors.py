"""Errors whose text is safe to show: it never holds a secret or a value from a table."""


class NilusError(Exception):
    """Something that the user can act on. The message names the cause and the fix."""


class SettingsError(NilusError):
    """A wrong address, credential or setting. Trying again cannot help."""


class PassingError(NilusError):
    """A fault of the network, the source or the catalog that may be gone on the next try."""


class SourceError(NilusError):
    """The source refused or failed one request; others may still work."""

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class AccessDeniedError(SourceError):
    """The object is missing or hidden from us; vendors often do not say which."""


class StatementTimeoutError(SourceError):
    """One statement outlived its time limit and was cancelled."""


class TooMuchDataError(SourceError):
    """The source will answer only a narrower question."""


class NothingDoneError(NilusError):
    """A stage's scope was empty, or all of its work failed."""


class ReplacedError(NilusError):
    """A newer run of the pipeline has taken over."""

    OPENING = "replaced by the newer run"  # tells it from other errors in a run's record


class NoCatalogError(SettingsError):
    """No run has made the catalog yet."""


class UnknownLabelError(SettingsError):
    """A PII label that is neither built in nor a project's."""


class NotFoundError(NilusError):
    """The catalog has no such thing, or none that this viewer may see."""


class ForbiddenError(NilusError):
    """The viewer may see it, but not change it."""


class RefusedError(NilusError):
    """The viewer may do it, but not now, or not without confirming it."""
