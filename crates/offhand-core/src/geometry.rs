//! Points and rectangles in physical pixels. Apps supply the numbers, so all arithmetic saturates.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A position in physical pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

/// An area in physical pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[allow(missing_docs)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    /// A rectangle by its top left corner and size.
    pub const fn new(x: i32, y: i32, width: i32, height: i32) -> Self {
        Self { x, y, width, height }
    }

    /// The first column to its right.
    pub fn right(self) -> i32 {
        self.x.saturating_add(self.width)
    }

    /// The first row below it.
    pub fn bottom(self) -> i32 {
        self.y.saturating_add(self.height)
    }

    /// Whether it covers no pixel.
    pub fn is_empty(self) -> bool {
        self.width <= 0 || self.height <= 0
    }

    /// Its middle.
    pub fn center(self) -> Point {
        Point { x: self.x.saturating_add(self.width / 2), y: self.y.saturating_add(self.height / 2) }
    }

    /// Whether it covers this pixel.
    pub fn contains(self, point: Point) -> bool {
        (self.x..self.right()).contains(&point.x) && (self.y..self.bottom()).contains(&point.y)
    }

    /// What both cover, if anything.
    pub fn intersect(self, other: Self) -> Option<Self> {
        let x = self.x.max(other.x);
        let y = self.y.max(other.y);
        let right = self.right().min(other.right());
        let bottom = self.bottom().min(other.bottom());
        let both = Self::new(x, y, right.saturating_sub(x), bottom.saturating_sub(y));
        if both.is_empty() { None } else { Some(both) }
    }

    /// The smallest rectangle that covers both.
    #[must_use]
    pub fn union(self, other: Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        let right = self.right().max(other.right());
        let bottom = self.bottom().max(other.bottom());
        Self::new(x, y, right.saturating_sub(x), bottom.saturating_sub(y))
    }

    /// The same with a margin on each side.
    #[must_use]
    pub fn grown(self, margin: i32) -> Self {
        let width = self.width.saturating_add(2 * margin);
        let height = self.height.saturating_add(2 * margin);
        Self::new(self.x.saturating_sub(margin), self.y.saturating_sub(margin), width, height)
    }

    /// The same area, measured from the corner of `frame`.
    #[must_use]
    pub fn relative_to(self, frame: Self) -> Self {
        Self { x: self.x.saturating_sub(frame.x), y: self.y.saturating_sub(frame.y), ..self }
    }
}

impl std::fmt::Display for Rect {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{},{} {}x{}", self.x, self.y, self.width, self.height)
    }
}
