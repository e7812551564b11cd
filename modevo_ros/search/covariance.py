"""The normal distribution that CMA-ES adapts, as a value that a checkpoint can hold.

The full update is the one of Hansen's tutorial (2016, Figure 6 and Table 1), with negative weights. The diagonal one is
that of Ros and Hansen (2008). Libraries keep this state in private objects that only pickle can save, so the update is
written here, and tested against the `cmaes` library's.
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]


class Constants(NamedTuple):
    """The default strategy parameters for one population size and dimension."""

    weights: Doubles  # by rank. Those of the better half sum to 1
    selection_mass: float  # μ_eff
    sigma_path_rate: float  # c_σ
    sigma_damping: float  # d_σ
    path_rate: float  # c_c
    rank_one_rate: float  # c_1
    rank_mu_rate: float  # c_μ


def _mass(weights: Doubles) -> float:
    return float(weights.sum() ** 2 / np.square(weights).sum())


def _damping(mass: float, n: int, sigma_path_rate: float) -> float:
    return 1 + sigma_path_rate + 2 * max(math.sqrt((mass - 1) / (n + 1)) - 1, 0)


@functools.lru_cache(maxsize=8)
def full_constants(population: int, n: int) -> Constants:
    """Return the constants for a full covariance matrix in `n` dimensions."""
    preference = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
    better, worse = np.split(preference, [population // 2])
    mass = _mass(better)
    rank_one = 2 / ((n + 1.3) ** 2 + mass)
    rank_mu = min(2 * (mass - 2 + 1 / mass) / ((n + 2) ** 2 + mass), 1 - rank_one - 1e-8)
    negative = min(1 + rank_one / rank_mu, 1 + 2 * _mass(worse) / (mass + 2), (1 - rank_one - rank_mu) / (n * rank_mu))
    weights = np.concatenate([better / better.sum(), -negative * worse / worse.sum()])
    sigma_path, path = (mass + 2) / (n + mass + 5), (4 + mass / n) / (n + 4 + 2 * mass / n)
    return Constants(weights, mass, sigma_path, _damping(mass, n, sigma_path), path, rank_one, rank_mu)


@functools.lru_cache(maxsize=8)
def diagonal_constants(population: int, n: int) -> Constants:
    """Return the constants for a diagonal one, which has fewer values to learn, and so learns them faster."""
    parents = population // 2
    preference = np.maximum(math.log(parents + 1) - np.log(np.arange(1, population + 1)), 0)
    mass = _mass(preference)
    rank_one = 2 / ((n + 1.3) ** 2 + mass)
    if_full = 2 / (mass * (n + math.sqrt(2)) ** 2) + (1 - 1 / mass) * min((2 * mass - 1) / ((n + 2) ** 2 + mass), 1)
    rank_mu, sigma_path = min(if_full * (n + 2) / 3, 1 - rank_one), (mass + 2) / (n + mass + 3)
    weights = preference / preference.sum()
    return Constants(weights, mass, sigma_path, _damping(mass, n, sigma_path), 4 / (n + 4), rank_one, rank_mu)


class Distribution(NamedTuple):
    """Points are `mean` + `sigma` × a normal vector with this `covariance`."""

    mean: Doubles  # (n,)
    sigma: float
    covariance: Doubles  # (n, n), or only its diagonal, (n,)
    sigma_path: Doubles  # recent moves of the mean, as if the covariance were the identity
    path: Doubles  # recent moves of the mean, over sigma
    age: int  # updates so far

    @classmethod
    def round_about(cls, mean: Doubles, sigma: float, *, diagonal: bool) -> "Distribution":
        """Return a new distribution with the same spread in every direction."""
        covariance = np.ones(len(mean)) if diagonal else np.eye(len(mean))
        return cls(mean, sigma, covariance, np.zeros_like(mean), np.zeros_like(mean), 0)

    @property
    def is_diagonal(self) -> bool:
        """Whether it has no correlations."""
        return self.covariance.ndim == 1

    def principal_variances(self) -> NDArray[np.floating]:
        """Return the eigenvalues of the covariance."""
        return self.covariance if self.is_diagonal else np.linalg.eigvalsh(self.covariance)

    def sample(self, count: int, random: np.random.Generator) -> Doubles:
        """Return points of shape (count, n)."""
        normal, covariance = random.standard_normal((count, len(self.mean))), self.covariance
        steps = normal * np.sqrt(covariance) if self.is_diagonal else normal @ np.linalg.cholesky(covariance).T
        return self.mean + self.sigma * steps

    def _whitened(self, steps: Doubles) -> Doubles:
        """Return each row times the inverse square root of the covariance."""
        if self.is_diagonal:
            return steps / np.sqrt(self.covariance)
        variances, axes = np.linalg.eigh(self.covariance)
        return (steps @ axes / np.sqrt(variances)) @ axes.T

    def updated(self, best_first: Doubles) -> "Distribution":
        """Return the next distribution, given a sample of this one, of shape (population, n), in order of merit."""
        population, n = best_first.shape
        constants = (diagonal_constants if self.is_diagonal else full_constants)(population, n)
        weights, mass, sigma_path_rate, damping, path_rate, rank_one_rate, rank_mu_rate = constants
        steps = (best_first - self.mean) / self.sigma
        white, parents = self._whitened(steps), weights.clip(0)
        move, age = parents @ steps, self.age + 1

        sigma_path = _extended(self.sigma_path, parents @ white, sigma_path_rate, mass)
        length = float(np.linalg.norm(sigma_path)) / (math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2)))  # 1 by chance
        sigma = self.sigma * math.exp(sigma_path_rate / damping * (length - 1))

        # While sigma is far too small, the path stands still, or the covariance would grow in its place.
        stalls = length >= (1.4 + 2 / (n + 1)) * math.sqrt(1 - (1 - sigma_path_rate) ** (2 * (age + 1)))
        path = _extended(self.path, move * (not stalls), path_rate, mass)
        kept = 1 - rank_one_rate * (1 - stalls * path_rate * (2 - path_rate)) - rank_mu_rate * weights.sum()
        bounded = np.where(weights < 0, weights * n / (np.square(white).sum(axis=1) + 1e-8), weights)
        vectors, shares = np.vstack([path, steps]), np.append(rank_one_rate, rank_mu_rate * bounded)
        learnt = shares @ np.square(vectors) if self.is_diagonal else (vectors.T * shares) @ vectors
        return Distribution(
            self.mean + self.sigma * move, sigma, kept * self.covariance + learnt, sigma_path, path, age
        )

    def narrowed(self, deviation: float) -> "Distribution":
        """Return it with no coordinate's standard deviation above `deviation`, and with the same correlations."""
        covariance, most = self.covariance, (deviation / self.sigma) ** 2
        scale = np.sqrt(most / np.maximum(covariance if self.is_diagonal else covariance.diagonal(), most))
        return self._replace(covariance=covariance * (scale**2 if self.is_diagonal else np.outer(scale, scale)))


def _extended(path: Doubles, move: Doubles, rate: float, mass: float) -> Doubles:
    """Return an evolution path after one more move. Under random selection its variance stays as it is."""
    return (1 - rate) * path + math.sqrt(rate * (2 - rate) * mass) * move
