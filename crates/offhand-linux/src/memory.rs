//! Keeps an idle service small.

pub use crate::sys::trim;
