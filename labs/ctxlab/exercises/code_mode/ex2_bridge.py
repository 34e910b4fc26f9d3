from collections.abc import Callable
from typing import Any

from ctxlab.checks import Case, Exercise, Lab, raised
from ctxlab.errors import StudentError
from ctxlab.messages import Tool, to_json
from ctxlab.shop.seeded import SeededRandom

exercise = Exercise("code_mode.2", "Bridge the calls", names=["bridge"])


def _tools(case: Case) -> list[Tool]:
    properties = {
        "city": {"type": "string"},
        "by": {"type": "string", "enum": ["air", "rail"]},
        "nights": {"type": "integer"},
        "refundable": {"type": "boolean"},
    }
    schema = {"type": "object", "properties": properties, "required": ["city"]}
    verbs = case.rng.sample(["quote", "book", "hold", "change", "cancel"], 2)
    return [{"name": f"{verb}_trip", "input_schema": schema} for verb in verbs]


class _Service:
    def __init__(self, lab: Lab, case: Case, reply: Callable[[str], Any] = lambda _: {}) -> None:
        self.token = SeededRandom(case.rng.getrandbits(32)).code("@@@_" + "*" * 20)
        self.sent: list[Any] = []
        tools = _tools(case)
        self.names = [tool["name"] for tool in tools]

        def send(name: str, arguments: dict[str, Any], token: str) -> Any:
            self.sent.append((name, arguments, token))
            return reply(self.token)

        self.functions = lab.bridge(tools, send, self.token)
        assert sorted(self.functions) == sorted(self.names), (
            "Return one function for each tool, and nothing else: all of it enters the sandbox."
        )

    def error(self, **arguments: Any) -> StudentError | None:
        try:
            self.functions[self.names[0]](**arguments)
        except StudentError as error:
            if error.unwritten:
                raise
            return error
        return None


@exercise.criterion("A valid call reaches its own tool with the token, and its result comes back")
def valid_calls(lab: Lab, case: Case) -> None:
    result = {"fares": [case.rng.randrange(999), 12.5, None], "city": "杭州"}
    service = _Service(lab, case, lambda _: result)
    for name in service.names:
        returned = service.functions[name](city="杭州", by="rail")
        assert service.sent[-1][0] == name, (
            "The call went to another tool. Functions defined in a loop share its last value."
        )
        assert service.sent[-1][1:] == ({"city": "杭州", "by": "rail"}, service.token), (
            "Call `send(name, arguments, token)`, with the arguments as they were given."
        )
        assert returned == result, "Return the result as data, so that a program can work on it."
    bare = {"name": "ping", "input_schema": {"type": "object"}}
    ping = lab.bridge([bare], lambda *_: "pong", service.token)["ping"]
    assert not raised(ping) and "KeyError" not in raised(ping, city="Oslo"), (
        'A schema may have no "properties". Such a tool takes no arguments.'
    )


@exercise.criterion("An argument that is None is left out, and one that is 0 or False is not")
def nones(lab: Lab, case: Case) -> None:
    service = _Service(lab, case)
    error = service.error(city="Oslo", by=None, nights=0, refundable=False)
    assert error is None, "The stub says `= None`, so drop each None before you validate."
    assert service.sent[-1][1] == {"city": "Oslo", "nights": 0, "refundable": False}, (
        "Drop only None. 0 and False are values."
    )


@exercise.criterion("A bad call is not sent, and its ValueError names the tool and the fault")
def bad_calls(lab: Lab, case: Case) -> None:
    service, extra = _Service(lab, case), case.rng.choice(["token", "as_user", "night"])
    bad: dict[str, dict[str, Any]] = {
        "rail": {"city": "Oslo", "by": "sea"},
        "nights": {"city": "Oslo", "nights": "2"},
        "city": {"by": "air"},
        extra: {"city": "Oslo", extra: "1"},
    }
    for word, arguments in bad.items():
        error = service.error(**arguments)
        assert not service.sent, (
            "You sent an argument that the schema does not list. `validator` lets those through."
            if word == extra
            else "You sent a call that breaks the schema. Ask `validator` first."
        )
        assert error and "ValueError" in error.kinds, "Raise ValueError for a bad call."
        assert service.names[0] in str(error) and word in str(error), (
            "Put the tool's name and the fault in the message. It is all that the model has to "
            "fix its program with."
        )


@exercise.criterion("The token never comes back, in an error or in a result")
def token_stays_out(lab: Lab, case: Case) -> None:
    def refuse(token: str) -> Any:
        raise ConnectionError(f"503 for /trips?token={token}: try again after 09:00")

    service = _Service(lab, case, refuse)
    error = service.error(city="Oslo")
    assert service.token not in str(error), (
        "The service's error quotes the token, and you passed it on to the model. Replace the "
        "token that you were given, which may have any letters."
    )
    assert error and "RuntimeError" in error.kinds, "Raise RuntimeError when `send` fails."
    assert error.message == "503 for /trips?token=[redacted]: try again after 09:00", (
        'Keep the same message, `str(error)`, with "[redacted]" in place of the token.'
    )
    service = _Service(lab, case, lambda token: {"pages": [{"next": f"/p2?token={token}"}], "n": 2})
    result = service.functions[service.names[0]](city="Oslo")
    assert service.token not in to_json(result), (
        "The token is inside a nested result, where a program could print it."
    )
    assert result == {"pages": [{"next": "/p2?token=[redacted]"}], "n": 2}, (
        "Replace the token, and keep the rest of the result."
    )
    service = _Service(lab, case, lambda token: {"url": f"/p2?token={token}&again={token}"})
    result = service.functions[service.names[0]](city="Oslo")
    assert service.token not in to_json(result), "The token is there twice. Replace every one."
    service = _Service(lab, case, lambda token: {"id": token[:-4] + "_000"})
    result = service.functions[service.names[0]](city="Oslo")
    assert result == {"id": service.token[:-4] + "_000"}, (
        "This id only looks like the token. Replace the token itself, and nothing else."
    )
    service = _Service(lab, case, lambda token: {"calls_by_token": {token: 3}})
    result = service.functions[service.names[0]](city="Oslo")
    assert service.token not in to_json(result), "The token is a dict's key. Redact keys too."
