"""Extends prefixes in the stated arithmetic, bit for bit."""

import numpy as np

from uhaverify.models.precision import Numbers
from uhaverify.models.transformer import Transformer, parts
from uhaverify.models.transformer.attention import attend
from uhaverify.softmax.chunks import Chunk, Extension


class ExactEvaluator:
    """Sums run in the order of the nodes, so under `start` it takes whole words only."""

    def __init__(self, model: Transformer) -> None:
        model.check_parts(parts.EVALUATED, "the walk")
        self.model = model

    def extend(self, memory: Numbers | None, chunk: Chunk) -> Extension:
        model, precision, positions = self.model, self.model.precision, chunk.positions
        x = model.embedded(chunk.tokens[: 1 if chunk.is_uniform else None], positions)

        def for_each(x: Numbers) -> Numbers:
            return np.broadcast_to(x, (len(chunk.tokens), *x.shape[1:]))

        kept, used = [for_each(x[..., :0])], 0
        for depth, layer in enumerate(model.layers, 1):
            rows = chunk.asked if depth == len(model.layers) else slice(None)
            read, fetched = layer.attended(precision, x), []
            for head in layer.heads:
                queries = head.queries(precision, read[:, rows])
                keys = head.turned(precision, head.keys(precision, read), positions)
                pairs = for_each(np.concatenate([keys, head.values(precision, read)], axis=2))
                kept.append(pairs)
                sees_prefix, visible = chunk.sees(head.mask)
                if memory is not None and sees_prefix:
                    earlier = memory[:, used : used + pairs.shape[2]].swapaxes(1, 2)
                    pairs = np.concatenate([earlier, pairs], axis=1)
                    visible = np.pad(visible, [(0, 0), (memory.shape[2], 0)], constant_values=True)
                used += pairs.shape[2]
                keys, values = np.split(pairs, [keys.shape[2]], axis=2)
                queries = for_each(head.turned(precision, queries, positions[rows]))
                fetched.append(attend(precision, head, queries, keys, values, visible[rows])[1])
            x = layer.finish(precision, for_each(x[:, rows]), fetched)
        logits = model.output.of(precision, x if model.layers else for_each(x[:, chunk.asked]))
        return Extension(np.concatenate(kept, axis=2).swapaxes(1, 2), precision.real(logits), None)
