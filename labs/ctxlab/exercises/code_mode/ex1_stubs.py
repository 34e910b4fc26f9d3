import ast
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.messages import Tool, tool_definition
from ctxlab.shop import catalogue

exercise = Exercise("code_mode.1", "Write a stub from a schema", names=["stub"])

_TYPES: dict[str, dict[str, Any]] = {
    "str": {"type": "string"},
    "int": {"type": "integer"},
    "float": {"type": "number"},
    "bool": {"type": "boolean"},
    "dict": {"type": "object"},
    "list[str]": {"type": "array", "items": {"type": "string"}},
    "list[list[int]]": {"type": "array", "items": {"type": "array", "items": {"type": "integer"}}},
    "list[Any]": {"type": "array"},
    "Any": {},
}


def _tool(properties: dict[str, Any]) -> Tool:
    return tool_definition("look_up", "Look it up.", properties)


def _parsed(lab: Lab, tool: Tool) -> ast.FunctionDef:
    """Parsed and never run."""
    source = lab.stub(tool)
    try:
        found = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    except SyntaxError as error:
        found, problem = [], error.msg
    else:
        problem = "there is no def"
    assert found, (
        "Your stub is not a valid Python function. When there are no parameters, write no `*`."
        if "bare *" in problem
        else f"Your stub is not a valid Python function. The problem: {problem}."
    )
    assert found[0].name == tool["name"], "Name the function after the tool."
    return found[0]


def _annotations(function: ast.FunctionDef) -> dict[str, str]:
    return {
        arg.arg: ast.unparse(arg.annotation).removesuffix(" | None") if arg.annotation else ""
        for arg in function.args.kwonlyargs
    }


@exercise.criterion("Parameters are keyword-only, and just the optional ones default to None")
def signature(lab: Lab, case: Case) -> None:
    tools = catalogue.tools()
    mixed = [t for t in tools if len((s := t["input_schema"])["required"]) < len(s["properties"])]
    tool = case.rng.choice(mixed)
    schema, args = tool["input_schema"], _parsed(lab, tool).args
    assert not args.args, "The bridge takes keywords only, so put a `*` before the parameters."
    defaults = {
        arg.arg: ast.unparse(default) if default else "no default"
        for arg, default in zip(args.kwonlyargs, args.kw_defaults, strict=True)
    }
    wanted = {n: "no default" if n in schema["required"] else "None" for n in schema["properties"]}
    assert defaults == wanted, "A required parameter has no default. Each other one has `= None`."


@exercise.criterion("Types are Python's, and an enum shows its values")
def types(lab: Lab, case: Case) -> None:
    values = case.rng.sample(["air", "sea", "rail", "it's", "陆运", "post"], 2)
    enum = {"type": "string", "enum": values}
    literal = f"Literal[{values[0]!r}, {values[1]!r}]"
    found = _annotations(_parsed(lab, _tool({"route": enum})))
    assert found == {"route": literal}, (
        "An enum becomes `Literal[...]`, with each value as Python writes it. Without its values, "
        "the model has to guess them."
    )
    known = _TYPES | {f"list[{literal}]": {"type": "array", "items": enum}}
    wanted = {f"p{n}": name for n, name in enumerate(case.rng.sample(list(known), len(known)))}
    found = _annotations(_parsed(lab, _tool({p: known[name] for p, name in wanted.items()})))
    assert found == wanted, (
        "A type in PYTHON_TYPES gets its Python name. An array is `list[...]` of its items' type, "
        "at any depth. What has no type is `Any`."
    )
    found = _annotations(_parsed(lab, _tool({"size": {"type": "integer", "enum": [1, 2]}})))
    assert found == {"size": "Literal[1, 2]"}, "An enum's numbers stay numbers. Use `repr`."
    either = _tool({"code": {"type": ["string", "integer"]}})
    assert not raised(lab.stub, either) and _annotations(_parsed(lab, either)) == {"code": "Any"}, (
        'A "type" may be a list of types, which cannot be looked up in a dict. It is `Any`.'
    )


@exercise.criterion("The docstring keeps every description, whatever characters it holds")
def descriptions(lab: Lab, case: Case) -> None:
    tool = case.rng.choice([t for t in catalogue.tools() if t["input_schema"]["properties"]])
    if case.number:
        tool["description"] += ' Ids match "LL-\\d+", files are in C:\\new, and """ means ditto "'
    found = ast.get_docstring(_parsed(lab, tool)) or ""
    assert tool["description"] in found, (
        "The docstring lacks the tool's description, or has changed it. `docstring` escapes it."
    )
    for name, part in tool["input_schema"]["properties"].items():
        assert f"{name}: {part['description']}" in found, (
            'Give each described parameter a line, "name: description". Its type does not say '
            "what it means."
        )
    assert found.startswith(tool["description"]), "Put the tool's own description first."
    found = ast.get_docstring(_parsed(lab, _tool({"route": {"type": "string"}}))) or ""
    assert "route:" not in found, "A parameter with no description gets no line. It costs tokens."


@exercise.criterion("A tool with no parameters, description or required list works", cases=1)
def bare_tool(lab: Lab, case: Case) -> None:
    tool = {"name": f"ping_{case.rng.randrange(100)}", "input_schema": {"type": "object"}}
    assert not _parsed(lab, tool).args.kwonlyargs, "This tool has no parameters."
    tool["input_schema"] = {"type": "object", "properties": {"host": {"type": "string"}}}
    assert not raised(lab.stub, tool) and all(_parsed(lab, tool).args.kw_defaults), (
        'A schema may have no "required". Then every parameter is optional.'
    )
