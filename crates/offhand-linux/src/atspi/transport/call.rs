//! One D-Bus call, and what can come of it.

use std::fmt;

use offhand_core::{Code, Error};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::Connection;
use zbus::zvariant::{DynamicType, Type};

use crate::atspi::ids::ROOT;

/// The name of the bus itself, and of its interface.
pub(in crate::atspi) const DBUS: &str = "org.freedesktop.DBus";

/// A method of one object.
#[derive(Clone, Copy)]
pub(in crate::atspi) struct Method<'a> {
    pub destination: &'a str,
    pub path: &'a str,
    pub interface: &'a str,
    pub member: &'a str,
}

#[derive(Debug)]
pub(in crate::atspi) enum CallError {
    /// The app has left the bus.
    Gone,
    Failed(Box<Error>),
}

pub(in crate::atspi) type CallResult<T> = Result<T, CallError>;

/// `None` if the object refused the call or answered nonsense, as one does that has gone or lacks the interface. The
/// log says which.
pub(in crate::atspi) type Answer<T> = CallResult<Option<T>>;

impl From<Error> for CallError {
    fn from(error: Error) -> Self {
        Self::Failed(error.into())
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Gone => f.write_str("the app has left the bus"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}

impl fmt::Display for Method<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{} on {}{}", self.interface, self.member, self.destination, self.path)
    }
}

/// Whether an error of this name says that the app has left the bus.
pub(in crate::atspi) fn means_gone(error: &str) -> bool {
    error.ends_with(".ServiceUnknown") || error.ends_with(".NoReply")
}

impl Method<'_> {
    pub(super) fn note_call(&self) {
        offhand_core::call_count::count();
        tracing::trace!("call {self}");
    }

    /// What an error reply comes to. Only its name is logged, since its message is the app's to write.
    pub(super) fn refused<T>(&self, error: &str) -> Answer<T> {
        tracing::debug!("{self} was answered with {error}");
        if means_gone(error) {
            return Err(CallError::Gone);
        }
        // A snap takes calls only from a program that AppArmor has not labelled, as it does all that some editors start.
        if error == "org.freedesktop.DBus.Error.AccessDenied" && self.path == ROOT {
            let message = "the system does not let offhand's service call this app, as AppArmor may for a snap";
            let hint = "in a terminal outside your editor, run `offhand stop`, then `offhand start`";
            return Err(Error::new(Code::PermissionDenied, message, hint).into());
        }
        Ok(None)
    }

    /// What a reply of another type comes to.
    pub(super) fn misanswered<T>(&self, signature: impl fmt::Display) -> Answer<T> {
        tracing::debug!("{self} was answered with a body of the type {signature}, which does not decode as expected");
        Ok(None)
    }

    pub(super) fn disconnected(&self, cause: impl fmt::Display) -> CallError {
        tracing::debug!("the connection ended during {self}: {cause}");
        CallError::Gone
    }

    /// A call that cannot be sent is offhand's own fault, and must not pass for the app's refusal.
    pub(super) fn unsendable(&self, cause: impl fmt::Display) -> CallError {
        tracing::warn!("cannot send {self}: {cause}");
        Error::internal(format!("cannot send {self}: {cause}")).into()
    }
}

/// One call through zbus.
pub(in crate::atspi) async fn call<B, R>(connection: &Connection, method: Method<'_>, body: &B) -> Answer<R>
where
    B: Serialize + DynamicType,
    R: DeserializeOwned + Type,
{
    method.note_call();
    let Method { destination, path, interface, member } = method;
    match connection.call_method(Some(destination), path, Some(interface), member, body).await {
        Ok(reply) => match reply.body().deserialize() {
            Ok(value) => Ok(Some(value)),
            Err(_) => method.misanswered(reply.body().signature()),
        },
        Err(zbus::Error::MethodError(name, ..)) => method.refused(&name),
        Err(zbus::Error::InputOutput(cause)) => Err(method.disconnected(cause)),
        // An app can name an object of another, by a name that nothing on a bus can have.
        Err(zbus::Error::Names(_)) => method.refused("an invalid name"),
        Err(cause) => Err(method.unsendable(cause)),
    }
}
