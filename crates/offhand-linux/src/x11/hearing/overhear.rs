//! Overhearing one app's keys and clicks through the RECORD extension, which holds nothing back and needs no grab.
//!
//! The server reports all input, in one order with the changes of windows and of the focus. What goes to another app is
//! dropped here.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};
use std::time::{Duration, Instant};

use offhand_core::{Error, Gesture, Heard, Hearing, LogError, Point, WindowId};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::record::{self, ConnectionExt as _, Range, Range8};
use x11rb::protocol::xproto::{self, ButtonPressEvent, KeyPressEvent, NotifyMode, Timestamp};

use super::button_of;
use super::keyboard::Keyboard;
use super::stack::History;
use crate::x11::connection::{XResult, connect};
use crate::x11::input::read_keymap;
use crate::x11::server::X11;

/// The categories of a reply.
const FROM_SERVER: u8 = 0;
const START_OF_DATA: u8 = 4;
const EVENT_BYTES: usize = 32;
const WHEEL_BUTTONS: std::ops::RangeInclusive<u8> = 4..=7;
/// Stands for a window that is not known, since the screen was changing.
const UNKNOWN_WINDOW: WindowId = WindowId(0);
const START_TIME: Duration = Duration::from_secs(5);

/// Turns the server's times into this process's, since an event may be read well after it has happened.
struct Clock {
    own: Instant,
    server: Timestamp,
}

impl Clock {
    fn at(server: Timestamp) -> Self {
        Self { own: Instant::now(), server }
    }

    fn time_of(&mut self, server: Timestamp) -> Instant {
        let time = self.own + Duration::from_millis(server.wrapping_sub(self.server).into());
        // No event has come as quickly as this one.
        if time > Instant::now() {
            *self = Self::at(server);
            return self.own;
        }
        time
    }
}

/// Who has grabbed the keyboard. A screen locker or a prompt for a password does, and leaves the focus where it is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grab {
    Nobody,
    /// The app, for a menu or a list.
    App,
    Other,
}

struct Listener {
    x11: Arc<X11>,
    pid: u32,
    heard: Sender<Heard>,
    clock: Clock,
    keyboard: Keyboard,
    history: History,
    grab: Grab,
    /// The app's window in which a button has gone down.
    pressed_in: Option<WindowId>,
}

impl Listener {
    /// `time` is when the server has recorded it.
    fn handle(&mut self, event: Event, time: Instant) -> XResult<()> {
        let root = self.x11.root;
        let lists = [self.x11.atoms._NET_CLIENT_LIST_STACKING, self.x11.atoms._NET_ACTIVE_WINDOW];
        match event {
            Event::KeyPress(key) => self.press_key(&key),
            Event::KeyRelease(key) => self.keyboard.release(key.detail),
            Event::ButtonPress(button) => self.press_button(&button),
            Event::ButtonRelease(button) => self.release_button(&button),
            Event::FocusIn(focus) | Event::FocusOut(focus) => self.follow_focus(focus.mode, time)?,
            Event::MapNotify(change) if change.event == root => self.follow_windows(time)?,
            Event::UnmapNotify(change) if change.event == root => self.follow_windows(time)?,
            Event::ConfigureNotify(change) if change.event == root => self.follow_windows(time)?,
            Event::PropertyNotify(change) if lists.contains(&change.atom) => self.follow_windows(time)?,
            Event::MappingNotify(_) => self.keyboard.keymap = read_keymap(&self.x11.conn)?,
            _ => {}
        }
        Ok(())
    }

    fn follow_focus(&mut self, mode: NotifyMode, time: Instant) -> XResult<()> {
        match mode {
            NotifyMode::GRAB => self.grab = Grab::Other,
            NotifyMode::WHILE_GRABBED => {}
            _ => self.grab = Grab::Nobody,
        }
        self.follow_windows(time)
    }

    fn follow_windows(&mut self, time: Instant) -> XResult<()> {
        self.history.note_change(&self.x11, time)?;
        if self.grab == Grab::Other && self.history.latest().has_popup(self.pid) {
            self.grab = Grab::App;
        }
        Ok(())
    }

    fn press_key(&mut self, key: &KeyPressEvent) {
        let time = self.clock.time_of(key.time);
        let Some(gesture) = self.keyboard.press(key.detail, key.state) else { return };
        let focused = self.history.around(time).map(|stack| stack.focused(self.pid));
        match focused {
            _ if self.grab == Grab::Other => {}
            [Some(before), Some(after)] if before == after => self.report(time, before, gesture),
            [None, None] => {}
            // It may have gone to another app, so only that it was pressed is told.
            _ => self.report(time, UNKNOWN_WINDOW, Gesture::OtherKey),
        }
    }

