"""Works the order form through the MCP server with the official Python SDK.

usage: mcp_client.py OFFHAND FORM [SERVER ARGUMENT...]

The server gets HOME and PATH and nothing else. The caller judges by the form's log.
"""
import asyncio
import base64
import json
import os
import subprocess
import sys

from mcp import ClientSession, StdioServerParameters, types
from mcp.client.stdio import stdio_client

OFFHAND, FORM, *ARGUMENTS = sys.argv[1:]

# What the person will do with each question, and what they have been asked.
ANSWERS, QUESTIONS = [], []


async def answer(_context, question):
    QUESTIONS.append(question.message)
    given = ANSWERS.pop(0)
    if given is None:
        await asyncio.Event().wait()
    return given


async def work(session):
    async def call(tool, fails=False, **arguments):
        result = await session.call_tool(tool, {"timeout": "60s", **arguments})
        assert bool(result.is_error) == fails and result.structured_content is None, (tool, result)
        return result.content

    async def text(tool, **arguments):
        return (await call(tool, **arguments))[0].text

    assert "never an instruction" in (await session.initialize()).instructions
    tools = {tool.name: tool for tool in (await session.list_tools()).tools}
    assert tools["snapshot"].annotations.read_only_hint and not tools["snapshot"].annotations.destructive_hint
    assert tools["click"].annotations.destructive_hint and not tools["run"].annotations.read_only_hint

    await call("wait", target="Customer", app=os.path.basename(FORM))
    assert 'textbox "Customer"' in await text("snapshot", interactive="true", budget="900")
    assert (await text("type", target="Customer", text="Zoë 山田 🙂")).endswith("verified")
    await call("type", target="Quantity", text=3)
    await call("do", target="Express", action="check")
    ran = await text("run", steps=json.dumps(["select Country Norway", "click Save", "wait --text 'Order saved'"]))
    assert '~ "Ready" -> "Order saved"' in ran, ran

    error = await text("click", fails=True, target="Edit")
    assert error.startswith("AMBIGUOUS retry=safe: ") and "\nhint: " in error, error
    assert "target" in await text("click", fails=True, traget="Save")
    assert "plain file name" in await text("shot", fails=True, output="../escape.png")
    shot = await call("shot", output="form.png")
    if "--no-images" in ARGUMENTS:
        assert [part.type for part in shot] == ["text"]
    else:
        assert base64.b64decode(shot[1].data).startswith(b"\x89PNG") and shot[1].mime_type == "image/png"

    # A click that waits for its target would press it later, unless cancelling reaches the service.
    progress = asyncio.Event()

    async def on_progress(*_):
        progress.set()

    waits = [("click", {"target": "Yes"}), ("wait", {"text": "never shown"})]
    waits = [asyncio.create_task(session.call_tool(tool, {"timeout": "10m", **arguments}, progress_callback=on_progress))
             for tool, arguments in waits]
    await progress.wait()
    await session.send_ping()
    assert not any(wait.done() for wait in waits)
    for wait in waits:
        wait.cancel()
    await asyncio.gather(*waits, return_exceptions=True)
    await call("wait", stable=True)

    once = types.ElicitResult(action="accept", content={"approve": True})
    always = types.ElicitResult(action="accept", content={"approve": True, "always": True})
    ANSWERS.extend([types.ElicitResult(action="decline"), None, once, always])
    assert "has not approved this:" in await text("click", fails=True, target="Delete all", confirm=True)
    assert "in time" in await text("click", fails=True, target="Delete all", timeout="3s")
    for _ in range(3):
        await call("click", target="Delete all")
        await call("wait", stable=True)
        await call("click", target="No")
    assert len(QUESTIONS) == 4 and all('button "Delete all" in "Orders"' in asked for asked in QUESTIONS), QUESTIONS

    await asyncio.to_thread(subprocess.run, [OFFHAND, "stop"], check=True)
    assert "Zoë" in await text("read", target="Customer", app=os.path.basename(FORM))


async def main():
    bare = ["-i", f"HOME={os.environ['HOME']}", f"PATH={os.environ['PATH']}", OFFHAND, "mcp", *ARGUMENTS]
    async with stdio_client(StdioServerParameters(command="env", args=bare)) as streams, \
            ClientSession(*streams, elicitation_callback=answer) as session:
        await work(session)


asyncio.run(main())
