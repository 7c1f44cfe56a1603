//! Recording a job as the person shows it in one app.
//!
//! The back end reports their keys and clicks, and the `watcher` reads the app meanwhile. The `timeline` pairs each act
//! with the readings around it. The `interpreter` tells from those what was done to which control, and `wording` makes a
//! step of that.

mod deed;
mod entry;
mod interpreter;
mod reading;
mod session;
mod timeline;
mod watcher;
mod wording;

pub(crate) use self::session::{as_own, check_none, end, start};
