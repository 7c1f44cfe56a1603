//! What Wayland's parts say when the compositor cannot do something.

use std::time::Duration;

use offhand_core::{Code, Error};

pub(super) const USE_PRIVATE_DESKTOP: &str =
    "work on a private desktop: `offhand desktop start NAME`, then `offhand --desktop NAME launch APP`";

pub(super) const SHELL_IS_SILENT: &str =
    "GNOME Shell does not tell whether its overview or lock screen has the keyboard";

/// How long a compositor gets for something that it does at once.
pub(super) const TIMEOUT: Duration = Duration::from_secs(5);

pub(super) fn timed_out() -> Error {
    Error::new(Code::Timeout, "the compositor did not answer in time", "try again")
}

pub(super) fn shell_in_front() -> Error {
    let message = "the desktop shows something of its own, such as an overview, a launcher or the lock screen";
    Error::new(Code::NotActionable, message, format!("try again once that has gone, or {USE_PRIVATE_DESKTOP}"))
}

pub(super) fn cannot(what: &str) -> Error {
    Error::unsupported(format!("this compositor lets no program {what}"), USE_PRIVATE_DESKTOP)
}
