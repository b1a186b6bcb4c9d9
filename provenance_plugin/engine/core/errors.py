from .reasons import Reason


class ProvenanceError(Exception):
    """Base of every error that Provenance raises on purpose. The message is meant for users."""


class UnreadablePicture(ProvenanceError):
    """The file's bytes cannot be analysed, and trying again will not help."""


class NotAPicture(UnreadablePicture):
    """The file is in no picture format that we know: a video, say, or a document."""


class MissingWeights(ProvenanceError):
    """A network's trained weights could not be loaded."""


class NoGpu(ProvenanceError):
    """A GPU was asked for, and torch can use none."""


class Contradiction(ProvenanceError):
    """A correction cannot hold together with those made before it."""


class NotAnalysed(ProvenanceError):
    """A correction is about a file's content, which is not known yet."""


class NoWorker(ProvenanceError):
    """A question about a picture got no answer, which says nothing of whether it has a match."""


class FileChanged(ProvenanceError):
    """A file that was read earlier is gone, or holds other bytes now."""

    def __init__(self, digest: str) -> None:
        super().__init__(Reason.CHANGED)
        self.digest = digest


def reason_for(error: BaseException) -> str:
    """Why a file was not analysed, for users. An OSError's own text would give away server paths."""
    if isinstance(error, ProvenanceError):
        return str(error)
    if isinstance(error, FileNotFoundError):
        return Reason.MISSING.value
    if isinstance(error, OSError) and error.strerror:
        return Reason.NOT_READ.format(detail=error.strerror)
    return Reason.NOT_ANALYSED.format(detail=f"{type(error).__name__}: {error}")
