"""Pairs pandas columns by their labels, where JSON's lists are paired by position."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from types import UnionType
from typing import Annotated, Union, cast, get_args, get_origin

from pydantic import BaseModel

from conjugate_api.errors import Path, Refusal, listed, require
from conjugate_api.library.frames import Index, is_default
from conjugate_api.library.values import Converter, as_labels, distinct_names
from conjugate_api.schemas.columns import Column


def pair_by_label(
    request: dict[str, object], model: type[BaseModel], found: Converter, read_ids: Callable[[], Sequence[object]]
) -> Index | None:
    """Rearranges the request's lists in place, and gives the index of the answer's rows if they have one.

    `read_ids` gives the names of the rows in a table's file.
    """
    tables: defaultdict[Path, list[Path]] = defaultdict(list)
    in_columns = "on_error" in model.model_fields  # a batch or a series, all of whose columns are one table
    for path, items in found.lists.items():
        kind, rules = _type_at(model, path)
        index = found.indexes.get(path)
        if index is not None and (get_origin(kind) is dict or _is_model(kind)):
            _part_at(request, path[:-1])[path[-1]] = dict(zip(distinct_names(index.tolist(), path), items, strict=True))
        elif path == ("ids",) or any(isinstance(rule, Column) for rule in rules):
            tables[() if in_columns else ("data",)].append(path)
        elif "data" in path and not any(str(step).startswith("known_") for step in path[path.index("data") :][:2]):
            tables[path[: path.index("data") + 1]].append(path)
        elif index is not None and (names := _variables_near(request, path)) and not is_default(index):
            _order_as(names, items, index, path)
        elif "prior" in path and len(path) > 2:
            tables[path[:-1]].append(path)  # earlier data within a prior
    aligned = {table: _align(paths, found) for table, paths in tables.items()}
    rows = aligned.get(() if in_columns else ("data",))
    if rows is None or is_default(rows) or "ids" not in model.model_fields:
        return None
    if request.get("ids") is None and "file" in model.model_fields:
        names = list(read_ids())
        for path in tables[()]:
            require(path in found.indexes, "has no labels, where the columns beside it have", *path)
            _order_as(names, found.lists[path], rows, path)
        return None
    if request.get("ids") is None:
        request["ids"] = as_labels(rows.tolist())
    elif ("ids",) not in found.indexes:
        _refuse_shuffled_ids(found.lists.get(("ids",), []), as_labels(rows.tolist()))
    return rows


def _align(paths: list[Path], found: Converter) -> Index | None:
    """Puts the labelled columns in the order of the first, and gives its index. The data's columns come first."""
    labelled = sorted((path for path in paths if path in found.indexes), key=lambda path: "data" not in path)
    if not labelled:
        return None
    first, order = ".".join(map(str, labelled[0])), found.indexes[labelled[0]]
    for path in labelled:
        if (index := found.indexes[path]).equals(order):
            continue
        repeats = f"cannot be paired with {first}: their indexes differ, and a label repeats. Take both from one frame"
        require(index.is_unique and order.is_unique, repeats, *path)
        own, wanted = index.tolist(), order.tolist()
        place_of = {label: place for place, label in enumerate(own)}
        if unpaired := [label for label in wanted if label not in place_of] or list(place_of.keys() - wanted):
            raise Refusal(
                f"has other labels than {first}: only one of them has {str(min(unpaired, key=str))[:60]!r}. "
                "Give both the same index, or use .to_numpy() to pair them by position",
                *path,
            )
        for unlabelled in (each for each in paths if each not in found.indexes):
            raise Refusal(
                f"has no labels, and could be in the order of {first} or of {'.'.join(map(str, path))}. "
                "Give it an index, or put those in one order",
                *unlabelled,
            )
        items = found.lists[path]
        items[:] = [items[place_of[label]] for label in wanted]
    return order


def _refuse_shuffled_ids(ids: list[object], labels: list[str | int]) -> None:
    shuffled = ids != labels and sorted(map(str, ids)) == sorted(map(str, labels))
    require(not shuffled, "holds the index's labels in another order. Leave it out, or reorder the rows", "ids")


def _variables_near(request: dict[str, object], path: Path) -> list[object] | None:
    """The names that give a vector its order: those of the prior that holds it, or of the prior beside its data."""
    if path[-1] != "known_mean":
        holders: list[object] = [_part_at(request, path[:-1])]
    else:
        holders = [_part_at(request, path[:end]).get("prior") for end in (len(path) - 2, 0)]
    candidates = (each.get(key) for each in holders if isinstance(each, dict) for key in ("variables", "terms"))
    return next((names for names in candidates if isinstance(names, list)), None)


def _order_as(names: list[object], items: list[object], index: Index, path: Path) -> None:
    by_name = dict(zip(distinct_names(as_labels(index.tolist()), path), items, strict=True))
    wanted = list(map(str, names))
    require(by_name.keys() == set(wanted), f"must have just the labels {listed(wanted)}", *path)
    items[:] = [by_name[name] for name in wanted]


def _part_at(request: object, path: Path) -> dict[str | int, object]:
    """A list on the way is indexed just as a dict is."""
    for step in path:
        request = cast(dict[str | int, object], request)[step]
    return cast(dict[str | int, object], request)


def _is_model(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, BaseModel)


def _type_at(kind: object, path: Path) -> tuple[object, list[object]]:
    """The type of the field at this path, and its rules. A path that leads nowhere has the type `object`."""
    rules: list[object] = []
    for step in path:
        if isinstance(kind, type) and issubclass(kind, BaseModel) and (field := kind.model_fields.get(str(step))):
            kind, rules = field.annotation, list(field.metadata)
        else:
            kind, rules = get_args(kind)[-1] if get_origin(kind) in (list, dict) else object, []
        while get_origin(kind) in (Annotated, Union, UnionType):
            kind, *further = get_args(kind)
            rules += further
    return kind, rules
