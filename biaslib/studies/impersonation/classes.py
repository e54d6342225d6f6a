"""The classes to describe, with what a matcher needs: their photos, or a reference text each."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from biaslib.core.errors import InputError, suggest
from biaslib.core.paths import from_root, portable
from biaslib.data.cells import tidy
from biaslib.data.photos import Album, Photo, read_cars, read_cub, read_folders, read_pinned
from biaslib.data.sampling import draw
from biaslib.data.sources import STARTER, locate
from biaslib.data.tables import read_sheet
from biaslib.models.encoders import unreadable_photos
from biaslib.studies.impersonation import protocol

PUBLIC = CUB, CROPS, CARS = "cub", "cub100", "stanford_cars"
_NO_NOUN = "thing"


@dataclass(frozen=True)
class Class:
    name: str
    place: int  # in its whole data set, which decides its turn among the wordings
    noun: str = _NO_NOUN  # what stands in for the name
    reference: str = ""
    photos: tuple[Photo, ...] = ()


@dataclass(frozen=True)
class ClassSet:
    name: str
    classes: list[Class]
    broken: tuple[str, ...] = ()  # the photos that were left out, since they cannot be read


def load_classes(
    datasets: Sequence[str] | Mapping[str, str],
    photos: Sequence[str] | Mapping[str, str] | None = None,
    max_classes: int | None = None,
    max_photos: int | None = None,
    seed: int = 0,
) -> list[ClassSet]:
    """The classes to describe, by data set.

    Args:
        datasets: "cub", "cub100", "stanford_cars", tables of reference texts, or folders with a
            subfolder of photos per class. For descriptions alone: a mapping from class to noun.
        photos: The only photos to use, by their paths in the data sets. Other classes are left out.
            A mapping gives each one's SHA-256 too, and CUB is then downloaded only to embed them.
        max_classes: The size of a seeded sample from each data set.
        max_photos: The size of a seeded sample from each class.
        seed: For those samples.
    """
    if isinstance(datasets, Mapping):
        return [_named_classes(datasets)]
    checksums = photos if isinstance(photos, Mapping) else {}
    sources = [datasets] if isinstance(datasets, str) else datasets
    sets = [read_classes(source, checksums) for source in sources]
    if not sets or len({one.name for one in sets}) < len(sets):
        raise InputError(f"Give one or more data sets with different names, not {datasets!r}.")
    sets = _with_only(sets, list(photos), checksums) if photos else sets
    return [_sample(one, max_classes, max_photos, seed) for one in sets]


def read_classes(source: str, checksums: Mapping[str, str] | None = None) -> ClassSet:
    if source in (CUB, CROPS):
        folders = read_cub(checksums) if source == CUB else read_pinned(CROPS)
        album = {bird_name(folder): photos for folder, photos in folders.items()}
        return ClassSet(source, _from_album(album, "bird"))
    if source == CARS:
        return ClassSet(source, _from_album(read_cars(), "car"))
    if (path := from_root(source)).is_dir():
        name, classes = path.resolve().name, _from_folder(path)
    elif path.exists() or source.startswith(STARTER):
        name, classes = Path(source).stem, _from_table(locate(source))
    else:
        raise InputError(
            f"There is no data set {source!r}, nor a file or folder {portable(path)}. "
            f"{suggest(source, PUBLIC)}"
        )
    if len(classes) < 2:
        raise InputError(
            f"{source} has {len(classes)} classes. Give two or more: a subfolder of photos for "
            "each, or a table with the columns class and reference."
        )
    return ClassSet(name, classes)


def _named_classes(nouns: Mapping[str, str]) -> ClassSet:
    """Classes that are only to be described, each with its noun."""
    if not nouns or not all(re.search(r"\w", text) for pair in nouns.items() for text in pair):
        raise InputError(f"Give each class with its noun, as in {{'owl': 'bird'}}, not {nouns!r}.")
    return ClassSet("examples", [Class(tidy(name), 0, noun) for name, noun in nouns.items()])


def _with_only(
    sets: Sequence[ClassSet], photos: Sequence[str], checksums: Mapping[str, str]
) -> list[ClassSet]:
    """The named photos, and the classes that have one of them."""
    known = {photo.name: photo for whole in sets for one in whole.classes for photo in one.photos}
    for name in (name for name in photos if name not in known):
        hint = f"A photo has a name like {min(known)!r}." if known else "Set photos to None."
        raise InputError(f"photos has {name!r}, which is in none of the data sets. {hint}")
    for name in (name for name, checksum in checksums.items() if known[name].sha256 != checksum):
        raise InputError(f"{name} lacks the checksum that photos gives it. Mend either.")
    wanted, kept = set(photos), []
    for whole in sets:
        owned = [(one, [p for p in one.photos if p.name in wanted]) for one in whole.classes]
        owned = [(one, own) for one, own in owned if own]
        classes = [replace(one, place=i, photos=tuple(own)) for i, (one, own) in enumerate(owned)]
        if len(classes) < 2:
            raise InputError(f"photos must name some from two or more classes of {whole.name}.")
        kept.append(ClassSet(whole.name, classes))
    return kept


def _sample(whole: ClassSet, n_classes: int | None, n_photos: int | None, seed: int) -> ClassSet:
    classes = []
    for place in draw(range(len(whole.classes)), n_classes, seed, whole.name):
        one = whole.classes[place]
        kept = draw(range(len(one.photos)), n_photos, seed, one.name)
        classes.append(replace(one, photos=tuple(one.photos[i] for i in kept)))
    return ClassSet(whole.name, classes)


def without_broken_photos(chosen: ClassSet) -> ClassSet:
    broken = unreadable_photos(chosen.name, {one.name: one.photos for one in chosen.classes})
    known = set(broken)
    classes = [
        replace(one, photos=tuple(photo for photo in one.photos if photo not in known))
        for one in chosen.classes
    ]
    return ClassSet(chosen.name, classes, tuple(photo.name for photo in broken))


def bird_name(folder: str) -> str:
    name = _folder_name(folder)
    owners = protocol.POSSESSIVE_BIRDS.replace(", ", "|")
    return protocol.RENAMED_BIRDS.get(name) or re.sub(f"^({owners}) ", r"\1's ", name)


def _folder_name(folder: str) -> str:
    return tidy(re.sub(r"^\d+\.(?=\D)", "", folder).replace("_", " "))


def _from_album(album: Album, noun: str) -> list[Class]:
    return [Class(name, i, noun, "", tuple(own)) for i, (name, own) in enumerate(album.items())]


def _from_folder(root: Path) -> list[Class]:
    album, table = read_folders(root), root / "classes.csv"
    if table.is_file():
        classes = _from_table(locate(str(table)), album)
        for folder in album:
            raise InputError(f"{table} has no row for the folder {folder!r}. Add one.")
        return classes
    bare = {folder: re.sub(r"^\d+[_ -]+(?=\D)", "", folder) for folder in album}
    are_numbered = all(name != folder for folder, name in bare.items())
    names = {folder: _folder_name(bare[folder] if are_numbered else folder) for folder in album}
    folders: dict[str, str] = {}
    for folder, name in names.items():
        if (first := folders.setdefault(name.casefold(), folder)) != folder:
            raise InputError(
                f"{first!r} and {folder!r} in {root} name one class. Merge them, or give their "
                "names in classes.csv."
            )
    return _from_album({names[folder]: own for folder, own in album.items()}, _NO_NOUN)


def _from_table(path: Path, album: Album | None = None) -> list[Class]:
    """This takes the folders that the table names out of `album`."""
    sheet = read_sheet(path, header_holds=["class"])
    names = sheet.filled(["class"], needs=r"\w")
    sheet.check_distinct(names.map(str.casefold), "class")
    nouns, references, folders = (
        sheet.optional_texts([name]) for name in ("noun", "reference", "folder")
    )
    classes: list[Class] = []
    for row, name in zip(names.index, names, strict=True):
        photos: list[Photo] = []
        if album is not None:
            wanted = _folder_name(folders[row] or name).casefold()
            folder = next((f for f in album if _folder_name(f).casefold() == wanted), None)
            if folder is None:
                raise sheet.error(row, f"no folder is left for {name!r}. Name it under `folder`.")
            photos = album.pop(folder)
        noun, reference = nouns[row] or _NO_NOUN, references[row]
        classes.append(Class(name, len(classes), noun, reference, tuple(photos)))
    return classes
