//! Private desktops: an X server without a screen, its buses and a window manager. Also finding the person's own.

mod boot;
mod discover;
mod lifecycle;
mod members;
mod mounts;
mod record;
mod viewer;

pub(crate) use self::boot::Programs;
pub(crate) use self::discover::PREFERENCES;
pub use self::discover::{discover, persons};
pub use self::lifecycle::{SIZE, start, stop};
pub(crate) use self::members::is_member;
pub use self::members::terminate;
pub use self::record::{Desktop, VARIABLES, find, is_unattended, list};
pub(crate) use self::record::{own_folder, profiles_folder};
pub use self::viewer::view;
