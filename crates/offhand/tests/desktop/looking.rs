//! Scopes, budgets, pages, diffs and waits.

use serde_json::{Value, json};

use crate::desk::app_path;
use crate::form::Form;

fn refs(text: &str) -> Vec<&str> {
    text.lines().filter_map(|line| line.split_whitespace().next()).filter(|word| word.starts_with("@e")).collect()
}

#[test]
fn each_client_keeps_its_own_window_and_none_is_guessed() {
    let form = Form::covered("gtk3", 2);
    let desk = &form.desk;
    let second = desk.ok(&format!("launch {} -- second", app_path("orders-gtk3")));
    form.person.assert_in_place();
    let as_other = |line: &str| -> Value {
        serde_json::from_slice(
            &desk.offhand(&format!("--json {line}")).env("OFFHAND_CLIENT", "other").output().unwrap().stdout,
        )
        .unwrap()
    };
    assert_eq!(as_other("snapshot")["error"]["candidates"].as_array().unwrap().len(), 3);
    desk.fails("snapshot --app orders-gtk3", "AMBIGUOUS safe");
    desk.fails("snapshot -w rder", "AMBIGUOUS safe");
    desk.fails("snapshot -w 'Ord*'", "WINDOW_NOT_FOUND safe");
    desk.fails("quit orders-gtk3", "AMBIGUOUS safe");
    assert_eq!(as_other(&format!("type Customer first --app {}", form.pid()))["ok"], true);
    desk.ok("type Customer second");
    assert_eq!(as_other("read Customer")["data"]["text"], "first");
    desk.fails(&format!("click {} -w w1", desk.find("Save")), "NOT_FOUND safe");
    assert_eq!(desk.ok(&format!("quit {}", second["window"]["pid"]))["effect"], "verified");
    desk.fails("snapshot", "WINDOW_NOT_FOUND safe");
    assert_eq!(
        desk.ok("apps --app orders-gtk3")["apps"],
        json!([{"name": "orders-gtk3", "pid": form.pid(), "windows": ["w1"]}])
    );
}

#[test]
fn pages_come_from_one_reading_and_each_cut_is_told() {
    let form = Form::covered("qt6", 400);
    let desk = &form.desk;
    let first = desk.text("snapshot --budget 120");
    assert!(first.len() < 4 * 120 && first.ends_with("snapshot --page 2\n"), "{first}");
    let pages = desk.ok("snapshot --budget 120")["pages"].as_u64().unwrap();
    desk.ok("click Save");
    let rest: String = (2..=pages).map(|page| desk.text(&format!("snapshot --page {page}"))).collect();
    assert!(rest.contains("\"Ready\"") && rest.contains("more: read @e"), "{rest}");
    desk.fails(&format!("snapshot --page {}", pages + 1), "INVALID_ARGS never");

    let all = desk.ok("snapshot --all");
    assert!(all["complete"] == true && all.to_string().contains("A-00400"));
    let whole = desk.text("snapshot");
    assert!(refs(&first).iter().all(|one| refs(&whole).contains(one)), "refs last across snapshots");
    assert!(!desk.text("snapshot -i").contains("saved") && desk.text("snapshot -i").contains("button \"Save\""));
    assert_eq!(desk.text("snapshot --root Shipping").lines().count(), 2);
    assert!(desk.text("snapshot --bounds").lines().nth(2).unwrap().ends_with(']'));
    assert!(desk.text("snapshot --raw").contains("filler"));

    let table = desk.ok("read 'Open orders'");
    assert_eq!(table["rows"].as_array().unwrap().len(), 400);
    assert!(table["text"].as_str().unwrap().starts_with("Order\tBuyer\tTotal\nA-00001\tBuyer 1\t7.50\n"));
    assert_eq!(desk.ok("read 'Open orders' --page 4")["rows"][0][0], "A-00301");
    desk.fails("read 'Open orders' --rows 401", "INVALID_ARGS never");
    let found = desk.ok("find 'buyer 39' --limit 3");
    assert_eq!((&found["total"], &found["elements"][0]["name"]), (&json!(11), &json!("Buyer 39")));
}

#[test]
fn a_diff_and_a_wait_see_what_the_app_does_by_itself() {
    let form = Form::covered("gtk3", 2);
    let desk = &form.desk;
    desk.ok("snapshot");
    assert_eq!(desk.text("snapshot --diff"), "no changes\n");
    assert!(
        desk.offhand("click Save --app orders-gtk3").env("OFFHAND_CLIENT", "other").output().unwrap().status.success()
    );
    desk.ok("wait --gone Saving");
    desk.ok("wait --stable");
    assert_eq!(desk.text("snapshot --diff"), "~ \"Ready\" -> \"Order saved\"\n");
    desk.ok("wait Archive --state disabled");
    desk.ok("wait Quantity --value 1.0");
    desk.fails("wait Express --state checked --timeout 300ms", "TIMEOUT safe");
    desk.fails("wait --gone Save --timeout 300ms", "TIMEOUT safe");
    desk.fails("wait --gone Save --app misspelt --timeout 300ms", "TIMEOUT safe");
    desk.fails("wait", "INVALID_ARGS never");
    assert_eq!(
        desk.text("menu").lines().map(|line| line.split('"').nth(1).unwrap()).collect::<Vec<_>>(),
        ["File", "Export", "Clean up", "Delete all"]
    );
    let part = desk.ok("shot Save");
    assert!(part["width"].as_u64().unwrap() < 100 && std::path::Path::new(part["path"].as_str().unwrap()).exists());
    assert_eq!(desk.ok("shot --max-size 320")["scale"], 0.5);
}
