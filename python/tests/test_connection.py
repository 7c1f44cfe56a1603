import asyncio
import json
import pickle
import re
import subprocess
import sys

import offhand
import pytest
from offhand import Desktop, async_api
from support import OFFHAND, ROOT, cli, running_desktops, until


def test_each_command_of_the_reference_is_a_method_or_one_that_only_a_terminal_has():
    only_in_a_terminal = {"selftest", "start", "reload", "pause", "resume", "log", "secret", "stop", "desktop"}
    only_in_a_terminal |= {"mcp", "setup", "models", "skill", "completions"}
    documented = set(re.findall(r"^## (\w+)$", (ROOT / "docs/commands.md").read_text(), re.MULTILINE))
    for commands in (offhand.Commands, async_api.Commands):
        assert {name for name in vars(commands) if not name.startswith("_")} == documented - only_in_a_terminal


def test_each_code_of_the_manual_has_its_class():
    table = [line for line in (ROOT / "docs/errors.md").read_text().splitlines() if line.startswith("| `")]
    documented = set(re.findall(r"`([A-Z_]{5,})`", "\n".join(table[:4])))
    assert {kind.code for kind in offhand.Error.__subclasses__()} == documented


def test_an_error_survives_the_way_to_another_process():
    error = pickle.loads(pickle.dumps(offhand.MismatchError("it holds 1234", "shorten it", "unsafe")))
    assert (type(error), error.retry, error.hint) == (offhand.MismatchError, "unsafe", "shorten it")


def test_confirmation_the_pause_and_the_log_hold(shared, orders):
    window = orders.window
    with pytest.raises(offhand.NeedsConfirmationError) as raised:
        window.button("Delete all").click()
    assert raised.value.retry == "never"
    cli("--desktop", shared.name(), "pause")
    try:
        with pytest.raises(offhand.PausedError):
            window.button("Save").click()
    finally:
        cli("--desktop", shared.name(), "resume")
    assert orders.logged("reached") == orders.logged("save") == []

    window.button("Delete all").click(confirm=True)
    orders.once("reached")
    log = json.dumps(cli("log", "--last", "8"))
    assert all(part in log for part in ["library-", "NEEDS_CONFIRMATION", "Delete all"])


def test_a_profile_narrows_what_a_program_may_do(shared, orders, tmp_path):
    (tmp_path / "look.json").write_text('{"read_only": true}')
    with Desktop(shared.name(), profile=tmp_path / "look.json", timeout=60_000) as desktop:
        save = desktop.window(app=orders.pid).button("Save")
        assert save.exists()
        with pytest.raises(offhand.PolicyDeniedError):
            save.click()
        assert "POLICY_DENIED" in desktop.call_tool("click", {"target": "Save"}).text
    assert orders.logged("save") == []


def test_a_password_is_never_read(orders):
    pin = orders.window.get_by_label("PIN")
    pin.fill("7391")
    assert "7391" not in orders.window.snapshot() + json.dumps(pin.element())
    with pytest.raises(offhand.Error):
        pin.input_value()


def test_bad_input_fails_only_its_own_call(shared, monkeypatch):
    for options in [{"timeout": -1}, {"timeout": 1e12}, {"timout": 5}, {"confirm": "yes"}]:
        with pytest.raises(offhand.InvalidArgsError):
            shared.commands.windows(**options)
    with pytest.raises(offhand.InvalidArgsError):
        shared.commands.run("-")
    assert shared.commands.displays()["displays"]

    with pytest.raises(offhand.NoDesktopError), Desktop("no-such-desktop"):
        pass
    monkeypatch.setenv("OFFHAND_BINARY", "/no/such/program")
    with pytest.raises(offhand.NotRunningError, match="/no/such/program"):
        Desktop()


def test_an_action_is_sent_once_after_the_service_was_stopped(shared, orders):
    cli("--desktop", shared.name(), "stop")
    shared.commands.click("Shipping > Edit", timeout=60_000)
    assert len(orders.logged("edit")) == 1
    # The id of a window is of no use to the new service, and must not lead to another.
    with pytest.raises(offhand.WindowNotFoundError):
        orders.window.button("Save").click()


def test_a_window_is_kept_when_its_title_changes(shared, tmp_path):
    (tmp_path / "first.txt").write_text("Dear Ada")
    editor = shared.window("first.txt", app="mousepad")
    assert not editor.exists()
    shared.launch("mousepad", "first.txt", cwd=tmp_path, env={"HOME": str(tmp_path)})
    editor.menu("File > Save As")
    editor.dialog().fill({"Name": "second.txt"})
    editor.dialog().button("Save").click()
    offhand.expect(editor).to_have_title("second.txt")
    editor.quit()
    assert (tmp_path / "second.txt").read_text() == "Dear Ada"
    assert not editor.exists()


def test_a_private_desktop_ends_with_its_block_and_with_a_killed_program():
    with Desktop.private(size=(800, 600)) as desktop:
        name = desktop.name()
        assert desktop.commands.displays()["displays"][0]["bounds"]["width"] == 800
    assert name not in running_desktops()
    with pytest.raises(offhand.NotRunningError):
        desktop.windows()

    program = "import offhand; desktop = offhand.Desktop.private(); print(desktop.name(), flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        name = child.stdout.readline().decode().strip()
        assert name in running_desktops()
        child.kill()
    until(lambda: name not in running_desktops())


def test_async_calls_overlap_and_a_cancelled_action_never_happens(shared, orders):
    async def work():
        async with async_api.Desktop(shared.name(), timeout=600_000) as desktop:
            window = desktop.window(app=orders.pid)
            saved = asyncio.create_task(async_api.expect(window).to_contain_text("Order saved"))
            await window.fill({"Customer": "Ada"})
            assert not saved.done()
            await window.button("Save").click()
            await saved

            # The click would wait longer than `until` does. The service logs it once it has given it up.
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(window.dialog().button("Keep").click(), 1)
            until(lambda: cli("log", "--last", "1")["entries"][0].get("effect") == "TIMEOUT")
            await window.menu("File > Clean up")
            assert await window.dialog("Clean up").exists()

    asyncio.run(work())
    assert orders.once("save")["customer"] == "Ada"


def test_the_tools_are_those_of_the_mcp_server(shared):
    client = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/list"},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0", **message}) + "\n" for message in messages)
    command = [OFFHAND, "mcp", "--desktop", shared.name()]
    replies = subprocess.run(command, input=lines, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()
    served = {tool["name"]: tool["inputSchema"] for tool in json.loads(replies[-1])["result"]["tools"]}
    assert {tool["name"]: tool["input_schema"] for tool in shared.list_tools()["tools"]} == served


def test_a_model_s_calls_are_confined(shared, orders, tmp_path):
    typed = shared.call_tool("type", f'{{"target": "Customer", "text": "Ada", "app": "{orders.pid}"}}')
    assert not typed.is_error
    assert "verified" in typed.text
    shot = shared.call_tool("shot", {})
    assert (shot.mime_type, shot.image[:4]) == ("image/png", b"\x89PNG")

    refused = [
        ("shot", {"output": str(tmp_path / "out.png")}),
        ("click", {"target": "Delete all", "confirm": True, "timeout": "1s"}),
        ("no_such_tool", {}),
        ("click", "{not json"),
    ]
    for name, arguments in refused:
        result = shared.call_tool(name, arguments)
        assert result.is_error, (name, result)
        assert "hint:" in result.text
    assert not (tmp_path / "out.png").exists()
    assert orders.logged("reached") == []
