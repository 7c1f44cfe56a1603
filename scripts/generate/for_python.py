"""The generated files of the Python library."""

import json
import keyword
import re
from pathlib import Path

from api import NOTICE, Api, Command, Schema, alternatives, constants, error_class, referred, summary

PLAIN_TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
PATH_ARGUMENT = "str | PathLike[str]"
# What turns the library for asyncio into the blocking one.
UNASYNC = [
    (r"\basync (def|with|for)\b", r"\1"),
    (r"\bawait ", ""),
    (r"\bAwaitable\[(\w+)\]", r"\1"),
    (r"\bAwaitable, ", ""),
    (r"\bAsync(Iterator|Generator)\b", r"\1"),
    (r"\b__a(enter|exit)__", r"__\1__"),
    (r"\basynccontextmanager\b", "contextmanager"),
    (r"_async\b", "_sync"),
    (r"for (\w+) in (\w+):\n +yield \1\n", r"yield from \2\n"),
]


def type_of(schema: Schema | bool, prefix: str = "", sequence: str = "list") -> str:
    if isinstance(schema, bool):
        return "Any"
    if "$ref" in schema:
        return prefix + referred(schema)
    if values := constants(schema):
        return f"Literal[{', '.join(map(json.dumps, values))}]"
    if parts := alternatives(schema):
        return " | ".join(type_of(part, prefix, sequence) for part in parts)
    if schema.get("type") == "array":
        return f"{sequence}[{type_of(schema['items'], prefix, sequence)}]"
    if schema.get("type") == "string" and schema.get("format") == "path":
        return PATH_ARGUMENT
    return PLAIN_TYPES.get(schema.get("type", ""), "Any")


def docstring(text: str, indent: str) -> list[str]:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return [f'{indent}"""{escaped}"""'] if text else []


def typed_dict(name: str, schema: Schema) -> str:
    base = referred(schema) if "$ref" in schema else "TypedDict"
    lines = [f"class {name}({base}):", *docstring(summary(schema), "    "), ""]
    for field, part in schema["properties"].items():
        kind = type_of(part) if field in schema.get("required", []) else f"NotRequired[{type_of(part)}]"
        lines += [f"    {field}: {kind}", *docstring(summary(part) if isinstance(part, dict) else "", "    ")]
    return "\n".join(lines)


def types_file(api: Api) -> str:
    classes: list[str] = []
    variants: list[str] = []
    aliases: list[str] = []
    for name, schema in api.types.items():
        if "properties" in schema:
            classes.append(typed_dict(name, schema))
        elif constants(schema):
            aliases.append(f"{name} = {type_of(schema)}")
        else:
            members = []
            for part in alternatives(schema):
                if "properties" not in part:
                    members.append(type_of(part))
                    continue
                tags = [field["const"] for field in part["properties"].values() if "const" in field]
                members.append((tags or list(part["properties"]))[0].title() + name)
                variants.append(typed_dict(members[-1], part))
            aliases.append(f"{name} = {' | '.join(members)}")
    heading = f'"""The replies, as `--json` prints them. {NOTICE}"""'
    imports = "from __future__ import annotations\n\nfrom typing import Any, Literal, NotRequired, TypedDict"
    return "\n\n".join([heading, imports, *classes, *variants, *aliases])


def errors_file(api: Api) -> str:
    names = sorted(map(error_class, api.codes))
    classes = [f'class {error_class(code)}(Error):\n    code = "{code}"' for code in api.codes]
    heading = f'"""A class for each error code. {NOTICE}"""'
    return "\n\n".join([heading, "from ._error import Error", f"__all__ = {names}", *classes])


def parameter_name(argument: str) -> str:
    return f"{argument}_" if keyword.iskeyword(argument) else argument


def parameter(command: Command, argument: str) -> str:
    kind = type_of(command.arguments[argument], "types.", "Sequence").removesuffix(" | None")
    optional = "" if argument in command.required else " | None = None"
    return f"{parameter_name(argument)}: {kind}{optional}"


def method(command: Command) -> str:
    named = [parameter(command, name) for name in command.arguments if name not in command.positional]
    parameters = [
        "self",
        *(parameter(command, name) for name in command.positional),
        *(["*", *named] if named else []),
        "**options: Unpack[CallOptions]",
    ]
    explained = [f"        {parameter_name(name)}: {summary(part)}" for name, part in command.arguments.items()]
    text = (
        "\n".join([f"{command.description}.", "", *explained, "        "]) if explained else f"{command.description}."
    )
    values = ", ".join(f'"{name}": {parameter_name(name)}' for name in command.arguments)
    return "\n".join(
        [
            f"    async def {command.name}({', '.join(parameters)}) -> types.{command.reply}:",
            *docstring(text, "        "),
            f"        arguments: dict[str, object] = {{{values}}}",
            f'        reply = await self._channel.call("{command.name}", arguments, options)',
            f"        return cast(types.{command.reply}, reply.data)",
        ]
    )


def commands_file(api: Api) -> str:
    heading = f'''"""Every command as a method. {NOTICE}"""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, Unpack, cast

from .. import types
from .._options import CallOptions
from .channel import Channel


class Commands:
    """The commands of the command line, with its arguments and the replies of `--json`."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel'''
    return "\n\n".join([heading, *map(method, api.commands)])


def blocking(source: str, origin: str) -> str:
    for pattern, replacement in UNASYNC:
        source = re.sub(pattern, replacement, source)
    return f"# Generated from {origin} by scripts/generate-libraries. Do not edit.\n{source}"


def files(api: Api, package: Path) -> dict[Path, str]:
    sources = {path.name: path.read_text() for path in (package / "_async").glob("*.py")}
    sources["commands.py"] = commands_file(api)
    generated = {package / "_sync" / name: blocking(text, f"_async/{name}") for name, text in sources.items()}
    return generated | {
        package / "_sync/__init__.py": f'"""The blocking library. {NOTICE}"""',
        package / "_async/commands.py": sources["commands.py"],
        package / "__init__.py": blocking((package / "async_api.py").read_text(), "async_api.py"),
        package / "types.py": types_file(api),
        package / "errors.py": errors_file(api),
    }
