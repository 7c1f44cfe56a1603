//! Keys and clicks on the three routes that are input: addressed, a second seat, and the person's own devices.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use offhand_core::{Button, Chord, Code, Deadline, Error, Held, Modifiers, Person, Point, Result, Route, WindowId};
use x11rb::connection::Connection;
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    self, ButtonPressEvent, ConnectionExt, EventMask, FocusInEvent, KeyButMask, Mapping, MappingNotifyEvent, ModMask,
    NotifyDetail, NotifyMode,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::listener::{self, Borrowing};
use super::seat::{self, Seat};
use super::{Failure, X11, Xid, open, requests, xid};
use crate::display;
use crate::keymap::{Batch, Keymap, Stroke};

/// How long the window manager gets to follow.
const MANAGER_TIME: Duration = Duration::from_millis(500);
/// How long an app gets for one batch of keys, however long the whole text takes.
const BATCH_TIME: Duration = Duration::from_secs(2);

pub(crate) struct Devices {
    /// Drives the person's devices.
    link: Arc<RustConnection>,
    kept: RefCell<Option<Grip>>,
    person: Option<Arc<dyn Person>>,
    borrowing: Arc<Borrowing>,
}

pub(super) fn keymap(link: &RustConnection) -> Result<Keymap, Failure> {
    let (first, last) = (link.setup().min_keycode, link.setup().max_keycode);
    let reply = link.get_keyboard_mapping(first, last - first + 1)?.reply()?;
    Ok(Keymap { first, width: reply.keysyms_per_keycode.into(), symbols: reply.keysyms })
}

/// Waits until the server has done all that was asked, and drops the events that every client is sent.
pub(super) fn finish(link: &RustConnection) -> Result<(), Failure> {
    link.sync()?;
    while link.poll_for_event()?.is_some() {}
    Ok(())
}

impl Devices {
    pub fn connect() -> Result<Self> {
        let (link, _) = open()?;
        seat::remove_all(&link);
        Ok(Self { link: link.into(), kept: RefCell::default(), person: None, borrowing: Arc::default() })
    }

    pub fn attend(&mut self, person: Arc<dyn Person>) {
        let (listener, borrowing) = (person.clone(), self.borrowing.clone());
        // Without XInput 2 there is no chord, which `doctor` reports; the command still pauses.
        let _ = std::thread::Builder::new()
            .name("keys".into())
            .spawn(move || listener::listen(&listener, &borrowing).is_ok());
        self.person = Some(person);
    }

    /// Readies a route to a window, or says why it cannot be used. `hold` is the person's window, if it would drop
    /// their keys while there is a second seat.
    pub fn reach<'a>(
        &'a self,
        x11: &'a X11,
        window: Xid,
        route: Route,
        hold: Option<Xid>,
    ) -> Result<Hand<'a>, &'static str> {
        if route != Route::Addressed && !x11.has_extension("XTEST") {
            return Err("the X server lacks XTEST");
        }
        let mask = self.link.setup().resource_id_mask;
        let kept = self.kept.borrow_mut().take_if(|kept| kept.route == route && kept.window & !mask == window & !mask);
        let grip = match kept {
            Some(kept) => Grip { window, ..kept },
            None if self.kept.borrow().is_some() => return Err("a key or button is held elsewhere; release it first"),
            None => {
                let seat = (route == Route::Seat).then(|| Seat::add(&self.link, hold)).transpose();
                Grip { seat: seat.map_err(|_| "the X server allows no second keyboard")?, ..Grip::new(window, route) }
            }
        };
        self.borrowing.held.store(route == Route::Foreground, Ordering::Relaxed);
        Ok(self.hand(x11, grip))
    }

    fn hand<'a>(&'a self, x11: &'a X11, grip: Grip) -> Hand<'a> {
        Hand { devices: self, x11, own: &self.link, grip, sent: false }
    }

    /// Releases what is held. After a crash nothing is known of it but this, and a seat has gone with all its keys.
    pub fn let_go(&self, x11: &X11, window: Xid, held: &[Held], route: Route) {
        let told = || {
            (route != Route::Seat && self.person.is_none()).then(|| Grip {
                held: held.to_vec(),
                entered: true,
                ..Grip::new(window, route)
            })
        };
        if let Some(grip) = self.kept.take().or_else(told) {
            // The window may have closed.
            let _ = self.hand(x11, grip).leave(true);
        }
    }
}

/// The state of a route, which outlasts a call while something is held.
pub(super) struct Grip {
    pub window: Xid,
    pub route: Route,
    pub seat: Option<Seat>,
    pub held: Vec<Held>,
    /// Where the pointer is, on the desktop and in the window.
    pub place: (Point, Point),
    /// Where a button was last pressed.
    pub pressed: (Point, Point),
    /// Where the person's pointer was before it was borrowed.
    pub home: Option<Point>,
    /// Set where each widget is a window of its own, with the one that the pointer is over.
    pub widget: Cell<Option<Xid>>,
    entered: bool,
}

