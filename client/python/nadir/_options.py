"""Keyword arguments to a spec and back. The server's catalogue says which there are."""

import difflib
import keyword
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from nadir._cells import spell
from nadir._wire import Message, v1
from nadir.errors import InvalidArgument

_FIELD_NAMES = {field.name for group in v1.Spec.DESCRIPTOR.fields if group.message_type
                for field in group.message_type.fields}


def keyword_of(flag: str) -> str:
    """For "--l1-ratio" it is l1_ratio, and for "--lambda" lambda_."""
    name = flag.removeprefix("--").replace("-", "_")
    return name + "_" if keyword.iskeyword(name) else name


def in_python_words(message: str) -> str:
    """A server's message, with keywords in place of the fields and flags of options."""
    def respell(flag: re.Match[str]) -> str:
        name = keyword_of(flag[0])
        return f"`{name}`" if name.rstrip("_").lower() in _FIELD_NAMES else flag[0]

    message = re.sub(r"^spec\.\w+\.(\w+):", lambda field: keyword_of(field[1]) + ":", message)
    message = message.replace("with --y FILE", "as `y`")
    return re.sub(r"(?<![\w'-])--\w[\w-]*", respell, message)


def unknown(kind: str, name: str, known: Iterable[str]) -> InvalidArgument:
    known = sorted(known)
    close = difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}?" if close else "there are " + ", ".join(known)
    return InvalidArgument(f"{kind} {name!r}; {hint}")


def read_spec(spec: Message) -> dict[str, Any]:
    """The options that are set."""
    return {keyword_of(field.name): list(value) if hasattr(value, "extend") else value
            for group, message in spec.ListFields() if group.message_type
            for field, value in message.ListFields()}


def named_columns(options: Mapping[str, Any]) -> set[str]:
    """Among them are the target, the weights and the folds."""
    return {value for value in options.values() if isinstance(value, str)}


def ignored_columns(columns: Sequence[str], options: Mapping[str, Any],
                    features: Iterable[str]) -> set[str]:
    """Those of the columns that are to be left out, and that no other option or feature names."""
    def matches(names: Iterable[str]) -> set[str]:
        exact = set(columns).intersection(names := set(names))
        loose = {name.lower() for name in names - exact}
        return exact | {column for column in columns if column.lower() in loose}

    return matches(options.get("ignore", [])) - matches([*named_columns(options), *features])


class Options:
    """A problem's spec, and the arrays that were given in place of a column's or a file's name."""

    def __init__(self, problem: Message, given: Mapping[str, Any]) -> None:
        self.spec = v1.Spec(problem=problem.name)
        self.columns: dict[str, Any] = {}
        self.arrays: dict[str, Any] = {}
        self._taken = {keyword_of(name): option for option in problem.options
                       for name in (option.field.rpartition(".")[2], option.flag)}
        for name, value in given.items():
            self.set(name, value)

    def takes(self, name: str) -> bool:
        return name in self._taken

    def set(self, name: str, value: Any) -> None:
        if value is None:
            return
        option = self._taken.get(keyword_of(name))
        if option is None:
            raise unknown(f"{self.spec.problem} has no option", name, self._taken)
        _, group_name, field_name = option.field.split(".")
        group: Message = getattr(self.spec, group_name, None)
        if not hasattr(group, field_name):
            raise InvalidArgument(f"{name}: is newer than this package; install the server's")
        field = group.DESCRIPTOR.fields_by_name[field_name]
        if isinstance(value, Mapping):
            value = [f"{spell(label)}={spell(weight)}" for label, weight in value.items()]
        is_single = isinstance(value, str) or not np.iterable(value)
        if hasattr(getattr(group, field_name), "extend"):
            getattr(group, field_name).extend(
                [_convert(name, field, entry) for entry in ([value] if is_single else value)])
        elif option.value_name == "FILE" and not (isinstance(value, str) and ":" in value):
            self.arrays[field_name] = value
        elif field.type == field.TYPE_STRING and not is_single and not option.choices:
            self.columns[field_name] = value
        else:
            setattr(group, field_name, _convert(name, field, value))

    def add_categorical(self, names: Iterable[str]) -> None:
        """Makes features of these columns text, even where their levels are numbers."""
        if self.takes("categorical"):
            roles = {*self.spec.data.categorical, *self.spec.data.ignore,
                     *named_columns(read_spec(self.spec))}
            self.set("categorical", [name for name in names if name not in roles])


def _convert(name: str, field: Any, value: Any) -> Any:
    is_switch = isinstance(value, (bool, np.bool_))
    is_number = isinstance(value, numbers.Real) and not is_switch
    if field.type == field.TYPE_STRING:
        if isinstance(value, str) or is_number or is_switch:
            return spell(value)
        wanted = "text"
    elif field.type == field.TYPE_BOOL:
        if is_switch:
            return bool(value)
        wanted = "True or False"
    elif field.type == field.TYPE_DOUBLE:
        if is_number:
            return float(value)
        wanted = "a number"
    elif is_number and abs(value) < 2**63 and value == int(value):
        return int(value)
    else:
        wanted = "a whole number"
    raise InvalidArgument(f"{name}: must be {wanted}, not {value!r:.60}")
