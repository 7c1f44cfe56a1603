//! The main job, on apps that were not written for these tests. While the person works in a window in front, a flow
//! enters twenty rows of a CSV file, and then meets a row that the app does not take. The app's saved file has to hold
//! exactly the twenty.

mod eqonomize;
mod examples;
mod hledger_web;
mod homebank;
mod shown;
mod sweet_home_3d;

use std::collections::HashMap;

use jiff::civil::Date;
use offhand_testkit::{assert_contains, message};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::desk::Desk;

const CATEGORIES: [&str; 5] = ["Food", "Rent", "Repairs", "Travel", "Travel insurance"];
const PAYMENTS: [&str; 3] = ["Cash", "Credit card", "Debit card"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Expense {
    date: String,
    amount: String,
    payee: String,
    category: String,
    payment: String,
    memo: String,
}

fn parse_rows<Row: DeserializeOwned>(csv: &str) -> Vec<Row> {
    let rows: Vec<Row> = csv::Reader::from_reader(csv.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 20);
    rows
}

/// The expenses, with their dates as an app writes them. Some names begin as others do, which tempts a completer.
fn expenses(date_format: &str) -> Vec<Expense> {
    let mut expenses: Vec<Expense> = parse_rows(include_str!("expenses.csv"));
    for expense in &mut expenses {
        expense.date = reformat(&expense.date, date_format);
    }
    expenses
}

fn reformat(iso_date: &str, date_format: &str) -> String {
    iso_date.parse::<Date>().unwrap().strftime(date_format).to_string()
}

fn with_two_decimals(number: &str) -> String {
    format!("{:.2}", number.parse::<f64>().unwrap())
}

/// Runs the flow on the good rows, which have to be `ok`, and then on the bad one, whose outcome it gives.
#[track_caller]
fn enter<Row: Serialize>(desk: &Desk, flow: &str, good_rows: &[Row], bad_row: &Row) -> Value {
    desk.write("enter.flow", flow);
    let mut table = csv::Writer::from_path(desk.path("rows.csv")).unwrap();
    for row in good_rows.iter().chain([bad_row]) {
        table.serialize(row).unwrap();
    }
    table.flush().unwrap();

    let reply = desk.reply("run enter.flow --each rows.csv --out done.csv --timeout 15s");
    let outcomes = reply["rows"].as_array().unwrap_or_else(|| panic!("no row has failed: {reply}"));
    let (last, earlier) = outcomes.split_last().unwrap();
    assert_eq!(earlier.len(), good_rows.len());
    for outcome in earlier {
        assert_eq!(outcome["status"], "ok", "{outcome}");
    }

    let mut report = csv::Reader::from_path(desk.path("done.csv")).unwrap();
    let written: Vec<HashMap<String, String>> = report.deserialize().map(Result::unwrap).collect();
    assert_eq!(written.len(), outcomes.len());
    for (line, outcome) in written.iter().zip(outcomes) {
        assert_eq!(outcome["status"], line["status"].replace(' ', "_"), "{line:?}");
    }
    last.clone()
}

/// Checks a row's status and error code, given as `"failed MISMATCH"`, and that the error names the cause.
#[track_caller]
fn assert_reported(outcome: &Value, expected: &str, cause: &str) {
    let status = outcome["status"].as_str().unwrap();
    let code = outcome["error"]["code"].as_str().unwrap_or_default();
    assert_eq!(format!("{status} {code}"), expected, "{outcome}");
    assert_contains(message(&outcome["error"]), &[cause]);
}

/// Apps keep their records in an order of their own.
#[track_caller]
fn assert_same_expenses(mut saved: Vec<Expense>, mut entered: Vec<Expense>) {
    saved.sort();
    entered.sort();
    assert_eq!(saved, entered);
}

type Attributes = HashMap<String, String>;

/// The attributes of each element with this tag in an XML file.
#[track_caller]
fn xml_elements(desk: &Desk, file: &str, tag: &str) -> Vec<Attributes> {
    let script = "import json, sys, xml.etree.ElementTree as xml\n\
                  print(json.dumps([element.attrib for element in xml.parse(sys.argv[1]).iter(sys.argv[2])]))";
    serde_json::from_str(&desk.run(&format!("python3 -c '{script}' {file} {tag}"))).unwrap()
}

/// Apps leave out an attribute that is empty.
fn attribute(element: &Attributes, name: &str) -> String {
    element.get(name).cloned().unwrap_or_default()
}

/// The name of the element whose attribute `key` has this value.
fn name_by(elements: &[Attributes], key: &str, value: &str) -> String {
    let found = elements.iter().find(|element| element[key] == value);
    found.map(|element| attribute(element, "name")).unwrap_or_default()
}
