//! What is said when the person or a portal does not agree.

use ashpd::desktop::ResponseError;
use offhand_core::{Code, Error};

use crate::wayland::errors::USE_PRIVATE_DESKTOP;

pub(in crate::wayland) const INSTALL: &str = "install xdg-desktop-portal, its back end for this desktop, and PipeWire";

pub(super) fn denied(message: &str) -> Error {
    let hint = format!("tell the person, who is asked again by `offhand doctor --fix`; or {USE_PRIVATE_DESKTOP}");
    Error::new(Code::PermissionDenied, message, hint)
}

pub(super) fn unshared() -> Error {
    denied("the person has not shared the monitor that the window is on")
}

pub(super) fn unanswered(what: &str) -> Error {
    let message = format!("the desktop is asking the person whether offhand may {what}");
    Error::new(Code::Timeout, message, "tell them, and try again once they have answered")
}

pub(super) fn failure(cause: ashpd::Error) -> Error {
    match cause {
        ashpd::Error::Response(ResponseError::Cancelled) => {
            denied("the person has not allowed offhand to use the keyboard and pointer")
        }
        ashpd::Error::Response(ResponseError::Other) => Error::new(
            Code::NotActionable,
            "the desktop lends no keyboard and pointer at present, as while the screen is locked",
            format!("try again once it is unlocked, or {USE_PRIVATE_DESKTOP}"),
        ),
        cause => Error::unsupported(format!("the desktop's portal failed: {cause}"), INSTALL),
    }
}
