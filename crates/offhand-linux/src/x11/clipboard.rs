//! The clipboard. Its owner keeps the content and converts it on request, so what offhand puts there is served by a
//! thread until something else is copied or the service ends.

use std::cell::Cell;
use std::time::Duration;

use offhand_core::{Clip, ClipKind, Clipboard, Deadline, Error, LogError};
use rustix::event::PollFlags;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, EventMask, GetPropertyReply, PropMode, Property, SELECTION_NOTIFY_EVENT,
    SelectionNotifyEvent, SelectionRequestEvent,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::connection::{XResult, Xid, connect, helper_window};
use super::server::X11;
use crate::clipboard_formats::{self, MAX_BYTES, MAX_FORMATS, formats_of, too_large};
use crate::errors::unresponsive;
use crate::{process, wait};

/// These are requests to the owner, not content.
const COMMANDS: &[&str] =
    &["TARGETS", "TIMESTAMP", "MULTIPLE", "SAVE_TARGETS", "DELETE", "INSERT_SELECTION", "INSERT_PROPERTY"];
/// The most that is written to a property at once.
const CHUNK_BYTES: usize = 200_000;
/// After this a request is made again. The time doubles.
const FIRST_ANSWER_TIME: Duration = Duration::from_millis(400);

/// One reader or owner of the clipboard, with a connection of its own.
struct SelectionClient {
    conn: RustConnection,
    window: Xid,
    selection: Atom,
    /// How many it has made.
    requests: Cell<u32>,
}

impl SelectionClient {
    fn new() -> XResult<Self> {
        let (conn, root) = connect()?;
        let window = helper_window(&conn, root)?;
        let selection = conn.intern_atom(false, b"CLIPBOARD")?.reply()?.atom;
        Ok(Self { conn, window, selection, requests: Cell::new(0) })
    }

    fn atom(&self, name: &str) -> XResult<Atom> {
        Ok(self.conn.intern_atom(false, name.as_bytes())?.reply()?.atom)
    }

    fn atom_name(&self, atom: Atom) -> XResult<String> {
        Ok(String::from_utf8_lossy(&self.conn.get_atom_name(atom)?.reply()?.name).into_owned())
    }

    fn owner(&self) -> XResult<Xid> {
        Ok(self.conn.get_selection_owner(self.selection)?.reply()?.owner)
    }

    /// None once the deadline has passed.
    fn next_event(&self, deadline: Deadline) -> XResult<Option<Event>> {
        self.conn.flush()?;
        while !deadline.passed() {
            if let Some(event) = self.conn.poll_for_event()? {
                return Ok(Some(event));
            }
            wait::until_ready(self.conn.stream(), PollFlags::IN, deadline);
        }
        Ok(None)
    }

    /// Reads a property of its own window, and deletes it.
    fn take_property(&self, property: Atom) -> XResult<GetPropertyReply> {
        let reply =
            self.conn.get_property(true, self.window, property, AtomEnum::ANY, 0, (MAX_BYTES / 4) as u32)?.reply()?;
        if reply.bytes_after > 0 { Err(too_large().into()) } else { Ok(reply) }
    }

    /// What an owner sends piece by piece, up to an empty one.
    fn take_pieces(&self, property: Atom, deadline: Deadline) -> XResult<Vec<u8>> {
        let mut whole = Vec::new();
        while whole.len() <= MAX_BYTES {
            if let Event::PropertyNotify(change) = self.next_event(deadline)?.ok_or_else(unresponsive)?
                && change.atom == property
                && change.state == Property::NEW_VALUE
            {
                let piece = self.take_property(property)?.value;
                if piece.is_empty() {
                    return Ok(whole);
                }
                whole.extend(piece);
            }
        }
        Err(too_large().into())
    }

    /// Asks the owner for a format until it answers. Gives the property that it has written to, or `NONE`.
    ///
    /// GTK drops a request that reaches it while its app copies anew. Each request names a property of its own, so
    /// that a slow owner's answers do not mix.
    fn request(&self, target: Atom, deadline: Deadline) -> XResult<Atom> {
        let mut patience = FIRST_ANSWER_TIME;
        while !deadline.passed() {
            let number = self.requests.replace(self.requests.get() + 1);
            let property = self.atom(&format!("OFFHAND_CLIP_{number}"))?;
            self.conn.convert_selection(self.window, self.selection, target, property, CURRENT_TIME)?;
            let limit = deadline.at_most(patience);
            while let Some(event) = self.next_event(limit)? {
                if let Event::SelectionNotify(answer) = event
                    && answer.target == target
                {
                    return Ok(answer.property);
                }
            }
            tracing::debug!("the clipboard's owner has not answered");
            patience *= 2;
        }
        Err(unresponsive().into())
    }

