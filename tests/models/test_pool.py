"""A pool that remembers prompts gives a plain pass's logits, whatever it has had to forget."""

import numpy as np
import pytest
import torch
from tiny_models import reference

from biaslib import load_model
from biaslib.models.local.pool import Pool
from biaslib.models.local.tree import PrefixTree


def drawn_prompts(rng, n):
    """Of so few tokens that many start alike."""
    return [tuple(rng.integers(5, 7, rng.integers(1, 10)).tolist()) for _ in range(n)]


@pytest.mark.parametrize("name", ["gpt2", "llama", "gemma2"])
def test_prompts_that_come_and_go_in_a_small_pool(name, tiny):
    backend, (plain, _) = load_model(tiny(name)).backend, reference(name, tiny(name))
    pool = Pool(backend.network, 36, backend.abilities.reads_in_place)
    rng, live = np.random.default_rng(0), []
    for _ in range(40):
        prompts = drawn_prompts(rng, 2)
        live += zip(prompts, pool.admit(prompts, 1, 4), strict=True)
        logits = pool.step([row for _, row in live], [prompt[-1] for prompt, _ in live])
        expected = [plain(torch.tensor([prompt])).logits[0, -1] for prompt, _ in live]
        torch.testing.assert_close(logits, torch.stack(expected), atol=1e-4, rtol=0)
        while len(live) > 2:
            pool.release(live.pop(rng.integers(len(live)))[1])


def test_the_paths_to_some_nodes_hold_what_those_can_see():
    rng = np.random.default_rng(0)
    for _ in range(50):
        tree = PrefixTree(drawn_prompts(rng, 6))
        every = np.arange(len(tree))
        nodes = np.unique(rng.choice(every, 4))
        assert list(tree.on_paths_to(nodes)) == list(every[tree.visible(nodes, every).any(0)])
