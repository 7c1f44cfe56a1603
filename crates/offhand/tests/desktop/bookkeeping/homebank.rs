//! HomeBank, in GTK 3. It takes a date only when the focus leaves the field.

use jiff::ToSpan;
use jiff::civil::date;
use offhand_testkit::StandIn;

use super::{
    Attributes, CATEGORIES, Expense, assert_reported, assert_same_expenses, attribute, enter, expenses, name_by,
    with_two_decimals, xml_elements,
};
use crate::desk::Desk;
use crate::person::Person;

pub(super) const DATE_FORMAT: &str = "%m/%d/%y";

const FLOW: &str = "
type Date ${date}
type Amount ${amount}
select Payment ${payment}
type Payee ${payee}
type Category ${category}
type Memo ${memo}
click button:Add
expect --cleared Payee
";

pub(super) fn empty_books() -> String {
    let mut books = String::from(
        r#"<?xml version="1.0"?>
<homebank v="1.4" d="050602">
<properties title="Household" curr="1"/>
<cur key="1" iso="EUR" name="Euro" symb="€" dchar="." gchar="," frac="2"/>
<account key="1" pos="1" type="1" curr="1" name="Current account"/>
<pay key="1" name="Bakery Lind"/>
"#,
    );
    for (key, name) in (1..).zip(CATEGORIES) {
        books += &format!("<cat key=\"{key}\" name=\"{name}\"/>\n");
    }
    books + "</homebank>\n"
}

fn payment_name(code: &str) -> &str {
    match code {
        "1" => "Credit card",
        "3" => "Cash",
        "6" => "Debit card",
        other => other,
    }
}

/// The file numbers its days, and day 1 is the first of the year 1.
fn day_as_date(number: &str) -> String {
    let days_since_first = number.parse::<i64>().unwrap() - 1;
    (date(1, 1, 1) + days_since_first.days()).strftime(DATE_FORMAT).to_string()
}

pub(super) fn saved_expenses(desk: &Desk) -> Vec<Expense> {
    let payees = xml_elements(desk, "books.xhb", "pay");
    let categories = xml_elements(desk, "books.xhb", "cat");
    let as_expense = |booking: &Attributes| Expense {
        date: day_as_date(&booking["date"]),
        amount: with_two_decimals(&booking["amount"]),
        payee: name_by(&payees, "key", &attribute(booking, "payee")),
        category: name_by(&categories, "key", &attribute(booking, "category")),
        payment: payment_name(&attribute(booking, "paymode")).into(),
        memo: attribute(booking, "wording"),
    };
    xml_elements(desk, "books.xhb", "ope").iter().map(as_expense).collect()
}

#[test]
fn twenty_transactions_are_booked_and_none_on_30_february() {
    let desk = Desk::attended();
    desk.write("books.xhb", empty_books());
    desk.ok("launch homebank -- books.xhb");
    desk.ok("click button:Add");
    desk.ok("wait 'dialog:Add transaction'");
    let person = Person::in_front(&desk);

    let mut expenses = expenses(DATE_FORMAT);
    // Money that leaves the account is negative here.
    for expense in &mut expenses {
        expense.amount.insert(0, '-');
    }
    let impossible = Expense { date: "02/30/24".into(), ..expenses[0].clone() };
    let outcome = enter(&desk, FLOW, &expenses, &impossible);
    assert_reported(&outcome, "failed MISMATCH", "Date");
    person.assert_in_place();
    assert_eq!(person.disturbances(), [""; 0]);

    desk.ok("click button:Close");
    desk.ok("click button:Save");
    desk.ok("wait button:Save --state disabled");
    assert_same_expenses(saved_expenses(&desk), expenses);
}
