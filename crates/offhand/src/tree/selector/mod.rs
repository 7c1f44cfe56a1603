//! Targets as users write them: refs, windows and selectors.

mod columns;
mod step;
mod suggest;
mod syntax;
mod target;

pub(crate) use self::columns::{column_titles, columns_called};
pub(crate) use self::step::split_step;
pub(crate) use self::suggest::{name_in_step, step_for, unique_selector};
pub(crate) use self::syntax::{address, numbered, split_path, unquote};
pub(crate) use self::target::{CellPosition, RememberedName, Selector, Target, prefer};
