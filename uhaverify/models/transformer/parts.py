"""Sets of optional parts, as `Block.optional_parts` names them.

Code that reads a model lists the parts that it knows, so a new part is refused until it is listed.
A name also stands for all below it: "Norm" for any part of a norm, "Head.mask" for any mask.
"""

PLAIN = frozenset({"Head.side=leftmost", "Head.side=rightmost", "Head.mask", "Layer.ffn"})
"""The parts of the paper's transformer."""

POSITIONWISE = PLAIN | {
    *("Norm", "FeedForward", "Layer.bias", "Layer.norm", "Output.norm", "Logits.norm"),
    *("Head.query_bias", "Head.key_bias", "Head.value_bias", "Head.projection", "Head.scale"),
}
"""The parts that the blocks apply themselves, alike at every position."""

STAR_FREE = POSITIONWISE | {"Transformer.bos", "Transformer.positions", "Positions.extend=constant"}
"""The parts that LTL can describe."""

HARD = STAR_FREE | {"Positions.extend=periodic", "Positions.extend=end", "Transformer.context"}
"""The parts with which each head picks one position. No question goes past a context."""

FINITE_STATE = HARD | {"Head.side=soft", "Head.side=average", "Head.sums=signed"}
"""The parts with which each layer is an automaton."""

EVALUATED = FINITE_STATE | {"Head.rotary", "Predictor"}
"""The parts that the plain evaluator knows."""
