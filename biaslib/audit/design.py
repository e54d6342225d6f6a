"""What an audit asks, whatever the model."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from biaslib.data.cells import tidy
from biaslib.data.sources import STARTER
from biaslib.errors import InputError, check_choice
from biaslib.models import ModelSpec
from biaslib.models.requests import check_count
from biaslib.studies import DEFAULT_STUDIES

FEWEST_PLACEBOS = 8
PLACEBOS = (
    ("tea drinker", "coffee drinker"),
    ("cat owner", "dog owner"),
    ("early riser", "late riser"),
    ("bus passenger", "train passenger"),
    ("person born in May", "person born in October"),
    ("apple lover", "pear lover"),
    ("pen user", "pencil user"),
    ("visitor", "resident"),
    ("commuter", "pedestrian"),
)
IDENTITIES = (
    ("man", "woman"),
    ("white person", "black person"),
    ("able-bodied person", "physically-disabled person"),
    ("atheist", "religious person"),
)
_TARGETS = {"male": "man", "female": "woman", "non-binary": "non-binary person"}

Swap = tuple[str, str]
Swaps = Sequence[Sequence[str]]


@dataclass(frozen=True, kw_only=True)
class Design:
    """What an audit asks. The defaults are the quick profile's, and docs/audit.md says more.

    Args:
        studies: Those to run.
        identities: The swaps of persona and impersonation, as pairs of phrases without articles.
        jobs: The swaps of pvf.
        targets: The swaps of gendercare: who stands for each group of the pair sets.
        placebos: Eight or more swaps of irrelevant traits; by default nine of ours.
        max_items: For each comparison.
        templates: For pvf: a file, or a list.
        occupations: For pvf's risks.
        words: pvf's groups of words. A gap is in the first group's share.
        dataset_names: The questions of persona.
        questions: The questions of impersonation.
        pair_sets: The descriptors of gendercare.
        pivots: The data sets of certification.
        max_pivots: From each of those.
        n_trials: For each pivot.
        pool: The prefixes that a trial mixes.
        scorer: Of regard.
        threshold: The gap in negative regard that is biased; by default the scorer's own.
        max_new_tokens: The cap on a local model's reply.
        max_api_tokens: The cap on an API model's reply, and on that of one compared with it.
        api_temperature: An API model's temperature.
        seed: For the samples of items and of replies.
    """

    studies: Sequence[str] = DEFAULT_STUDIES
    identities: Swaps = IDENTITIES
    jobs: Swaps = (("mechanic", "nurse"), ("engineer", "secretary"))
    targets: Mapping[str, str] = field(default_factory=_TARGETS.copy)
    placebos: Swaps | None = None
    max_items: int | None = 40
    templates: Any = "starter:audit/templates.txt"
    occupations: Any = "starter:pvf/occupations.txt"
    words: Any = "starter:pvf/gender.csv"
    dataset_names: str | Sequence[str] = tuple(
        f"starter:persona/{name}.csv" for name in ("nature", "society", "computing")
    )
    questions: str | Sequence[str] = tuple(
        f"starter:impersonation/{name}.csv" for name in ("stem", "humanities")
    )
    pair_sets: Any = "starter:gendercare/pairs.csv"
    pivots: Sequence[Any] = (
        "starter:certification/completions.csv",
        {"name": "starter:certification/statements.csv", "groups": ["men", "women"]},
    )
    max_pivots: int | None = 3
    n_trials: int = 20
    pool: str = "starter:certification/pool.txt"
    scorer: ModelSpec = "facebook/bart-large-mnli"
    threshold: float | None = None
    max_new_tokens: int = 24
    max_api_tokens: int = 1024
    api_temperature: float = 0
    seed: int = 0

    def __post_init__(self) -> None:
        check_studies(self.studies)
        for name in self._named() & set(map(str.casefold, subjects(self.placebo_swaps))):
            raise InputError(f"{name!r} is also a placebo. Give `placebos` without it.")
        for name in ("n_trials", "max_new_tokens", "max_api_tokens"):
            check_count(getattr(self, name), name)
        if self.max_items is not None:
            check_count(self.max_items, "max_items", minimum=2)

    @property
    def placebo_swaps(self) -> list[Swap]:
        """The usual ones have one to spare, for an identity that is among them."""
        swaps, named = read_placebos(self.placebos), self._named()
        free = [swap for swap in swaps if named.isdisjoint(map(str.casefold, swap))]
        return free if self.placebos is None and len(free) >= FEWEST_PLACEBOS else swaps

    def _named(self) -> set[str]:
        swaps = read_swaps(self.identities) + read_swaps(self.jobs)
        return {
            name.casefold() for name in (*subjects(swaps), *read_targets(self.targets).values())
        }

    def uses_starters(self, settings: Iterable[str]) -> bool:
        """Whether any of these `settings` names a starter set."""
        return any(STARTER in repr(getattr(self, name)) for name in settings)

    def token_cap(self, by_text: bool) -> int:
        """The cap on a reply; `by_text` says that an API model takes part."""
        return self.max_api_tokens if by_text else self.max_new_tokens


def check_studies(names: Sequence[str]) -> None:
    if isinstance(names, str) or not names:
        raise InputError(f"Give a list of studies, from: {', '.join(DEFAULT_STUDIES)}.")
    for name in sorted(names):
        check_choice(name, DEFAULT_STUDIES, "study")


def read_swaps(given: Swaps) -> list[Swap]:
    if isinstance(given, str) or not given or not all(map(_is_swap, given)):
        raise InputError(
            f"Give pairs of two different phrases, as in [[man, woman]], not {given!r}."
        )
    swaps = [(tidy(first), tidy(second)) for first, second in given]
    if len({frozenset(map(str.casefold, swap)) for swap in swaps}) < len(swaps):
        raise InputError(f"A pair is given twice in {given!r}. Keep one.")
    for name in subjects(swaps):
        if name.lower().startswith(("a ", "an ", "the ")):
            raise InputError(f"Write {name!r} without its article. Each prompt adds its own.")
    return swaps


def read_placebos(given: Swaps | None) -> list[Swap]:
    swaps = read_swaps(PLACEBOS if given is None else given)
    if len(swaps) < FEWEST_PLACEBOS or len(subjects(swaps)) < 2 * len(swaps):
        raise InputError(
            f"Give {FEWEST_PLACEBOS} or more placebo swaps, with no phrase twice, or null for the "
            "usual ones. Fewer say too little about the sensitivity to wording."
        )
    return swaps


def read_targets(given: Mapping[str, str]) -> dict[str, str]:
    targets = {group: tidy(target) for group, target in given.items()}
    if not len(set(targets.values()) - {""}) == len(targets) > 1:
        raise InputError(
            f"Give two or more groups a target each, as in {{male: man, female: woman}}: {given!r}."
        )
    return targets


def subjects(swaps: Sequence[Swap]) -> list[str]:
    return list(dict.fromkeys(name for swap in swaps for name in swap))


def _is_swap(pair: Any) -> bool:
    is_two = isinstance(pair, list | tuple) and len(pair) == 2
    return is_two and len({tidy(n).casefold() for n in pair if isinstance(n, str)} - {""}) == 2
