//! Readings of windows, and all that can be worked out from them without asking an app.

pub(crate) mod ambient;
pub(crate) mod area;
pub(crate) mod branches;
pub(crate) mod budget;
pub(crate) mod dialogs;
pub(crate) mod diff;
pub(crate) mod distill;
pub(crate) mod folding;
pub(crate) mod hit;
pub(crate) mod namer;
pub(crate) mod outline;
pub(crate) mod pixel_nodes;
mod prepare;
pub(crate) mod rebuilt;
pub(crate) mod refs;
pub(crate) mod selector;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod trail;
pub(crate) mod view;
