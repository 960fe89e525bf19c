"""Where in a picture the most weighted channels respond."""

import numpy as np

from circuitbook.schema.circuit import rank_by_weight
from circuitbook.schema.embedding import Embedder
from circuitbook.schema.experiments import Splits
from circuitbook.schema.photographs import example_clips
from circuitbook.schema.runs.trial import Trial, Values, half, train_essence


def top_feature_maps(recipe: Splits, device: str = "cpu") -> Values:
    """Map the frame after each example clip's boundary; axes are class, channel, row, column."""
    train, test = Trial(recipe, recipe.seed).examples()
    channels = rank_by_weight(train_essence(train + test))[:10]
    maps = Embedder(device).feature_maps(list(example_clips(640)[:, 2]))[-1].cpu().numpy()
    return {"channels": np.array([channels]), "maps": half([maps[:, channels]])}