impl Grip {
    fn new(window: Xid, route: Route) -> Self {
        Self {
            window,
            route,
            seat: None,
            held: Vec::new(),
            place: Default::default(),
            pressed: Default::default(),
            home: None,
            widget: Cell::new(None),
            entered: false,
        }
    }
}

/// One route to one window.
pub(crate) struct Hand<'a> {
    devices: &'a Devices,
    pub(super) x11: &'a X11,
    pub(super) own: &'a RustConnection,
    pub(super) grip: Grip,
    /// Whether a key or click has left.
    pub sent: bool,
}

impl Drop for Hand<'_> {
    fn drop(&mut self) {
        let borrowed = self.devices.kept.borrow().as_ref().is_some_and(|kept| kept.route == Route::Foreground);
        self.devices.borrowing.held.store(borrowed, Ordering::Relaxed);
    }
}

impl Hand<'_> {
    /// Fails once the person has paused.
    pub(super) fn heed(&self) -> Result<()> {
        display::heed(self.devices.person.as_ref())
    }

    pub(super) fn link(&self) -> &RustConnection {
        self.grip.seat.as_ref().map_or(self.own, |seat| &seat.link)
    }

    fn focus_event(&self, kind: u8, window: Xid, mask: EventMask) -> Result<(), Failure> {
        // With no mask the event goes to the window's own app. A frame is only passed through.
        let detail =
            if mask == EventMask::NO_EVENT { NotifyDetail::NONLINEAR } else { NotifyDetail::NONLINEAR_VIRTUAL };
        let mode = NotifyMode::NORMAL;
        let event = FocusInEvent { response_type: kind, detail, sequence: 0, event: window, mode };
        self.link().send_event(false, window, mask, event)?;
        Ok(())
    }

    /// Moves the second keyboard. A window manager that knows of only one believes that the person's has moved, so
    /// it is told at once, by an event on its own frame, where that one still is.
    fn aim_seat(&self, seat: &Seat, window: Xid) -> Result<(), Failure> {
        let frame = self.x11.focused().and_then(|persons| self.x11.frame(persons));
        seat.aim(window)?;
        if let Some(frame) = frame {
            self.focus_event(xproto::FOCUS_IN_EVENT, frame, EventMask::FOCUS_CHANGE)?;
        }
        finish(&seat.link)
    }

    /// Makes the window believe that it has the keyboard. False if it cannot be given it.
    pub fn enter(&mut self, deadline: Deadline) -> Result<bool> {
        let focused = || self.x11.focused() == Some(self.grip.window);
        match &self.grip.seat {
            Some(_) if !self.x11.is_viewable(self.grip.window) => return Ok(false),
            Some(seat) => self.aim_seat(seat, self.grip.window)?,
            None if focused() => return Ok(true),
            None if self.grip.route == Route::Addressed => {
                self.focus_event(xproto::FOCUS_IN_EVENT, self.grip.window, EventMask::NO_EVENT)?;
                finish(self.own)?;
            }
            None => {
                self.x11.activate(self.grip.window)?;
                if !self.x11.until(deadline.at_most(4 * MANAGER_TIME), focused) {
                    return Ok(false);
                }
            }
        }
        self.grip.entered = true;
        self.x11.sync(self.grip.window, deadline).map(|()| true)
    }

    pub fn is_holding(&self) -> bool {
        !self.grip.held.is_empty()
    }

    /// Ends the input. What is held stays so for the next, unless it is to be released.
    pub fn leave(&mut self, release: bool) -> Result<()> {
        if self.is_holding() && !release {
            let blank = Grip::new(self.grip.window, self.grip.route);
            self.devices.kept.replace(Some(std::mem::replace(&mut self.grip, blank)));
            return Ok(());
        }
        // A drag that is cut short ends where it began, so that nothing is dropped on the way.
        if self.grip.pressed != self.grip.place && self.holds_button() {
            self.grip.place = self.grip.pressed;
            let _ = self.here(xproto::MOTION_NOTIFY_EVENT, 0).and(finish(self.link()));
            std::thread::sleep(MANAGER_TIME / 2);
        }
        for held in self.grip.held.clone().into_iter().rev() {
            // Each is tried, whatever has become of the window.
            let _ = self.switch(held, false);
        }
        self.withdraw()?;
        let entered = std::mem::take(&mut self.grip.entered);
        if let Some(seat) = self.grip.seat.take() {
            if entered {
                self.aim_seat(&seat, NONE)?;
            }
            // An app may die of asking about a device that has gone, as GTK 3 does when idle after a menu has grabbed one.
            let _ = self.x11.sync(self.grip.window, Deadline::after(MANAGER_TIME));
            self.x11.await_rest(self.grip.window);
            drop(seat);
            // An app that asks for the focus may have been given the second keyboard's, which the manager believes too.
            if let Some(persons) = self
                .x11
                .focused()
                .filter(|persons| self.x11.active() != Some(*persons))
                .and_then(|persons| self.x11.frame(persons))
            {
                self.focus_event(xproto::FOCUS_IN_EVENT, persons, EventMask::FOCUS_CHANGE).and(finish(self.own))?;
            }
            self.x11.until(Deadline::after(MANAGER_TIME), || self.x11.active() == self.x11.focused());
        } else if entered && self.grip.route == Route::Addressed && self.x11.focused() != Some(self.grip.window) {
            self.focus_event(xproto::FOCUS_OUT_EVENT, self.grip.window, EventMask::NO_EVENT)?;
            // If the person is in another window of this app, the app has to be told so again.
            let mask = self.own.setup().resource_id_mask;
            if let Some(persons) = self.x11.focused().filter(|other| other & !mask == self.grip.window & !mask) {
                self.focus_event(xproto::FOCUS_IN_EVENT, persons, EventMask::NO_EVENT)?;
            }
            finish(self.own)?;
        }
        Ok(())
    }

    /// Sends one press, release or motion. Key, button and motion events have one layout.
    pub(super) fn event(
        &self,
        kind: u8,
        detail: u8,
        state: KeyButMask,
        at: (Point, Point),
        time: u32,
    ) -> Result<(), Failure> {
        let (root, (on_root, in_window)) = (self.x11.root, at);
        if self.grip.route == Route::Foreground && kind == xproto::KEY_PRESS_EVENT {
            self.devices.borrowing.presses.lock().push(detail);
        }
        if self.grip.route != Route::Addressed {
            self.link().xtest_fake_input(kind, detail, CURRENT_TIME, root, on_root.x as i16, on_root.y as i16, 0)?;
            return Ok(());
        }
        let points = !matches!(kind, xproto::KEY_PRESS_EVENT | xproto::KEY_RELEASE_EVENT);
        let (window, in_window) = match self.grip.widget.get().filter(|widget| points && *widget != NONE) {
            Some(widget) => (widget, self.point_in(widget)),
            None => (self.grip.window, in_window),
        };
        let event = ButtonPressEvent {
            response_type: kind,
            detail,
            sequence: 0,
            time,
            root,
            event: window,
            child: NONE,
            root_x: on_root.x as i16,
            root_y: on_root.y as i16,
            event_x: in_window.x as i16,
            event_y: in_window.y as i16,
            state: self.grip.held.iter().fold(state, |state, held| state | super::pointer::mask(*held)),
            same_screen: true,
        };
        self.own.send_event(false, window, EventMask::NO_EVENT, event)?;
        Ok(())
    }

    fn stroke(&self, stroke: Stroke, keymap: &Keymap) -> Result<(), Failure> {
        let masks = [KeyButMask::CONTROL, KeyButMask::MOD1, KeyButMask::SHIFT, KeyButMask::MOD4];
        // A modifier that is held already must not be released with the key.
        let stroke = Stroke {
            modifiers: self.grip.held.iter().fold(stroke.modifiers, |own, held| own - held.modifier()),
            ..stroke
        };
        let held = Modifiers::all().iter().zip(masks).filter(|(modifier, _)| stroke.modifiers.contains(*modifier));
        let codes = keymap.modifier_codes(stroke.modifiers).ok_or_else(|| {
            Error::unsupported("the keyboard layout lacks one of these modifiers", "use the app's menu instead")
        })?;
        let keys: Vec<_> =
            codes.into_iter().zip(held.map(|(_, mask)| mask)).chain([(stroke.code, KeyButMask::default())]).collect();
        // An event's state is that of the modifiers just before it.
        let state = |down: usize| keys[..down].iter().fold(KeyButMask::default(), |state, (_, mask)| state | *mask);
        let presses = (0..keys.len()).map(|key| (xproto::KEY_PRESS_EVENT, key, state(key)));
        let releases = (0..keys.len()).rev().map(|key| (xproto::KEY_RELEASE_EVENT, key, state(key + 1)));
        presses
            .chain(releases)
            .try_for_each(|(kind, key, state)| self.event(kind, keys[key].0, state, Default::default(), CURRENT_TIME))
    }

    /// Puts symbols on spare keycodes, or with `lend` false takes them off again.
    fn remap(&self, batch: &Batch, lend: bool) -> Result<(), Failure> {
        for link in std::iter::once(self.own).chain(self.grip.seat.as_ref().map(|seat| &seat.link)) {
            for (code, symbol) in &batch.borrowed {
                // On both levels, or X would make a lower and an upper case of it.
                link.change_keyboard_mapping(1, *code, 2, &[if lend { *symbol } else { 0 }; 2])?;
            }
            finish(link)?;
        }
        if let (Some((first_keycode, _)), Some((last, _))) = (batch.borrowed.first(), batch.borrowed.last()) {
            // The server does not tell Chromium of the change, which would decode by the keymap before it.
            let (response_type, request, count) =
                (xproto::MAPPING_NOTIFY_EVENT, Mapping::KEYBOARD, last - first_keycode + 1);
            let event =
                MappingNotifyEvent { response_type, sequence: 0, request, first_keycode: *first_keycode, count };
            self.own.send_event(false, self.grip.window, EventMask::NO_EVENT, event)?;
            finish(self.own)?;
        }
        Ok(())
    }

    /// Runs `work` with the person's Caps Lock off and their first layout active, where their keyboard is used.
    fn unlocked(&mut self, work: impl FnOnce(&mut Self) -> Result<(), Failure>) -> Result<(), Failure> {
        if self.grip.route != Route::Foreground {
            return work(self);
        }
        let (own, keyboard) = (self.own, u16::from(xkb::ID::USE_CORE_KBD));
        own.xkb_use_extension(1, 0)?.reply()?;
        let before = own.xkb_get_state(keyboard)?.reply()?;
        let lock = |modifiers: ModMask, group| {
            own.xkb_latch_lock_state(keyboard, ModMask::LOCK, modifiers, true, group, 0_u16.into(), false, 0)?;
            finish(own)
        };
        lock(0_u16.into(), xkb::Group::M1)?;
        work(self).and(lock(before.locked_mods & ModMask::LOCK, before.locked_group))
    }

    pub fn keys(&mut self, chords: &[Chord], deadline: Deadline) -> Result<()> {
        requests(|| {
            // Apps decode every keyboard with the person's layout, but the server derives modifiers from each one's own.
            let (layout, device) = (keymap(self.own)?, keymap(self.link())?);
            let batches = layout.plan(chords).ok_or_else(|| {
                Error::unsupported("the layout lacks a character and has no spare key", "run `setxkbmap` to reset it")
            })?;
            self.unlocked(|hand| {
                for (number, batch) in batches.iter().enumerate() {
                    let lost = hand.grip.route == Route::Foreground && hand.x11.focused() != Some(hand.grip.window);
                    if lost || number > 0 && hand.x11.frame(hand.grip.window).is_none() {
                        let message = "the window lost the keyboard before all keys were sent";
                        return Err(Error::new(Code::NotActionable, message, "take a new snapshot").into());
                    }
                    hand.heed()?;
                    hand.remap(batch, true)?;
                    hand.sent = true;
                    let sent = batch.strokes.iter().try_for_each(|stroke| hand.stroke(*stroke, &device));
                    // The app reads the keymap as it decodes, so that has to stand until the app has caught up.
                    let deadline = if number == 0 { deadline } else { deadline.at_least(BATCH_TIME) };
                    let read =
                        sent.and(finish(hand.link())).and_then(|()| Ok(hand.x11.sync(hand.grip.window, deadline)?));
                    read.and(hand.remap(batch, false))?;
                }
                Ok(())
            })
        })
    }
}

