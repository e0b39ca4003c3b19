"""Random streams that depend on nothing but what they are for."""

from hashlib import blake2b

import numpy as np


def stream(seed: int, replication: int, purpose: str, entity: str = "") -> np.random.Generator:
    """The generator of one (replication, purpose, entity).

    It is keyed by name, so adding or reordering nodes leaves the others' draws unchanged.
    """
    key = blake2b(repr((int(seed), int(replication), purpose, entity)).encode(), digest_size=16)
    words = np.frombuffer(key.digest()[::-1], "<u4")  # The key as one integer, but quicker.
    return np.random.Generator(np.random.PCG64(words))
