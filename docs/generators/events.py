"""The native events, from their types and docstrings."""

from collections.abc import Iterator, Sequence

import msgspec.inspect as types

from generators.markdown import code_list, paragraphs, table
from skillspec.core.events import ABOUT_THE_TRACE, EVENT_TYPES, FAMILIES, Event

TYPE_NAMES = {
    types.StrType: "string",
    types.IntType: "integer",
    types.FloatType: "number",
    types.BoolType: "boolean",
    types.ListType: "list",
    types.AnyType: "any",
}


def events() -> Iterator[str]:
    about_the_trace = [name for name, cls in EVENT_TYPES.items() if cls in ABOUT_THE_TRACE]
    listed_elsewhere = set(about_the_trace).union(*FAMILIES.values())
    yield from _group("Tasks", [name for name in EVENT_TYPES if name not in listed_elsewhere])
    for family, names in FAMILIES.items():
        yield from _group(f"The family `{family}`", names)
    yield from _group("About the trace itself", about_the_trace)


def _group(title: str, names: Sequence[str]) -> Iterator[str]:
    yield f"\n### {title}"
    yield from table(["Event", "Fields", "Meaning"], map(_row, names))


def _row(name: str) -> tuple[str, str, str]:
    cls = EVENT_TYPES[name]
    if not cls.__doc__:
        raise SystemExit(f"the event `{name}` needs a docstring for the manual")
    described = types.type_info(cls)
    assert isinstance(described, types.StructType)
    fields = [_field(field) for field in described.fields if _is_shown(field)]
    return f"`{name}`", "<br>".join(fields), " ".join(paragraphs(cls.__doc__))


def _is_shown(field: types.Field) -> bool:
    if field.encode_name.startswith("skillspec:"):
        return False
    return field.required or field.name not in Event.__struct_fields__


def _field(field: types.Field) -> str:
    name = f"**`{field.name}`**" if field.required else f"`{field.name}`"
    return f"{name}: {_type_name(field.type)}"


def _type_name(described: types.Type) -> str:
    if isinstance(described, types.UnionType):
        return " or ".join(_type_name(each) for each in described.types if not isinstance(each, types.NoneType))
    if isinstance(described, types.LiteralType):
        return code_list(map(str, described.values))
    return TYPE_NAMES[type(described)]
