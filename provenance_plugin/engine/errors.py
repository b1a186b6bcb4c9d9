class ProvenanceError(Exception):
    """Base of every error that Provenance raises on purpose. The message is meant for users."""


class UnreadablePicture(ProvenanceError):
    """The file's bytes cannot be analysed, and trying again will not help."""


class MissingWeights(ProvenanceError):
    """A network's trained weights could not be loaded."""
