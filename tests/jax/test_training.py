"""Flax models that train with Optax have the losses that they have on XLA."""

import numpy as np
import pytest
from flax_models import Trainer, counting_text, noisy_images

TASKS = {
    "transformer": counting_text(batch=8, length=16, width=32, layers=2),
    "convolutional": noisy_images(batch=32, side=12, width=16),
}


@pytest.mark.parametrize("task", TASKS.values(), ids=TASKS)
def test_fifty_steps(task):
    trainers = (Trainer(task, platform) for platform in ("hlofuse", "cpu"))
    ours, xla = ([t.step(t.next_batch()) for _ in range(50)] for t in trainers)
    np.testing.assert_allclose(ours, xla, rtol=0, atol=1e-3)
    assert np.mean(ours[-5:]) < np.mean(ours[:5]) - 0.1
