//! Pixels in, elements out: text by OCR, controls and shapes by their outlines, and pictures marked for an agent.
//!
//! This crate is internal: only what the `offhand` crate re-exports is a stable interface.

mod appearance;
mod bitmap;
mod controls;
mod glyphs;
mod lines;
pub mod marks;
mod ocr;
mod reader;
mod regions;

use offhand_core::{Rect, Role, States};

pub use crate::appearance::{COLORS, SHAPES, color_of};
pub use crate::bitmap::{Bitmap, Difference};
pub use crate::ocr::ModelFiles;
pub use crate::reader::Reader;

/// Something that a picture shows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seen {
    /// What it looks like.
    pub role: Role,
    /// Where it is in the picture.
    pub area: Rect,
    /// What is written on it, or beside a check box.
    pub name: String,
    /// What is written in a field.
    pub value: Option<String>,
    /// Checked, secret, or focused if it shows a caret.
    pub states: States,
    /// One of [`COLORS`].
    pub color: &'static str,
    /// One of [`SHAPES`], or empty for text.
    pub shape: &'static str,
    /// Whether it is a field with room for several lines.
    pub tall: bool,
    /// For an icon, how much of each ninth of it is drawn, in per cent. It tells one from another.
    pub ink: [u8; 9],
}

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, cases: 64, ..Default::default() }
}
