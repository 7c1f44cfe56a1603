//! `find`: elements by any part of a name or value, also beyond a snapshot's budget.

mod appearance;
mod command;
mod ranking;
mod sheet_search;

pub use self::command::*;
