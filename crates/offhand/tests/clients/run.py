"""Has one real MCP client write a note in Mousepad. `scripts/test-clients` gives it a home, a desktop and the client."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from model import Model

HOME = Path.home()
NOTE = HOME / "note.txt"
TEXT = "Zoë pays 12.50"
# A model sends these at once. Only in this order is the text saved, and shown by the snapshot.
CALLS = [
    ("type", {"app": "mousepad", "target": "textbox:", "text": TEXT}),
    ("snapshot", {}),
    ("menu", {"path": "File > Save"}),
    ("wait", {"title": "note.txt"}),
    ("shot", {}),
]
PROMPT = "Write the note."
PNG_IN_BASE64 = "iVBORw0KGgo"


def run(*command, **variables):
    env = os.environ | variables
    done = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def claude_code(model):
    run("offhand", "setup", "claude-code")
    assert re.search(r"offhand: .* Connected", run("claude", "mcp", "list"))
    local = {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "none"}
    # Otherwise a model is given only the names of the tools, and has to ask for each.
    local["ENABLE_TOOL_SEARCH"] = "false"
    run("claude", "--print", PROMPT, "--allowedTools", "mcp__offhand", **local)


def codex(model):
    settings = HOME / ".codex/config.toml"
    settings.parent.mkdir(exist_ok=True)
    provider = f'[model_providers.local]\nname = "local"\nbase_url = "{model.url}/v1"\nwire_api = "responses"\n'
    settings.write_text(f'model = "stand-in"\nmodel_provider = "local"\n\n{provider}')
    run("offhand", "setup", "codex")
    # The entry is the file's last. Without this `codex exec`, which can ask nobody, refuses each action.
    settings.write_text(settings.read_text() + 'default_tools_approval_mode = "approve"\n')
    assert re.search(r"offhand .* enabled", run("codex", "mcp", "list"))
    run("codex", "exec", "--skip-git-repo-check", PROMPT)


def gemini(model):
    settings = HOME / ".gemini/settings.json"
    settings.parent.mkdir(exist_ok=True)
    settings.write_text(json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}}))
    run("offhand", "setup", "gemini")
    trusting = json.loads(settings.read_text())
    trusting["mcpServers"]["offhand"]["trust"] = True
    settings.write_text(json.dumps(trusting))
    local = {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "none", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    assert re.search(r"offhand: .* Connected", run("gemini", "mcp", "list", **local))
    run("gemini", "--model", "gemini-2.5-pro", "--prompt", PROMPT, **local)


def through_model(client):
    """Gives the tools that the model was offered, and what it was told of its calls."""
    model = Model(CALLS)
    client(model)
    assert len(model.requests) >= 2, f"the model was offered the tools {len(model.requests)} times"
    first, last = (json.dumps(model.requests[index], ensure_ascii=False) for index in (0, -1))
    assert re.search("- offhand: |<name>offhand<", first), "the model was not told of the skill"
    return model.tools, last


def inspector():
    """It has no model and no settings of its own, so it takes those of another client."""
    run("offhand", "setup", "cursor")
    command = ["mcp-inspector", "--cli", "--config", HOME / ".cursor/mcp.json", "--server", "offhand", "--method"]
    tools = [tool["name"] for tool in json.loads(run(*command, "tools/list"))["tools"]]
    replies = ""
    for name, arguments in CALLS:
        # Each call has a server of its own, which knows no last window.
        pairs = [f"{key}={value}" for key, value in {"app": "mousepad", **arguments}.items()]
        replies += run(*command, "tools/call", "--tool-name", name, "--tool-arg", *pairs)
    return tools, replies


def documented_tools():
    manual = (Path(__file__).parents[4] / "docs/agents.md").read_text()
    return re.findall(r"`(\w+)`", re.search(r"\*\*Tools\*\*:(.*?)\.", manual, re.DOTALL)[1])


def main(name):
    NOTE.touch()
    run("offhand", "launch", "mousepad", "--", NOTE)
    with_model = {"claude-code": claude_code, "codex": codex, "gemini": gemini}
    tools, replies = inspector() if name == "inspector" else through_model(with_model[name])
    assert sorted(tools) == sorted(documented_tools()), tools
    errors = re.findall(r"[A-Z_]{5,} retry=.{0,200}", replies)
    assert not errors, errors
    assert NOTE.read_text() == TEXT, f"Mousepad has saved {NOTE.read_text()!r}"
    assert re.search(rf"n  @e\d+ textbox = .{{1,4}}{TEXT}", replies), "the snapshot lacks the text"
    assert PNG_IN_BASE64 in replies, "the shot has not arrived"
    print(f"{name}: has listed {len(tools)} tools, and Mousepad has saved the note")


main(sys.argv[1])