    /// None if the owner refuses.
    fn convert(&self, target: &str, deadline: Deadline) -> XResult<Option<Vec<u8>>> {
        let property = self.request(self.atom(target)?, deadline)?;
        if property == NONE {
            return Ok(None);
        }
        let reply = self.take_property(property)?;
        if reply.type_ == self.atom("INCR")? {
            return self.take_pieces(property, deadline).map(Some);
        }
        Ok(Some(reply.value))
    }

    fn formats(&self, deadline: Deadline) -> XResult<Vec<String>> {
        let targets = self.convert("TARGETS", deadline)?.unwrap_or_default();
        let atoms = targets.as_chunks().0;
        if atoms.len() > MAX_FORMATS {
            return Err(too_large().into());
        }
        let names = atoms.iter().filter_map(|atom| self.atom_name(Atom::from_ne_bytes(*atom)).or_log("name a format"));
        Ok(names.filter(|name| !COMMANDS.contains(&name.as_str())).collect())
    }

    /// Writes what was requested to the requestor's property. False if there is no such format.
    fn write_target(
        &self,
        request: &SelectionRequestEvent,
        property: Atom,
        formats: &[(Atom, Vec<u8>)],
    ) -> XResult<bool> {
        let targets = self.atom("TARGETS")?;
        if request.target == targets {
            let all: Vec<Atom> = formats.iter().map(|(format, _)| *format).chain([targets]).collect();
            self.conn.change_property32(PropMode::REPLACE, request.requestor, property, AtomEnum::ATOM, &all)?;
            return Ok(true);
        }
        let Some((format, bytes)) = formats.iter().find(|(format, _)| *format == request.target) else {
            return Ok(false);
        };
        self.conn.change_property8(PropMode::REPLACE, request.requestor, property, *format, &[])?;
        for chunk in bytes.chunks(CHUNK_BYTES) {
            self.conn.change_property8(PropMode::APPEND, request.requestor, property, *format, chunk)?;
        }
        Ok(true)
    }

    fn answer(&self, request: &SelectionRequestEvent, formats: &[(Atom, Vec<u8>)]) -> XResult<()> {
        let property = if request.property == NONE { request.target } else { request.property };
        let is_written = self.write_target(request, property, formats)?;
        let answer = SelectionNotifyEvent {
            response_type: SELECTION_NOTIFY_EVENT,
            sequence: 0,
            time: request.time,
            requestor: request.requestor,
            selection: request.selection,
            target: request.target,
            property: if is_written { property } else { NONE },
        };
        self.conn.send_event(false, request.requestor, EventMask::NO_EVENT, answer)?;
        self.conn.flush()?;
        Ok(())
    }

    fn serve(&self, formats: &[(Atom, Vec<u8>)]) -> XResult<()> {
        loop {
            match self.conn.wait_for_event()? {
                Event::SelectionClear(_) => return Ok(()),
                Event::SelectionRequest(request) => self.answer(&request, formats)?,
                _ => {}
            }
        }
    }
}

impl X11 {
    pub fn clipboard(&self, deadline: Deadline) -> XResult<Clipboard> {
        let client = SelectionClient::new()?;
        let owner = client.owner()?;
        if owner == NONE {
            return Ok(Clipboard::default());
        }
        let formats = client.formats(deadline)?;
        let pid = self.pid(owner);
        let (own_window, own_source) = self.own_clipboard.lock().clone();
        let is_own = owner == own_window && pid == std::process::id();
        let mut copiers = self.copiers.lock();
        let from = if is_own {
            own_source
        } else {
            let app = process::app_name(pid).unwrap_or_default();
            copiers.insert(app.clone(), process::package(pid));
            Some(app)
        };
        let package = from.as_ref().and_then(|app| copiers.get(app)?.clone());
        Ok(Clipboard { package, ..clipboard_formats::describe(Some(&formats), from) })
    }

    pub fn clip(&self, kind: ClipKind, deadline: Deadline) -> XResult<Clip> {
        let client = SelectionClient::new()?;
        let get = |format: &str| client.convert(format, deadline).map_err(Into::into);
        clipboard_formats::read(kind, &client.formats(deadline)?, get).map_err(Into::into)
    }

    pub fn set_clipboard(&self, clip: Option<&Clip>, from: Option<&str>) -> XResult<()> {
        let client = SelectionClient::new()?;
        let mut formats = Vec::new();
        for (name, bytes) in clip.map(formats_of).unwrap_or_default() {
            formats.push((client.atom(&name)?, bytes));
        }
        *self.own_clipboard.lock() = (client.window, from.map(String::from));
        let owner = if clip.is_some() { client.window } else { NONE };
        client.conn.set_selection_owner(owner, client.selection, CURRENT_TIME)?.check()?;
        if clip.is_some() {
            let serve = move || client.serve(&formats).or_log("serve the clipboard");
            std::thread::Builder::new().name("clipboard".into()).spawn(serve).map_err(Error::internal)?;
        }
        Ok(())
    }
}
