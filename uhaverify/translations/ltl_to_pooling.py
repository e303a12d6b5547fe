"""LTL[P] to soft or average-hard attention.

The head for `P f` has f as both score and value, so all the positions of best score agree. With no
bits after the point, a lower score has a share of R(exp(-1)) = 0, and the two sums of ones
saturate together: the mean is exactly the value that a hard head would fetch.
"""

from itertools import repeat

from uhaverify.models.attention import Pooling
from uhaverify.models.ltl import Formula
from uhaverify.models.transformer import Transformer
from uhaverify.translations.brasp_to_uhat import brasp_to_uhat
from uhaverify.translations.ltl_to_brasp import ltl_to_brasp


def ltl_to_pooling(formula: Formula, pooling: Pooling) -> Transformer:
    return brasp_to_uhat(ltl_to_brasp(formula)).with_sides(repeat(pooling))
