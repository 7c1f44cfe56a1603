//! Eqonomize, in Qt 5. Its date field has sections, and a description that it knows fills in the other fields.

use std::fs;

use offhand_testkit::StandIn;

use super::{
    Attributes, CATEGORIES, Expense, PAYMENTS, assert_reported, assert_same_expenses, attribute, enter, expenses,
    name_by, reformat, with_two_decimals, xml_elements,
};
use crate::desk::Desk;
use crate::person::Person;

pub(super) const DATE_FORMAT: &str = "%-d %b %Y";

const FLOW: &str = "
type Description ${memo}
type Cost ${amount}
type Date ${date}
select Category ${category}
select 'From account' ${payment}
type Payee ${payee}
click button:Add
expect --cleared Description
";

/// With one currency only, the app does not go online for exchange rates.
pub(super) fn empty_books() -> String {
    let mut books = String::from("<EqonomizeDoc version=\"1.5.4\">\n");
    for (id, name) in (1..).zip(PAYMENTS) {
        books += &format!("<account id=\"{id}\" name=\"{name}\" type=\"cash\"/>\n");
    }
    for (id, name) in (10..).zip(CATEGORIES) {
        books += &format!("<category id=\"{id}\" name=\"{name}\" type=\"expenses\"/>\n");
    }
    books + "</EqonomizeDoc>\n"
}

pub(super) fn saved_expenses(desk: &Desk) -> Vec<Expense> {
    let accounts = xml_elements(desk, "books.eqz", "account");
    let categories = xml_elements(desk, "books.eqz", "category");
    let as_expense = |booking: &Attributes| Expense {
        date: reformat(&booking["date"], DATE_FORMAT),
        amount: with_two_decimals(&booking["cost"]),
        payee: attribute(booking, "payee"),
        category: name_by(&categories, "id", &booking["category"]),
        payment: name_by(&accounts, "id", &booking["from"]),
        memo: attribute(booking, "description"),
    };
    xml_elements(desk, "books.eqz", "transaction").iter().map(as_expense).collect()
}

#[test]
fn twenty_expenses_are_booked_and_none_on_30_february() {
    let desk = Desk::attended();
    let books = desk.path("books.eqz");
    fs::write(&books, empty_books()).unwrap();
    // The app would take a relative path for a web address.
    desk.ok(&format!("launch eqonomize -- {}", books.display()));
    desk.ok("wait --title books.eqz");
    desk.ok("select tab:Expenses");
    let person = Person::in_front(&desk);

    let expenses = expenses(DATE_FORMAT);
    let impossible = Expense { date: "30 Feb 2024".into(), ..expenses[0].clone() };
    let outcome = enter(&desk, FLOW, &expenses, &impossible);
    assert_reported(&outcome, "failed MISMATCH", "Date");
    person.assert_in_place();
    assert_eq!(person.disturbances(), [""; 0]);

    desk.ok("click button:Save");
    desk.ok("wait button:Save --state disabled");
    assert_same_expenses(saved_expenses(&desk), expenses);
}
