"""The generated files of the TypeScript library."""

import json
import re
from pathlib import Path

from api import NOTICE, Api, Command, Schema, alternatives, constants, error_class, referred, summary

PLAIN_TYPES = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean", "null": "null"}


def comment(text: str) -> str:
    return f"/** {text.replace('*/', '* /')} */\n" if text else ""


def members(properties: dict[str, Schema], required: list[str], prefix: str = "") -> str:
    def member(name: str, schema: Schema | bool) -> str:
        described = comment(summary(schema)) if isinstance(schema, dict) else ""
        return f"{described}{name}{'' if name in required else '?'}: {type_of(schema, prefix)};\n"

    return "{\n" + "".join(member(name, schema) for name, schema in properties.items()) + "}"


def type_of(schema: Schema | bool, prefix: str = "") -> str:
    if isinstance(schema, bool):
        return "unknown"
    if "properties" in schema:
        base = f"{referred(schema)} & " if "$ref" in schema else ""
        return base + members(schema["properties"], schema.get("required", []))
    if "$ref" in schema:
        return prefix + referred(schema)
    if values := constants(schema):
        return " | ".join(map(json.dumps, values))
    if parts := alternatives(schema):
        return " | ".join(type_of(part, prefix) for part in parts)
    if schema.get("type") == "array":
        return f"({type_of(schema['items'], prefix)})[]"
    return PLAIN_TYPES.get(schema.get("type", ""), "unknown")


def types_file(api: Api) -> str:
    def declaration(name: str, schema: Schema) -> str:
        start = f"interface {name}" if "properties" in schema else f"type {name} ="
        return f"{comment(summary(schema))}export {start} {type_of(schema)}"

    heading = f"// The replies, as `--json` prints them. {NOTICE}"
    return "\n\n".join([heading, *(declaration(name, schema) for name, schema in api.types.items())])


def errors_file(api: Api) -> str:
    heading = f"""// A class for each error code. {NOTICE}

import {{ type ErrorDetails, OffhandError }} from "./error.js";"""
    classes = [
        f"export class {error_class(code)} extends OffhandError {{\n"
        f'constructor(details: ErrorDetails) {{ super("{code}", details); }} }}'
        for code in api.codes
    ]
    pairs = ", ".join(f"{code}: {error_class(code)}" for code in api.codes)
    return "\n\n".join([heading, *classes, f"/** @internal */\nexport const ERROR_CLASSES = {{ {pairs} }};"])


def camel_case(name: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), name)


def params(command: Command) -> str:
    name = f"{command.name.title()}Params"
    if not command.arguments:
        return f"export type {name} = CallOptions;"
    arguments = {camel_case(name): schema for name, schema in command.arguments.items()}
    body = members(arguments, list(map(camel_case, command.required)), "types.").replace(" | null;", ";")
    return f"export interface {name} extends CallOptions {body}"


def method(command: Command) -> str:
    default = "" if command.required else " = {}"
    reply = f"types.{command.reply}"
    return (
        f"{comment(command.description + '.')}"
        f"async {command.name}(params: {command.name.title()}Params{default}): Promise<{reply}> {{\n"
        f'return (await this.#channel.call<{reply}>("{command.name}", params)).data; }}'
    )


def commands_file(api: Api) -> str:
    heading = f"""// Every command as a method. {NOTICE}

import type {{ Channel }} from "./channel.js";
import type {{ CallOptions }} from "./options.js";
import type * as types from "./types.js";"""
    opening = """/** The commands of the command line, with its arguments and the replies of `--json`. */
export class Commands {
readonly #channel: Channel;

/** @internal */
constructor(channel: Channel) { this.#channel = channel; }"""
    return "\n\n".join([heading, *map(params, api.commands), opening, *map(method, api.commands), "}"])


def files(api: Api, source: Path) -> dict[Path, str]:
    return {
        source / "types.ts": types_file(api),
        source / "errors.ts": errors_file(api),
        source / "commands.ts": commands_file(api),
    }
