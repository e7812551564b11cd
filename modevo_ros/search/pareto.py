"""Rank points by several objectives, and by how far they lie from others. In all `costs`, lower is better."""

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]
"""Shape (points, dimensions)."""


def pareto_ranks(costs: Points) -> NDArray[np.integer]:
    """Return each point's front: 0 if none dominates it, 1 if only those do, and so on."""
    import moocore  # only a search with objectives waits for it

    return moocore.pareto_rank(costs)


def crowding_distances(costs: Points, ranks: NDArray[np.integer]) -> NDArray[np.float64]:
    """Return the sum of the gaps between each point's two neighbours on its front, each over that front's extent.

    It is infinite at the ends of a front.
    """
    distances = np.zeros(len(costs))
    for objective in costs.T:
        order = np.lexsort((objective, ranks))
        values, front = objective[order], ranks[order]
        first, last = front.searchsorted(front, "left"), front.searchsorted(front, "right") - 1
        gaps, extents = np.roll(values, -1) - np.roll(values, 1), values[last] - values[first]
        shares = np.divide(gaps, extents, out=np.zeros(len(gaps)), where=extents > 0)
        shares[first] = shares[last] = np.inf
        distances[order] += shares
    return distances


def best_first(costs: Points) -> NDArray[np.intp]:
    """Return the indices by rank, and within a rank from the least crowded. The earlier wins a tie."""
    if costs.shape[1] == 1:
        return np.argsort(costs[:, 0], kind="stable")
    ranks = pareto_ranks(costs)
    return np.lexsort((-crowding_distances(costs, ranks), ranks))


def front_of(costs: Points) -> NDArray[np.intp]:
    """Return the indices of the points that none dominates, by their first cost. Of equal points, one is kept."""
    _, distinct = np.unique(costs, axis=0, return_index=True)
    return distinct[pareto_ranks(costs[distinct]) == 0]


def novelty_of(points: Points, others: Points | None, neighbours: int) -> NDArray[np.float64]:
    """Return each point's mean distance to its nearest `neighbours` among the rest and the `others`."""
    from scipy.spatial import KDTree  # only a search for novelty waits for it

    everyone = points if others is None else np.vstack([points, others])
    if len(everyone) == 1:
        return np.zeros(1)
    places = range(2, 2 + min(neighbours, len(everyone) - 1))  # the first is the point itself
    return KDTree(everyone).query(points, list(places))[0].mean(axis=1)
