"""The shop's skills, and a scripted model that reads them."""

import re
from pathlib import Path

from ctxlab.messages import Block, Request, blocks_in, readable, text_of, tool_definition, tool_use

SKILLS = Path(__file__).with_name("data") / "skills"

READ_SKILL = tool_definition(
    "read_skill",
    "Read a skill from the index, or with `path`, a file that the skill mentions.",
    {"name": {"type": "string"}, "path": {"type": "string"}},
    optional=("path",),
)

QUESTION = "My parcel has been stuck in customs in Germany for eight days. What do they want?"


def customs_script(request: Request) -> str | list[Block]:
    """Answers QUESTION alone, from the index, then the skill, then the file that it mentions."""
    read = [readable(block) for block in blocks_in(request["messages"], "tool_result")]
    call_id, skill = f"toolu_{len(read)}", {"name": "customs-holds"}
    if not read and skill["name"] in text_of(request.get("system")):
        return [tool_use(call_id, "read_skill", skill)]
    if answer := re.search(r"Germany: (.+)", "\n".join(read)):
        return f"The broker needs {answer[1]}"
    if len(read) == 1 and (path := re.search(r"references/\S+\.md", read[0])):
        return [tool_use(call_id, "read_skill", skill | {"path": path[0]})]
    return "Sorry, I do not know what they want."
