"""The versions of the code behind what libraries store. `Weights` adds those of the networks.

A library makes anything again, in the background, whose version differs from the worker's.
"""

DESCRIBER_VERSION = "mobilenetv3-pooled-1"  # the descriptor's architecture and input
FEATURES_VERSION = "sift-waves-2"  # what `registration.features` packs
VERIFIER_VERSION = "3"  # registration, pair evidence and the rules that follow the networks
READER_VERSION = "2"  # which formats `media` reads, and the facts and parts that it finds in a file
