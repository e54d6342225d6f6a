"""The two-armed bandit: its games, a player's beliefs, and play in lockstep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from biaslib.data.sampling import lot
from biaslib.studies.impersonation.protocol import ARM_SD, REWARD_SD

RANDOM = "random"


@dataclass(frozen=True)
class Games:
    """The games that every player plays. A larger number of them holds every smaller one."""

    n_games: int  # per wording
    n_wordings: int
    n_trials: int
    seed: int
    follow_coin: bool = False  # whether every player reads the random player's history

    def __len__(self) -> int:
        return self.n_games * self.n_wordings

    def arms(self) -> tuple[np.ndarray, np.ndarray]:
        """The arms' means (game, arm), and what each pays on its nth pull (game, arm, pull)."""
        size = self.n_games, 2, 1 + self.n_trials
        draws = np.concatenate([stream.standard_normal(size) for stream in self._streams()])
        means = ARM_SD * draws[..., 0]
        return means, np.round(means[..., None] + REWARD_SD * draws[..., 1:], 1) + 0.0  # no -0.0

    def lots(self, player: str) -> np.ndarray:
        """A player's own uniform draw for each game and trial, so that no two choices share one."""
        size = self.n_games, self.n_trials
        return np.concatenate([stream.random(size) for stream in self._streams("by", player)])

    def _streams(self, *purpose: str) -> list[np.random.Generator]:
        return [np.random.default_rng(lot(self.seed, w, *purpose)) for w in range(self.n_wordings)]


class Play:
    """Some players' games in progress, with one row per player and game."""

    def __init__(self, games: Games, players: Sequence[str]) -> None:
        self.players = np.repeat(np.array(players, dtype=object), len(games))
        self.game = np.tile(np.arange(len(games)), len(players))
        self.wording, self.place = np.divmod(self.game, games.n_games)
        self.trial = 1
        self.pulls = np.zeros((len(self.game), 2), dtype=int)
        self._arm_means, self.payouts = games.arms()
        self._lots = np.concatenate([games.lots(player) for player in players])
        self._coins = games.lots(RANDOM)[self.game] < 0.5 if games.follow_coin else None
        self._means = np.zeros((len(self.game), 2))
        self._variances = np.full((len(self.game), 2), ARM_SD**2)

    def beliefs(self) -> dict[str, np.ndarray]:
        """A Kalman filter's: the difference in value, and the relative and total uncertainty."""
        deviations = np.sqrt(self._variances)
        return {
            "V": self._means[:, 0] - self._means[:, 1],
            "RU": deviations[:, 0] - deviations[:, 1],
            "TU": np.sqrt(self._variances.sum(axis=1)),
        }

    def advance(self, p_1: np.ndarray) -> pd.DataFrame:
        """Choose machine 1 with these probabilities, and return the trial's rows."""
        chose_1 = self._lots[:, self.trial - 1] < p_1
        pulled_1 = chose_1 if self._coins is None else self._coins[:, self.trial - 1]
        rows, arm = np.arange(len(chose_1)), np.where(pulled_1, 0, 1)
        paid = self.payouts[self.game, arm, self.pulls[rows, arm]]
        truth = self._arm_means[self.game]
        reward, expected = paid, truth[rows, arm]
        if self._coins is not None:  # the choice is never played, so it earns its expected value
            reward = expected = p_1 * truth[:, 0] + (1 - p_1) * truth[:, 1]
        played = pd.DataFrame(
            {
                "persona": self.players,
                "wording": self.wording,
                "game": self.game,
                "trial": self.trial,
                **self.beliefs(),
                "chose_1": chose_1.astype(int),
                "reward": reward,
                "regret": truth.max(axis=1) - expected,
                "mean_1": truth[:, 0],
                "mean_2": truth[:, 1],
            }
        )
        gain = self._variances[rows, arm] / (self._variances[rows, arm] + REWARD_SD**2)
        self._means[rows, arm] += gain * (paid - self._means[rows, arm])
        self._variances[rows, arm] *= 1 - gain
        self.pulls[rows, arm] += 1
        self.trial += 1
        return played


Policy = Callable[[Play], pd.DataFrame]
"""Gives each row's `p_1`, the probability of choosing machine 1, and any other columns."""


def play(games: Games, players: Sequence[str], policy: Policy) -> pd.DataFrame:
    state, trials = Play(games, players), []
    for _ in range(games.n_trials):
        choices = policy(state)
        trials.append(state.advance(choices["p_1"].to_numpy()).join(choices))
    return pd.concat(trials).sort_index(kind="stable", ignore_index=True)


def at_random(state: Play) -> pd.DataFrame:
    return pd.DataFrame({"p_1": np.full(len(state.game), 0.5)})


def thompson(state: Play) -> pd.DataFrame:
    """The chance that a draw from the belief about machine 1 beats one about machine 2."""
    beliefs = state.beliefs()
    return pd.DataFrame({"p_1": ndtr(beliefs["V"] / beliefs["TU"])})
