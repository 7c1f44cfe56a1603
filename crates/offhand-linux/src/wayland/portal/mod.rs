//! The desktop portals, through which GNOME and KDE lend input and pictures once the person has agreed.
//!
//! A question stays up for as long as the person takes, whatever becomes of the command that raised it. A refusal
//! stands, so that an agent cannot wear them down.

mod answers;
mod client;
mod consent;
mod desktop;
mod ei;
mod errors;
mod grant;
mod identity;
mod keyboard;
mod layout;
mod remote;
mod screenshot;
mod shortcut;
#[cfg(test)]
mod tests;

pub(super) use self::client::{Places, Portal};
pub(super) use self::desktop::Desktop;
pub(super) use self::errors::INSTALL;
