//! The accessibility bus: reading apps' trees and text, and acting on their elements.
//!
//! From the bottom: `transport` carries calls, `app` and `object` type them, `bus` finds apps and `events` listens to
//! them. [`Atspi`] in `client` runs calls to a deadline, and each module above it adds the methods for one job.

mod actions;
mod app;
mod bus;
mod client;
mod events;
mod focus;
mod gnome_shell;
mod hidden_rows;
mod ids;
mod object;
mod open_menus;
mod peers;
mod scroll;
mod scroll_bars;
mod text;
mod top_level;
mod top_levels;
mod transport;
mod tree;

pub(crate) use self::client::Atspi;
pub(crate) use self::gnome_shell::{LayoutIndicator, ShellScene, WindowBox};
pub(crate) use self::ids::address_of;
pub(crate) use self::top_level::TopLevel;
pub(crate) use self::top_levels::TopLevelCache;
pub(crate) use self::transport::hold_connection_if_asked;
pub(crate) use self::tree::{Anchor, Placement, Projection, TreeReader, WindowSource};
