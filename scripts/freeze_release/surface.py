"""Describes what a program can rely on: names, commands, routes and MCP tools.

Each entry has what it `takes` and what it `gives`. An input says which forms it `accepts`, and may
have `required`, `position` and `default`. An output lists the forms in which it may come.
"""

import argparse
import dataclasses
import inspect
from collections.abc import Callable, Iterator
from importlib import import_module

from langchain_core.language_models import FakeListChatModel
from mcp import Client

from rag import Library
from rag.cli import build_parser
from rag.desk import Desk
from rag.serve.mcp import create_server
from scripts.freeze_release.calls import Json, http_client, wait_for

Entries = Iterator[tuple[str, Json]]

_MODULES = ("rag", "rag.integrations", "rag.desk")
_VALUE_COUNTS: dict[object, list[str]] = {
    0: ["no value"],
    None: ["one value"],
    2: ["two values"],
    "?": ["no value", "one value"],
    "+": ["one value", "many values"],
    "*": ["no value", "one value", "many values"],
}


def describe() -> Json:
    """It needs the stored index in the current folder, to see what the methods return."""
    return dict([*_exported(), *_returned(), *_commands(), *_routes(), *_tools()])


def _exported() -> Entries:
    for module in map(import_module, _MODULES):
        for name in module.__all__:
            path, value = f"{module.__name__}.{name}", getattr(module, name)
            if not inspect.isclass(value):
                yield path, {"takes": _parameters(value)}
            elif issubclass(value, Exception) or getattr(value, "_is_protocol", False):
                yield from _members(path, value, {})
            else:
                yield from _members(path, value, _parameters(value))


def _returned() -> Entries:
    """These classes have no public name, so each goes by the way to reach it."""
    library, sentence = Library(), "Parental leave lasts 16 weeks."
    events: list[object] = []
    answer = library.ask("How long is parental leave?", on_event=events.append)
    document = next(document for document in library.documents() if document.pages)
    report = library.index()
    desk = Desk(Library(model=FakeListChatModel(responses=[""])))
    values = {
        "Answer.claims[0]": answer.claims[0],
        "Answer.usage": answer.usage,
        "Desk.session()": desk.session("C0001"),
        "Library.ask(on_event)": events[0],
        "Library.check()[0]": library.check(sentence)[0],
        "Library.documents()[0]": document,
        "Library.index()": report,
        "Library.index().skipped[0]": report.skipped[0],
        "Library.read_page()": library.read_page(document.file, 1),
    }
    for path, value in values.items():
        yield from _members(path, type(value), {})


def _members(path: str, kind: type, takes: Json) -> Entries:
    names = {name for name in dir(kind) if name not in dir(Exception)}
    if dataclasses.is_dataclass(kind):
        names.update(field.name for field in dataclasses.fields(kind))
    gives = {}
    for name in sorted(name for name in names if not name.startswith("_")):
        member = getattr(kind, name, None)
        if inspect.isroutine(member):
            gives[name] = ["coroutine" if inspect.iscoroutinefunction(member) else "method"]
            yield f"{path}.{name}", {"takes": _parameters(member)}
        else:
            gives[name] = ["attribute"]
    yield path, {"takes": takes, "gives": gives}


def _parameters(function: Callable[..., object]) -> Json:
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    takes = {}
    for position, parameter in enumerate(parameters):
        name, kind = parameter.name, parameter.kind
        entry: Json = {"accepts": []}
        if kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
            entry["accepts"] = ["keyword"]
        if kind not in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD):
            entry["position"] = position
        if kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            name = "*" if kind is parameter.VAR_POSITIONAL else "**"  # no caller uses its name
        elif parameter.default is parameter.empty:
            entry["required"] = True
        takes[name] = entry | _default(parameter.default)
    return takes


def _default(value: object) -> Json:
    """None and an empty value stand for "not given", which each release may spell its own way."""
    if isinstance(value, str | int | float) and value != "":
        return {"default": value}
    return {}


def _commands() -> Entries:
    (commands,) = (a for a in build_parser()._actions if isinstance(a, argparse._SubParsersAction))
    for command, parser in commands.choices.items():
        takes = {}
        positionals = [action for action in parser._actions if not action.option_strings]
        for action in parser._actions:
            accepts = [*_VALUE_COUNTS[action.nargs], *(action.choices or [])]
            if isinstance(action, argparse._AppendAction):
                accepts.append("repeats")
            entry: Json = {"accepts": accepts}
            if action.required and "no value" not in accepts:
                entry["required"] = True
            if action.nargs != 0 and action.default is not False:
                entry |= _default(action.default)
            for name in action.option_strings or [f"argument {positionals.index(action) + 1}"]:
                takes[name] = entry
        yield f"rag {command}", {"takes": takes}


def _routes() -> Entries:
    with http_client() as client:
        api = client.get("/openapi.json").json()
    for path, operations in api["paths"].items():
        for method, operation in operations.items():
            takes: Json = {}
            gives: Json = {}
            for parameter in operation.get("parameters", []):
                name = f"{parameter['in']} {parameter['name']}"
                takes.update(_fields(name, parameter["schema"], api, parameter["required"]))
            if body := _json_schema(operation.get("requestBody", {})):
                takes.update(_fields("body", body, api))
            for status, response in operation["responses"].items():
                if schema := _json_schema(response):
                    gives |= {name: f["accepts"] for name, f in _fields(status, schema, api)}
            yield f"{method.upper()} {path}", {"takes": takes, "gives": gives}


def _json_schema(body: Json) -> Json | None:
    schema: Json | None = body.get("content", {}).get("application/json", {}).get("schema")
    return schema


def _tools() -> Entries:
    async def schemas() -> Json:
        async with Client(create_server(Library())) as client:
            return {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

    for name, schema in wait_for(schemas()).items():
        yield f"MCP {name}", {"takes": dict(_fields("arguments", schema, schema))}


def _fields(name: str, schema: Json, document: Json, required: bool = False) -> Entries:
    """A JSON schema, flattened to dotted names."""
    forms = [_resolved(form, document) for form in schema.get("anyOf", [schema])]
    entry: Json = {"accepts": []}
    for form in forms:
        entry["accepts"] += form.get("enum") or [form.get("type", "any")]
    if required:
        entry["required"] = True
    yield name, entry | _default(schema.get("default"))
    for form in forms:
        for key, inner in form.get("properties", {}).items():
            yield from _fields(f"{name}.{key}", inner, document, key in form.get("required", []))
        if "items" in form:
            yield from _fields(f"{name}.item", form["items"], document)


def _resolved(schema: Json, document: Json) -> Json:
    if "$ref" not in schema:
        return schema
    for key in schema["$ref"].split("/")[1:]:
        document = document[key]
    return document
