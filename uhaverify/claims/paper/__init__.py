"""The claims, by the part of the paper that makes them."""

from uhaverify.claims.claim import Claim
from uhaverify.claims.paper import (
    activations,
    cascades,
    classes,
    logic,
    separation,
    soft,
    transformers,
)

CLAIMS: dict[str, Claim] = {
    claim.name: claim
    for part in (logic, separation, transformers, cascades, activations, classes, soft)
    for claim in part.CLAIMS
}
