//! A run over rows whose functions are in the library's program.
//!
//! The library sends `run_rows`, and then for each of the run's desktops asks again and again for its `next_function`. While
//! a function runs, the calls for that desktop are its steps. They are sorted as they are read, and so keep their order.

mod functions;
mod returned;
mod router;

pub(super) use self::router::{RUN_ROWS, Rows};
