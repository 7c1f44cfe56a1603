//! The MCP server, through raw lines.

use offhand_testkit::memory::App;
use offhand_testkit::memory::widgets::*;
use offhand_testkit::{McpServer, assert_contains, assert_lacks, items};
use serde_json::{Value, json};

use crate::desk::{with_desk, with_orders};

#[test]
fn the_tools_work_the_form() {
    with_orders(|desk, _| {
        let mut server = desk.mcp();
        let listed = server.ask(json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}));
        let tools = items(&listed["result"]["tools"]);
        let is_read_only =
            |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"]["readOnlyHint"] == true;
        assert!(is_read_only("snapshot") && !is_read_only("click") && !is_read_only("run"));

        assert_contains(&server.call("snapshot", json!({"interactive": "true"})), &["textbox \"Customer\""]);
        assert!(server.call("type", json!({"target": "Quantity", "text": 3})).ends_with("verified"));
        assert_contains(&server.call("click", json!({"target": "Edit"})), &["AMBIGUOUS retry=safe: ", "\nhint: "]);
        assert_contains(&server.call("click", json!({"traget": "Save"})), &["INVALID_ARGS", "target"]);
        let steps = ["select Country Norway", "click Save", "wait --text 'Order saved'"];
        assert_contains(&server.call("run", json!({"steps": steps})), &["~ \"Ready\" -> \"Order saved\""]);
        let saved = desk.once("save");
        assert_eq!(saved["quantity"], 3);
        assert_eq!(saved["country"], "Norway");
        let shot = server.ask(McpServer::request("shot", &json!({})));
        assert_eq!(shot["result"]["content"][1]["mimeType"], "image/png");
    });
}

#[test]
fn a_bad_message_gets_an_error_and_the_next_call_works() {
    with_desk(|desk| {
        let mut server = McpServer::start(desk.offhand("mcp"));
        assert_eq!(server.ask("{nonsense")["error"]["code"], -32700);
        assert_eq!(server.ask(json!({"jsonrpc": "2.0", "id": 1, "method": "server/discover"}))["id"], 1);
        let mut server = server.open("2024-11-05", json!({}));
        assert_eq!(server.ask("[1, 2]")["error"]["code"], -32600);
        assert_eq!(server.ask(json!({"jsonrpc": "2.0", "id": 2, "method": "no/such"}))["error"]["code"], -32601);
        let shapeless = server.ask(json!({"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": 5}));
        assert!(shapeless["error"].is_object());
        let huge = server.ask(McpServer::request("type", &json!({"target": "a", "text": "x".repeat(9 << 20)})));
        assert_eq!(huge["id"], 7);
        assert_eq!(huge["error"]["code"], -32600);
        assert!(server.call("stop", json!({})).starts_with("INVALID_ARGS"));
        assert_eq!(server.call("windows", json!({"app": "", "window": null})), "no windows");

        server.say(McpServer::request("wait", &json!({"title": "never", "timeout": "10m"})));
        server.hang_up();
        assert_eq!(server.hear()["error"]["code"], -32603);
        assert!(server.exit_status().success());
    });
}

#[test]
fn actions_that_are_sent_at_once_keep_their_order() {
    with_orders(|desk, _| {
        let mut server = desk.mcp();
        let typing = (0..8).map(|digit| ("type", json!({"target": "Customer", "text": digit, "append": true})));
        for (id, (tool, mut arguments)) in (1..).zip(typing.chain([("click", json!({"target": "Save"}))])) {
            arguments["timeout"] = 60.into();
            server.say(numbered(id, tool, arguments));
        }
        assert_eq!(desk.once("save")["customer"], "01234567");
    });
}

fn numbered(id: u32, tool: &str, arguments: Value) -> Value {
    let mut request = McpServer::request(tool, &arguments);
    request["id"] = id.into();
    request
}

fn text_of(reply: &Value) -> &str {
    reply["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"))
}

