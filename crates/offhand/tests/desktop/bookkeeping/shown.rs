//! The same jobs, which nobody writes: a person shows each once, and the recording enters other rows.

use offhand_testkit::assert_lacks;

use super::{Expense, assert_same_expenses, eqonomize, expenses, homebank, reformat};
use crate::clerk::Clerk;
use crate::desk::Desk;

fn shown_expense(date_format: &str, amount: &str) -> Expense {
    Expense {
        date: reformat("2023-11-28", date_format),
        amount: amount.into(),
        payee: "Locksmith Roe".into(),
        category: "Repairs".into(),
        payment: "Credit card".into(),
        memo: "Spare keys".into(),
    }
}

/// Ends the recording with a variable for each value, and runs it for these rows.
fn replay(clerk: Clerk, shown: &Expense, rows: &[Expense]) {
    let desk = clerk.0;
    let values = serde_json::to_value(shown).unwrap();
    let flags: Vec<String> =
        values.as_object().unwrap().iter().map(|(name, value)| format!("--set {name}={value}")).collect();
    let flow = clerk.finish(&flags.join(" ")).join("\n");
    assert_lacks(&flow, &["#"]);

    let mut table = csv::Writer::from_path(desk.path("rows.csv")).unwrap();
    rows.iter().for_each(|row| table.serialize(row).unwrap());
    table.flush().unwrap();
    let reply = desk.reply("run job.flow --each rows.csv --out done.csv --timeout 15s");
    assert_eq!(reply["ok"], true, "{reply}\n{flow}");
}

fn homebank_job_replays(count: usize) {
    let desk = Desk::attended();
    desk.write("books.xhb", homebank::empty_books());
    desk.ok("launch homebank -- books.xhb");
    let shown = shown_expense(homebank::DATE_FORMAT, "-31.40");
    let clerk = Clerk::recorded(&desk, "homebank");
    clerk.click("button:Add");
    clerk.replace("textbox:Date", &shown.date);
    clerk.replace("spinbutton:Amount", &shown.amount);
    clerk.click("combobox:Payment");
    clerk.click(&format!("option:{}", shown.payment));
    clerk.replace("textbox:Payee", &shown.payee);
    // The app completes this one.
    clerk.replace("textbox:Category", &shown.category[..3]);
    clerk.press("Down Return");
    clerk.replace("textbox:Memo", &shown.memo);
    for button in ["dialog: > button:Add", "button:Close", "button:Save"] {
        clerk.click(button);
    }

    let mut rows = expenses(homebank::DATE_FORMAT);
    rows.truncate(count);
    // Money that leaves the account is negative here.
    rows.iter_mut().for_each(|row| row.amount.insert(0, '-'));
    replay(clerk, &shown, &rows);
    rows.push(shown);
    assert_same_expenses(homebank::saved_expenses(&desk), rows);
}

#[test]
fn two_rows_follow_one_in_homebank() {
    homebank_job_replays(2);
}

#[test]
fn twenty_rows_follow_one_in_homebank() {
    homebank_job_replays(20);
}

#[test]
fn twenty_rows_follow_one_in_eqonomize() {
    let desk = Desk::attended();
    desk.write("books.eqz", eqonomize::empty_books());
    desk.ok(&format!("launch eqonomize -- {}", desk.path("books.eqz").display()));
    desk.ok("wait --title books.eqz");
    let shown = shown_expense(eqonomize::DATE_FORMAT, "31.40");
    let clerk = Clerk::recorded(&desk, "eqonomize");
    clerk.click("tab:Expenses");
    clerk.replace("textbox:Description", &shown.memo);
    clerk.press("Tab");
    clerk.write(&shown.amount);
    clerk.press("Tab Tab");
    // The field moves on from part to part by itself.
    let typed = Expense { date: shown.date.replace(' ', ""), ..shown.clone() };
    clerk.write(&typed.date);
    for (combo, option) in [("Category", &shown.category), ("From account", &shown.payment)] {
        clerk.click(&format!("combobox:{combo}"));
        clerk.click(&format!("option:{option}"));
    }
    clerk.replace("textbox:Payee", &shown.payee);
    clerk.click("button:Add");
    clerk.press("ctrl+s");

    let mut rows = expenses(eqonomize::DATE_FORMAT);
    replay(clerk, &typed, &rows);
    rows.push(shown);
    assert_same_expenses(eqonomize::saved_expenses(&desk), rows);
}
