"""Gives a task to a model behind a chat completions API. usage: agent.py URL MODEL TASK"""

import json
import sys
from urllib.request import Request, urlopen

from offhand import Desktop

url, model, task = sys.argv[1:]

with Desktop.private() as desktop:
    offered = desktop.list_tools()
    tools = []
    for tool in offered["tools"]:
        function = {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
        tools.append({"type": "function", "function": function})

    messages = [{"role": "system", "content": offered["instructions"]}, {"role": "user", "content": task}]
    for _ in range(50):
        body = json.dumps({"model": model, "messages": messages, "tools": tools}).encode()
        with urlopen(Request(url, body, {"Content-Type": "application/json"})) as response:
            message = json.load(response)["choices"][0]["message"]
        messages.append(message)
        if not message.get("tool_calls"):
            break
        for call in message["tool_calls"]:
            result = desktop.call_tool(call["function"]["name"], call["function"]["arguments"])
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result.text})
    print(repr(messages[-1]["content"]))