impl display::Hand for Hand<'_> {
    fn enter(&mut self, deadline: Deadline) -> Result<Option<&'static str>> {
        Ok((!self.enter(deadline)?).then_some(match self.grip.route {
            Route::Seat => "a second keyboard cannot reach a window that is minimized or on another workspace",
            _ => "the window manager did not give the window the focus",
        }))
    }

    fn stay(&mut self) {
        self.grip.entered = false;
    }

    fn is_over(&self, window: WindowId, point: Point) -> bool {
        self.x11.is_under(xid(window), point)
    }

    fn keys(&mut self, chords: &[Chord], deadline: Deadline) -> Result<()> {
        self.keys(chords, deadline)
    }

    fn click(&mut self, at: Point, button: Button, count: u8) -> Result<()> {
        self.click(at, button, count)
    }

    fn move_to(&mut self, to: Point) -> Result<()> {
        self.move_to(to)
    }

    fn press(&mut self, held: Held, down: bool) -> Result<()> {
        self.press(held, down)
    }

    fn wheel(&mut self, right: i32, down: i32) -> Result<()> {
        self.wheel(right, down)
    }

    fn settle(&self, deadline: Deadline) -> Result<()> {
        self.x11.sync(self.grip.window, deadline)
    }

    fn is_holding(&self) -> bool {
        self.is_holding()
    }

    fn sent(&mut self) -> &mut bool {
        &mut self.sent
    }

    fn leave(&mut self, release: bool) -> Result<()> {
        self.leave(release)
    }
}