#[test]
fn a_look_waits_for_the_calls_before_it_whatever_gemini_adds() {
    with_orders(|desk, _| {
        let mut server = desk.mcp();
        server.say(numbered(1, "wait", json!({"text": "Never", "timeout": "300ms"})));
        server.say(numbered(2, "type", json!({"target": "Customer", "text": "Ada", "wait_for_previous": true})));
        server.say(numbered(3, "snapshot", json!({"wait_for_previous": false})));
        let replies = [server.hear(), server.hear(), server.hear()];
        assert_eq!(replies.each_ref().map(|reply| &reply["id"]), [1, 2, 3]);
        assert_contains(text_of(&replies[0]), &["TIMEOUT"]);
        assert_contains(text_of(&replies[2]), &["\"Ada\""]);
    });
}

#[test]
fn a_long_call_holds_up_no_ping_and_its_cancellation_drops_the_actions_behind_it() {
    with_orders(|desk, orders| {
        let mut server = desk.mcp();
        server.say(numbered(1, "wait", json!({"text": "Never", "timeout": "10m"})));
        server.say(numbered(2, "type", json!({"target": "Customer", "text": "Ada"})));
        let mut queued = numbered(3, "windows", json!({}));
        queued["params"]["_meta"] = json!({"progressToken": "queued"});
        assert_eq!(server.ask(queued)["params"]["progressToken"], "queued");

        // A cancelled call needs no answer.
        let mut answer = |message: Option<Value>| {
            message.into_iter().for_each(|message| server.say(message));
            std::iter::repeat_with(|| server.hear()).find(|heard| heard["id"].as_u64() > Some(1)).unwrap()
        };
        assert_eq!(answer(Some(json!({"jsonrpc": "2.0", "id": 4, "method": "ping"})))["id"], 4);
        let cancel = json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}});
        assert_contains(text_of(&answer(Some(cancel))), &["TIMEOUT retry=safe: not sent"]);
        assert_contains(text_of(&answer(None)), &["orders"]);
        assert_eq!(orders.received(), [""; 0]);

        answer(Some(numbered(5, "type", json!({"target": "Customer", "text": "Bo"}))));
        assert_eq!(orders.text("Customer"), "Bo");
    });
}

#[test]
fn the_newest_protocol_needs_no_handshake() {
    with_desk(|desk| {
        let mut request = McpServer::request("windows", &json!({}));
        request["params"]["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let reply = McpServer::start(desk.offhand("mcp")).ask(request);
        assert_eq!(reply["result"]["content"][0]["text"], "no windows", "{reply}");
    });
}

#[test]
fn a_client_gets_no_terminal_and_none_of_the_persons_controls() {
    with_desk(|desk| {
        let shell = textarea("Shell").with(|node| node.native_role = "terminal");
        let editor = desk.open(App::new("editor", window("Editor", [shell])));
        desk.open(App::new("xterm", window("Terminal", [])));
        let mut server = desk.mcp();
        assert_lacks(&server.call("windows", json!({})), &["xterm"]);
        let mut code = |tool: &str, arguments| server.call(tool, arguments).split(' ').next().unwrap().to_owned();
        assert_eq!(code("type", json!({"target": "Shell", "text": "ls", "app": "editor"})), "POLICY_DENIED");
        assert_eq!(code("key", json!({"keys": ["a"], "app": "editor"})), "POLICY_DENIED");
        assert_eq!(code("launch", json!({"app": "sh", "confirm": true})), "POLICY_DENIED");
        assert_eq!(code("launch", json!({"app": "orders", "args": ["--version"]})), "NEEDS_CONFIRMATION");
        for step in [
            "stop",
            "start",
            "reload",
            "resume",
            "log",
            "secret list",
            "doctor --fix",
            "windows --profile default",
            "windows --desktop other",
            "run steps",
            "shot -o ../outside.png",
        ] {
            assert_eq!(code("run", json!({"steps": [step]})), "INVALID_ARGS", "{step}");
        }
        assert!(code("shot", json!({"output": "once.png"})).starts_with('w'));
        assert_eq!(code("shot", json!({"output": "once.png"})), "INVALID_ARGS");
        assert_eq!(editor.received(), [""; 0]);
        desk.ok("start --allow xterm");
        assert_contains(&server.call("windows", json!({})), &["xterm"]);
    });
}
