//! The person's consent to input, and the session that it gives.

use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::sync::Arc;

use ashpd::desktop::Session;
use ashpd::desktop::remote_desktop::RemoteDesktop;
use offhand_core::{Error, Rect};
use parking_lot::Mutex;
use tokio::runtime::Handle;

/// A proxy that may be dropped on any thread. As it goes it starts a task, which panics outside the runtime.
pub(super) struct InRuntime<T> {
    proxy: Option<T>,
    runtime: Handle,
}

impl<T> InRuntime<T> {
    /// Call it inside the runtime.
    pub fn new(proxy: T) -> Self {
        Self { proxy: Some(proxy), runtime: Handle::current() }
    }
}

impl<T> Deref for InRuntime<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.proxy.as_ref().expect("it is taken only as it is dropped")
    }
}

impl<T> Drop for InRuntime<T> {
    fn drop(&mut self) {
        let _inside = self.runtime.enter();
        self.proxy = None;
    }
}

/// A running RemoteDesktop session.
pub(super) struct Grant {
    pub portal: InRuntime<RemoteDesktop>,
    pub session: InRuntime<Session<RemoteDesktop>>,
    /// The monitors that the person has shared where there is no libei. They only serve to place the pointer.
    pub streams: Vec<(u32, Option<Rect>)>,
    /// libei's socket, until it is taken.
    pub socket: Mutex<Option<OwnedFd>>,
    pub ended: tokio::sync::watch::Sender<bool>,
}

impl Grant {
    pub fn end(&self) {
        self.ended.send_replace(true);
    }

    pub fn has_ended(&self) -> bool {
        *self.ended.borrow()
    }
}

#[derive(Clone, Default)]
pub(super) enum Consent {
    #[default]
    Unasked,
    Asking,
    Given(Arc<Grant>),
    Withheld(Error),
}
