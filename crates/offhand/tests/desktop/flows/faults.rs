//! Many rows against an app that refuses, asks, lags, hangs and dies, while the run, the service and the app are killed.
//!
//! `OFFHAND_TEST_ROWS` and `OFFHAND_TEST_SEED` make it longer and different; `scripts/test-faults` does that.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::Duration;

use offhand_testkit::flows::{RUN, results};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::launch_line;
use crate::desk::Desk;

const FAULTS: [&str; 9] = ["refuse", "alert", "ignore", "warn", "lag", "stall", "hang", "die", "store-and-die"];
const FLOW: &str = "
type Customer ${name} --app bookings
type Memo ${memo}
click Save
if shows dialog:Limit then click 'Go on'
expect --text Booked
on failure
  if shows dialog: --app bookings then key esc
end
";

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// What was not there to be killed is no fault of the test.
fn kill(pid: &serde_json::Value) -> bool {
    pid.as_i64().and_then(|pid| Pid::from_raw(pid as i32)).is_some_and(|pid| kill_process(pid, Signal::KILL).is_ok())
}

/// Follows a run, and after some rows kills one of the three at some moment of the next.
fn disturb(desk: &Desk, run: &mut Child, dice: &mut TestRng, rows_between: u32, kills: &mut BTreeMap<&str, u32>) {
    for _ in BufReader::new(run.stderr.take().unwrap()).lines() {
        if !dice.next_u32().is_multiple_of(rows_between) {
            continue;
        }
        // The moment is part of the fault.
        std::thread::park_timeout(Duration::from_millis((dice.next_u32() % 600).into()));
        let victim = ["run", "service", "app"][kills.values().sum::<u32>() as usize % 3];
        let pid = match victim {
            "run" => json!(run.id()),
            "service" => desk.reply("status")["data"]["pid"].clone(),
            _ => desk.reply("apps --app bookings")["data"]["apps"][0]["pid"].clone(),
        };
        *kills.entry(victim).or_default() += u32::from(kill(&pid));
    }
}

/// Each row's name and memo. About one memo in `rarity` asks for the next fault.
fn draw_rows(dice: &mut TestRng, count: u32, rarity: u32) -> Vec<(String, String)> {
    let mut faults = FAULTS.iter().cycle();
    let mut rows = Vec::new();
    for row in 1..=count {
        let word = if dice.next_u32().is_multiple_of(rarity) { faults.next().unwrap() } else { "memo" };
        rows.push((format!("Buyer {row}"), format!("{word} {row}")));
    }
    rows
}

/// Holds the report against the app's record, and counts the rows by their status and by how often they were stored.
fn tally(desk: &Desk, rows: &[(String, String)]) -> BTreeMap<(String, usize), u32> {
    let record = desk.logged("log");
    let mut tally: BTreeMap<(String, usize), u32> = BTreeMap::new();
    for ((name, memo), result) in rows.iter().zip(results(desk, "done.csv")) {
        let times = record.iter().filter(|stored| **stored == json!([name, "", memo])).count();
        assert!(if result["status"] == "ok" { times == 1 } else { times <= 1 }, "stored {times} times: {result:?}");
        assert!(result["status"] == "ok" || !result["error"].is_empty(), "not flagged: {result:?}");
        *tally.entry((result["status"].clone(), times)).or_default() += 1;
    }
    let matched: u32 = tally.iter().filter(|((_, times), _)| *times == 1).map(|(_, rows)| rows).sum();
    assert_eq!(record.len(), matched as usize, "the app has a row that the table lacks: {record:?}");
    tally
}

#[test]
#[allow(clippy::print_stdout, reason = "the manual quotes these counts")]
fn no_ok_row_is_missing_or_wrong_and_none_is_there_twice() {
    let count = setting("OFFHAND_TEST_ROWS", 45);
    let seed = setting("OFFHAND_TEST_SEED", 1);
    let mut dice = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(8));
    let rows_between = (count / 8).min(25);
    let rows = draw_rows(&mut dice, count, rows_between.min(10));

    let desk = Desk::private();
    desk.write("enter.flow", FLOW);
    desk.write(
        "setup.flow",
        format!("if gone window: --app bookings then {}", launch_line("").replacen(" --", " --timeout 60s --", 1)),
    );
    desk.write(
        "rows.csv",
        rows.iter().fold("name,memo\n".to_owned(), |text, (name, memo)| format!("{text}{name},{memo}\n")),
    );
    let mut kills = BTreeMap::new();
    let is_due = |status: &str| ["failed", "not run"].contains(&status);
    for attempt in 0.. {
        assert!(attempt < count, "the run does not get on");
        let mut run = desk.offhand(&format!("{RUN} --setup setup.flow --resume --keep-going --timeout 2s"));
        let mut run = run.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        disturb(&desk, &mut run, &mut dice, rows_between, &mut kills);
        let has_ended_by_itself = run.wait().unwrap().code().is_some();
        if has_ended_by_itself && !results(&desk, "done.csv").iter().any(|row| is_due(&row["status"])) {
            break;
        }
    }
    desk.reply("wait --gone text:Saving --app bookings --timeout 10s");

    let tally = tally(&desk, &rows);
    println!("killed: {kills:?}; by status and times stored: {tally:?}");
    assert!(tally[&("ok".into(), 1)] > count / 3 && kills.len() == 3, "{kills:?} {tally:?}");
}
