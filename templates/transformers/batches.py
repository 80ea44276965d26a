"""A mixture as numbers, and its batches."""

from array import array
from itertools import count

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

IGNORED = -100  # a label that is only padding


class Pairs:
    """The pairs of a folder with source.txt and target.txt, held in two flat arrays."""

    def __init__(self, folder, lexicon, config):
        self.config = config
        self.forced = array("b")  # how many pieces of each target are given
        self.ids, ends = (array("i"), array("i")), (array("q", [0]), array("q", [0]))
        with (folder / "source.txt").open() as sources, (folder / "target.txt").open() as targets:
            for line, target in zip(sources, targets, strict=True):
                source, forced = lexicon.framed(line)
                self.forced.append(len(forced))
                for side, pieces in enumerate([source, [*forced, *target.split(), "</s>"]]):
                    self.ids[side].extend(lexicon.numbers(pieces))
                    ends[side].append(len(self.ids[side]))
        self.ends = [np.asarray(side) for side in ends]
        self.lengths = [np.diff(side) for side in self.ends]

    def groups(self, words, width, random=None):
        """The numbers of each batch's pairs, which are of like length and have `words` target pieces."""
        sources, targets = self.lengths
        order = random.permutation(len(targets)) if random else np.arange(len(targets))
        order = order[np.lexsort((sources[order], targets[order] // width))]
        groups = np.split(order, np.flatnonzero(np.diff((np.cumsum(targets[order]) - 1) // words)) + 1)
        return [groups[n] for n in random.permutation(len(groups))] if random else groups

    def stream(self, words, width, seed):
        """Groups without end, in a new order for each epoch."""
        for epoch in count():
            yield from self.groups(words, width, np.random.default_rng([seed, epoch]))

    def batch(self, group):
        sources, targets = (
            [torch.tensor(ids[ends[n] : ends[n + 1]]) for n in group]
            for ids, ends in zip(self.ids, self.ends, strict=True)
        )
        start, pad = torch.tensor([self.config.decoder_start_token_id]), self.config.pad_token_id
        return {
            "input_ids": pad_sequence(sources, True, pad),
            "attention_mask": pad_sequence([torch.ones_like(source) for source in sources], True, 0),
            "decoder_input_ids": pad_sequence([torch.cat([start, t[:-1]]) for t in targets], True, pad),
            "labels": pad_sequence(targets, True, IGNORED),
        }
