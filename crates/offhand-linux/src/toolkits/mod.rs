//! How each toolkit differs from what AT-SPI and X11 lead one to expect.
//!
//! A [`Toolkit`] is a set of named behaviours. `defaults/` explains each and gives its usual value, and a toolkit's file
//! overrides those that differ. Code outside this folder asks for a behaviour, and cannot ask which toolkit it has.
//!
//! To add a toolkit, write its file after the pattern of `tk.rs`, declare it here, and list it in `registry.rs`.

mod chromium;
mod defaults;
mod firefox;
mod gtk3;
mod gtk4;
mod libreoffice;
mod qt;
mod registry;
mod swing;
mod tk;

pub(crate) use self::defaults::actions::{Control, Expansion, FocusHolder};
pub(crate) use self::defaults::input::{Activation, Focusing, Gesture, PointerTarget, is_pointing};
pub(crate) use self::defaults::launch::Launch;
pub(crate) use self::defaults::tree::{BulkCache, ComboValue, Mapping, TreeRules};
pub(crate) use self::defaults::windows::{Coordinates, HitTest, Margins, OpenMenus};
pub(crate) use self::defaults::{Identity, Toolkit};
pub(crate) use self::registry::{
    UNKNOWN, additions, advice, blockers, display_preferences, identify, of_process, profile_variables,
    running_instances, switches, switches_beside, tells_pages, x11_variables,
};