    /// The app's window at a point.
    fn window_at(&mut self, point: Point, time: Instant) -> Option<WindowId> {
        let [before, after] = self.history.around(time).map(|stack| {
            let window = stack.window_at(point)?;
            (window.pid == self.pid).then_some(window.id)
        });
        if before == after { before } else { Some(UNKNOWN_WINDOW) }
    }

    fn press_button(&mut self, event: &ButtonPressEvent) {
        let time = self.clock.time_of(event.time);
        let at = point_of(event);
        let Some(window) = self.window_at(at, time) else { return };
        if let Some(button) = button_of(event.detail) {
            self.pressed_in = Some(window);
            self.report(time, window, Gesture::Down(at, button, self.keyboard.modifiers()));
        } else if WHEEL_BUTTONS.contains(&event.detail) {
            self.report(time, window, Gesture::Wheel(at));
        } else {
            self.report(time, window, Gesture::OtherKey);
        }
    }

    fn release_button(&mut self, event: &ButtonPressEvent) {
        let Some(pressed_in) = self.pressed_in.take_if(|_| button_of(event.detail).is_some()) else { return };
        let time = self.clock.time_of(event.time);
        let at = point_of(event);
        let window = self.window_at(at, time).unwrap_or(pressed_in);
        self.report(time, window, Gesture::Up(at));
    }

    fn report(&self, time: Instant, window: WindowId, gesture: Gesture) {
        self.heard.send(Heard { time, window: Some(window), gesture }).or_log("pass on the person's input");
    }
}

fn point_of(event: &ButtonPressEvent) -> Point {
    Point { x: event.root_x.into(), y: event.root_y.into() }
}

fn ranges() -> Vec<Range> {
    let input = Range8 { first: xproto::KEY_PRESS_EVENT, last: xproto::BUTTON_RELEASE_EVENT };
    let changes = [
        xproto::FOCUS_IN_EVENT,
        xproto::FOCUS_OUT_EVENT,
        xproto::UNMAP_NOTIFY_EVENT,
        xproto::MAP_NOTIFY_EVENT,
        xproto::CONFIGURE_NOTIFY_EVENT,
        xproto::PROPERTY_NOTIFY_EVENT,
        xproto::MAPPING_NOTIFY_EVENT,
    ];
    let delivered = |kind| Range { delivered_events: Range8 { first: kind, last: kind }, ..Range::default() };
    changes.map(delivered).into_iter().chain([Range { device_events: input, ..Range::default() }]).collect()
}

/// Runs until the context is disabled. A connection that records can do nothing else.
fn listen(listener: &mut Listener, context: record::Context, started: &Sender<()>) -> XResult<()> {
    let (conn, _) = connect()?;
    for reply in conn.record_enable_context(context)? {
        let reply = reply?;
        if reply.category == START_OF_DATA {
            listener.clock = Clock::at(reply.server_time);
            listener.follow_windows(Instant::now())?;
            started.send(()).or_log("report that the recording has started");
        } else if reply.category == FROM_SERVER {
            let time = listener.clock.time_of(reply.server_time);
            for bytes in reply.data.chunks_exact(EVENT_BYTES) {
                if let Some(event) = conn.parse_event(bytes).or_log("parse a recorded event") {
                    listener.handle(event, time)?;
                }
            }
        }
    }
    Ok(())
}

pub(crate) fn overhear(x11: &Arc<X11>, pid: u32) -> XResult<Hearing> {
    if !x11.has_extension(record::X11_EXTENSION_NAME) {
        let hint = "start the X server with `+extension RECORD`";
        return Err(Error::unsupported("this display does not report the person's input", hint).into());
    }
    // The context ends with this connection.
    let (control, _) = connect()?;
    let context = control.generate_id()?;
    control.record_create_context(context, 0, &[record::CS::ALL_CLIENTS.into()], &ranges())?.check()?;

    let (heard, receiver) = channel();
    let mut listener = Listener {
        x11: x11.clone(),
        pid,
        heard,
        clock: Clock::at(0),
        keyboard: Keyboard::new(read_keymap(&x11.conn)?),
        history: History::new(x11)?,
        grab: Grab::Nobody,
        pressed_in: None,
    };
    let (started, has_started) = channel();
    let work = move || listen(&mut listener, context, &started).or_log("overhear the person");
    let thread = std::thread::Builder::new().name("overhear".into()).spawn(work).map_err(Error::internal)?;
    has_started.recv_timeout(START_TIME).map_err(Error::internal)?;
    Ok(Hearing::new(receiver, move || {
        let disabled = control.record_disable_context(context).map_err(Into::into).and_then(|cookie| cookie.check());
        // What the server has reported by now is still passed on.
        if disabled.or_log("stop overhearing").is_some() && thread.join().is_err() {
            tracing::warn!("the thread that overhears has crashed");
        }
    }))
}
