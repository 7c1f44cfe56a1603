//! The X server: one connection for requests, and one whose events a thread turns into beats of the pulse.

use std::collections::HashMap;
use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::time::Instant;

use offhand_core::{Deadline, Error, LogError, Pulse, Window};
use parking_lot::{Condvar, Mutex};
use x11rb::connection::Connection;
use x11rb::connection::RequestConnection;
use x11rb::cookie::Cookie;
use x11rb::protocol::Event;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _, QueryClientIdsReply};
use x11rb::protocol::xproto::{ChangeWindowAttributesAux, ConnectionExt, EventMask};
use x11rb::rust_connection::RustConnection;

use super::connection::{Atoms, XResult, Xid, connect};
use crate::wait;

pub(crate) struct X11 {
    pub(super) conn: RustConnection,
    /// For events alone. A thread that waits for them would be woken by every reply on the other.
    pub(super) event_conn: RustConnection,
    pub(super) root: Xid,
    pub(super) atoms: Atoms,
    pub(super) pulse: Arc<Pulse>,
    pub(super) next_ping: AtomicU32,
    pub(super) events: Mutex<EventState>,
    pub(super) events_changed: Condvar,
    /// The window through which offhand last filled the clipboard, and the app whose content that was.
    pub(super) own_clipboard: Mutex<(Xid, Option<String>)>,
    /// The package of each app that was seen to fill it, which goes with its content when that is put back.
    pub(super) copiers: Mutex<HashMap<String, Option<String>>>,
    /// The last list of windows, and when it was made.
    pub(super) last_list: Mutex<Option<(Instant, Vec<Window>)>>,
}

#[derive(Default)]
pub(super) struct EventState {
    pub unanswered_pings: HashSet<u32>,
    has_ended: bool,
}

/// A request for the process behind a window. None if the server cannot tell.
pub(super) struct PidCookie<'a>(Option<Cookie<'a, RustConnection, QueryClientIdsReply>>);

impl PidCookie<'_> {
    /// 0 if the window's app has gone, or is on another machine.
    pub fn reply(self) -> u32 {
        let reply = self.0.and_then(|cookie| cookie.reply().or_log("ask for a window's process"));
        reply.and_then(|reply| reply.ids.first()?.value.first().copied()).unwrap_or(0)
    }
}

impl X11 {
    pub fn connect(pulse: Arc<Pulse>) -> XResult<Arc<Self>> {
        let (conn, root) = connect()?;
        let (event_conn, _) = connect()?;
        // Some toolkits answer a ping only to those who listen for the root's own structure.
        let events = EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY | EventMask::SUBSTRUCTURE_NOTIFY;
        event_conn.change_window_attributes(root, &ChangeWindowAttributesAux::new().event_mask(events))?.check()?;
        let atoms = Atoms::new(&conn)?.reply()?;
        let x11 = Arc::new(Self {
            conn,
            event_conn,
            root,
            atoms,
            pulse,
            next_ping: AtomicU32::new(1),
            events: Mutex::default(),
            events_changed: Condvar::new(),
            own_clipboard: Mutex::default(),
            copiers: Mutex::default(),
            last_list: Mutex::default(),
        });
        let listener = x11.clone();
        std::thread::Builder::new().name("x11".into()).spawn(move || listener.listen()).map_err(Error::internal)?;
        Ok(x11)
    }

    fn listen(&self) {
        let atoms = &self.atoms;
        while let Some(event) = self.event_conn.wait_for_event().or_log("hear from the display any longer") {
            match event {
                Event::ClientMessage(message) if message.data.as_data32()[0] == atoms._NET_WM_PING => {
                    self.events.lock().unanswered_pings.remove(&message.data.as_data32()[1]);
                    self.events_changed.notify_all();
                }
                Event::PropertyNotify(change)
                    if [atoms._NET_CLIENT_LIST, atoms._NET_ACTIVE_WINDOW].contains(&change.atom) =>
                {
                    self.pulse.beat(None);
                }
                // It comes once until the next look, however much is painted.
                Event::DamageNotify(painted) => self.pulse.note_paint(self.pid(painted.drawable)),
                Event::MapNotify(_) | Event::UnmapNotify(_) => self.pulse.beat(None),
                _ => {}
            }
        }
        self.events.lock().has_ended = true;
        self.events_changed.notify_all();
    }

    pub fn wait_for_end(&self) {
        self.events_changed.wait_while(&mut self.events.lock(), |events| !events.has_ended);
    }

    /// Waits for something that the window manager or the server is about to do.
    pub(super) fn until(&self, deadline: Deadline, holds: impl FnMut() -> bool) -> bool {
        wait::until(&self.pulse, deadline, holds)
    }

    pub fn has_extension(&self, name: &'static str) -> bool {
        self.conn.extension_information(name).or_log("ask for an extension").flatten().is_some()
    }

    /// From the server, because `_NET_WM_PID` is whatever the app says, and wrong in a sandbox.
    pub(super) fn pid(&self, window: Xid) -> u32 {
        self.request_pid(window).reply()
    }

    pub(super) fn request_pid(&self, window: Xid) -> PidCookie<'_> {
        let client = ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID };
        PidCookie(self.conn.res_query_client_ids(&[client]).or_log("ask for a window's process"))
    }
}
