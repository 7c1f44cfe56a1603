//! Input by the foreground route, which is Wayland's only one. It goes to whatever has the focus or lies under the
//! pointer, so both are checked before each burst.

use std::time::Duration;

use offhand_core::{Button, Chord, Code, Deadline, Error, Held, Key, LogError, Point, Result, Window, WindowId, quote};

use super::compositor::Wayland;
use super::devices::{Devices, Gesture, InputState};
use super::errors::{SHELL_IS_SILENT, TIMEOUT, USE_PRIVATE_DESKTOP, shell_in_front};
use super::surface::Keyboard;
use super::window_list::{Entry, WindowList, is_x11};
use crate::errors::input_interrupted;
use crate::input_session::{DROP_TIME, HELD_ELSEWHERE, InputSession, InputTarget, LOST_KEYBOARD, Obstacle};
use crate::keymap::by_number;
use crate::toolkits::Toolkit;
use crate::wait;
use crate::x11::xid;

/// How long the compositor gets to move the focus, and the app to hear of it.
const FOCUS_TIME: Duration = Duration::from_secs(2);
/// How long an app gets for one burst of keys, however long the whole text takes.
const BURST_TIME: Duration = Duration::from_secs(2);
/// No more keys than this go unchecked. It is also the number of spare keys, so a burst needs one keymap at most.
const BURST_SIZE: usize = 15;

impl Wayland {
    /// Lends the devices under the lock, or gives the reason why they cannot be had.
    pub fn with_session<T>(
        &self,
        target: &InputTarget,
        deadline: Deadline,
        work: impl FnOnce(&mut dyn InputSession) -> Result<T>,
    ) -> Result<Result<T, Obstacle>> {
        let InputTarget { window, toolkit, .. } = *target;
        // Before the lock, so that a hung app does not hold up input to others.
        self.atspi.ping(window.pid, deadline)?;
        self.portal.await_screenshot(deadline)?;
        let InputState { devices, gesture } = &mut *self.lock_input(deadline)?;
        if !gesture.held.is_empty() && gesture.pid != window.pid {
            return Ok(Err(HELD_ELSEWHERE));
        }
        let devices = self.devices(devices, true, deadline)?;
        work(&mut Session { wayland: self, devices, gesture, window, toolkit, shift: Point::default(), sent: false })
            .map(Ok)
    }

    /// After a crash the devices have gone, and their keys with them. Only a virtual pointer leaves its buttons down.
    pub fn release_held(&self, held: &[Held]) {
        let InputState { devices, gesture } = &mut *self.input.lock();
        if self.person.get().is_none() && self.virtual_input.is_some() {
            gesture.held = held.iter().copied().filter(|held| matches!(held, Held::Button(_))).collect();
        } else if devices.is_none() {
            return;
        }
        let devices = self.devices(devices, false, Deadline::after(TIMEOUT));
        devices.and_then(|devices| self.end_gesture(gesture, devices)).or_log("release what was held");
    }

    /// Lets go of all, and puts the pointer back.
    fn end_gesture(&self, gesture: &mut Gesture, devices: &mut dyn Devices) -> Result<()> {
        let gesture = std::mem::take(gesture);
        // A drag that is cut short ends where it began, so that nothing is dropped on the way.
        if let Some(start) = gesture.last_press
            && gesture.pointer != Some(start)
            && gesture.held.button().is_some()
        {
            devices.move_to(start).and_then(|()| devices.flush()).or_log("take a drag back to its start");
            std::thread::sleep(DROP_TIME);
        }
        // Each is tried, whatever becomes of the others.
        let mut released = Ok(());
        for held in gesture.held.as_slice().iter().rev() {
            released = released.and(devices.hold(*held, false));
        }
        devices.flush()?;
        released?;
        match gesture.persons_pointer.flatten() {
            Some(home) => self.return_pointer(home, devices),
            None => Ok(()),
        }
    }

    /// Where the focus follows the pointer, a third window would get it, and that would pass for the person's doing.
    /// Their own gets it without being raised.
    fn return_pointer(&self, home: Point, devices: &mut dyn Devices) -> Result<()> {
        let before = self.list();
        devices.move_to(home)?;
        devices.flush()?;
        let before = before?;
        let after = self.list()?;
        let persons = *self.borrowed_from.lock();
        match before.active().zip(after.active()) {
            Some((old, now)) if old.window.id != now.window.id => {
                self.focus(if Some(now.window.id) == persons { now } else { old }, devices)
            }
            _ => Ok(()),
        }
    }
}

struct Session<'a> {
    wayland: &'a Wayland,
    devices: &'a mut dyn Devices,
    gesture: &'a mut Gesture,
    window: &'a Window,
    toolkit: &'static Toolkit,
    /// How far the window has moved since its points were worked out, as one does that is brought up.
    shift: Point,
    sent: bool,
}

/// Whether the focus may be elsewhere after this key.
fn may_move_focus(chord: &Chord) -> bool {
    chord.is_command() || !matches!(chord.key, Key::Char(c) if c != '\n')
}

fn not_in_layout(what: &str) -> Error {
    Error::unsupported(
        format!("a keyboard layout that may be active has no key for {what}"),
        format!("use `type --paste`, have the person switch layouts, or {USE_PRIVATE_DESKTOP}"),
    )
}

impl Session<'_> {
    fn fresh_list(&self) -> Result<WindowList> {
        self.wayland.top_levels.invalidate(self.window.pid);
        self.wayland.list_with_panels()
    }

    fn await_list(&self, deadline: Deadline, holds: impl Fn(&WindowList) -> bool) -> bool {
        wait::until(&self.wayland.pulse, deadline, || {
            self.fresh_list().or_log("list the windows").is_some_and(|list| holds(&list))
        })
    }

    fn has_focus(&self, list: &WindowList) -> Result<bool> {
        let own = &list.keyboard_of(self.window.id)?.window;
        // Where only the apps tell of the focus, one whose menu is up may say that the menu has it.
        let is_own_menu = |entry: &Entry| entry.window.owner == Some(own.id) && entry.window.active;
        let is_active = own.active || list.active().is_none() && list.entries.iter().any(is_own_menu);
        Ok(is_active && list.keyboard == Keyboard::Windows && list.background_menu.is_none())
    }

    fn check_focus(&self) -> Result<()> {
        self.wayland.check_not_paused()?;
        match self.fresh_list().and_then(|list| self.has_focus(&list)) {
            Ok(true) => Ok(()),
            Err(error) if error.code != Code::WindowNotFound => Err(error),
            _ => Err(input_interrupted(LOST_KEYBOARD)),
        }
    }

    fn check_pointer(&self) -> Result<()> {
        self.wayland.check_not_paused()?;
        let list = self.fresh_list()?;
        let is_over_app = |point| {
            list.entries.iter().any(|own| own.window.pid == self.window.pid && list.is_under(own.window.id, point))
        };
        if !self.gesture.pointer.is_some_and(is_over_app) || self.wayland.unplaced_cover().is_some() {
            return Err(input_interrupted("something came between the pointer and the window"));
        }
        Ok(())
    }

    fn shifted(&self, point: Point) -> Point {
        Point { x: point.x.saturating_add(self.shift.x), y: point.y.saturating_add(self.shift.y) }
    }

    fn read_keyboard(&mut self) -> Result<()> {
        self.devices.read_keyboard(&|| self.wayland.indicators())
    }

    /// The keys for each chord, or the first chord that has none.
    fn spell(&mut self, chords: &[Chord], deadline: Deadline) -> Result<Result<Vec<Vec<Chord>>, Chord>> {
        self.read_keyboard()?;
        let has = |chord: &Chord| self.devices.has(*chord);
        // Outside a field the digits and the space would be keys of their own.
        let takes_numbers = !chords.iter().all(has)
            && self.toolkit.input.takes_characters_by_number
            && self.wayland.atspi.is_editing(self.window.pid, deadline)?;
        let spell = |chord: &Chord| match chord.key {
            _ if has(chord) => Ok(vec![*chord]),
            Key::Char(c) if takes_numbers && chord.modifiers.is_empty() && by_number(c).iter().all(has) => {
                Ok(by_number(c))
            }
            _ => Err(*chord),
        };
        Ok(chords.iter().map(spell).collect())
    }

    fn send_keys(&mut self, spelled: &[Vec<Chord>], deadline: Deadline) -> Result<()> {
        let runs = spelled.split_inclusive(|keys| keys.iter().any(may_move_focus));
        for burst in runs.flat_map(|run| run.chunks(BURST_SIZE)) {
            self.check_focus()?;
            self.sent = true;
            let pressed = self.devices.chords(&burst.concat());
            self.devices.flush()?;
            pressed?;
            self.sync(deadline.at_least(BURST_TIME))?;
        }
        Ok(())
    }

    /// Closes a menu, as the compositor does when its window loses the focus. False if it stays.
    fn dismiss(&mut self, list: &WindowList, menu: WindowId) -> Result<bool> {
        for window in std::iter::once(list.keyboard_of(menu)?).chain(list.active()) {
            match self.wayland.focus(window, self.devices) {
                // It may have closed with the menu.
                Err(error) if error.code == Code::WindowNotFound => {}
                focused => focused?,
            }
        }
        Ok(self.await_list(Deadline::after(FOCUS_TIME), |list| list.background_menu.is_none()))
    }

    /// Takes the focus that the window has not got.
    fn take_focus(&mut self, list: &WindowList, deadline: Deadline) -> Result<bool> {
        let own = list.keyboard_of(self.window.id)?;
        *self.wayland.borrowed_from.lock() = list.active().map(|persons| persons.window.id);
        self.wayland.focus(own, self.devices)?;
        Ok(self
            .await_list(deadline.at_most(FOCUS_TIME).at_least(FOCUS_TIME / 2), |list| self.has_focus(list) == Ok(true)))
    }

    /// Keys that come before the app has heard of its focus, or of a new keyboard, are lost.
    fn app_knows_of_focus(&self, list: &WindowList) -> bool {
        let top_level = list.keyboard_of(self.window.id).ok().and_then(|own| own.top_level.as_ref());
        list.has_menu(self.window.pid)
            || top_level.is_none_or(|own| own.active || !own.toolkit.windows.tells_activation)
    }
}

impl InputSession for Session<'_> {
    fn activate(&mut self, deadline: Deadline) -> Result<Option<Obstacle>> {
        let list = self.fresh_list()?;
        match list.keyboard {
            Keyboard::Unknown => return Ok(Some(SHELL_IS_SILENT)),
            Keyboard::Shell => return Err(shell_in_front()),
            Keyboard::Windows => {}
        }
        if let Some(menu) = list.background_menu
            && !self.dismiss(&list, menu)?
        {
            return Ok(Some("a menu that opened in the background holds the keyboard"));
        }
        if !self.has_focus(&list)? && !self.take_focus(&list, deadline)? {
            return Ok(Some("the compositor did not give the window the focus"));
        }
        let limit = deadline.at_most(2 * FOCUS_TIME).at_least(FOCUS_TIME / 2);
        if !self.await_list(limit, |list| self.app_knows_of_focus(list)) {
            return Ok(Some("the app has not got the keyboard, which a menu elsewhere may hold"));
        }
        self.sync(deadline.at_least(FOCUS_TIME))?;
        let old = self.window.bounds;
        let now = self.fresh_list()?.find(self.window.id)?.window.bounds;
        self.shift = Point { x: now.x.saturating_sub(old.x), y: now.y.saturating_sub(old.y) };
        self.gesture.pid = self.window.pid;
        if old.width != now.width || old.height != now.height {
            return Ok(Some("the window changed its size as it came up"));
        }
        Ok(None)
    }

    fn is_over(&self, window: WindowId, point: Point) -> bool {
        let point = if window == self.window.id { self.shifted(point) } else { point };
        self.wayland.unplaced_cover().is_none()
            && self.wayland.client.screens().areas().any(|area| area.contains(point))
            && self.fresh_list().or_log("list the windows").is_some_and(|list| list.is_under(window, point))
    }

    fn keys(&mut self, chords: &[Chord], deadline: Deadline) -> Result<()> {
        let spelled = self.spell(chords, deadline)?.map_err(|chord| not_in_layout(&quote(&chord.to_string())))?;
        self.send_keys(&spelled, deadline)
    }

    fn text(&mut self, chords: &[Chord], deadline: Deadline) -> Result<()> {
        // The text may be a secret.
        let spelled = self.spell(chords, deadline)?.map_err(|_| not_in_layout("a character of the text"))?;
        self.send_keys(&spelled, deadline)
    }

    fn move_to(&mut self, to: Point) -> Result<()> {
        self.wayland.check_not_paused()?;
        if self.gesture.persons_pointer.is_none() {
            self.gesture.persons_pointer = Some(self.devices.pointer());
        }
        let to = self.shifted(to);
        self.gesture.pointer = Some(to);
        self.devices.move_to(to)?;
        self.devices.flush()
    }

    fn press(&mut self, held: Held, down: bool) -> Result<()> {
        match held {
            Held::Pointer => {}
            Held::Button(_) if down => {
                self.check_pointer()?;
                self.gesture.last_press = self.gesture.pointer;
            }
            _ if down => {
                self.check_focus()?;
                self.read_keyboard()?;
            }
            _ => {}
        }
        self.devices.hold(held, down)?;
        self.sent = true;
        self.gesture.held.set(held, down);
        self.devices.flush()
    }

    fn press_again(&mut self, button: Button) -> Result<()> {
        self.wayland.check_not_paused()?;
        self.devices.hold(Held::Button(button), true)
    }

    fn wheel(&mut self, right: i32, down: i32) -> Result<()> {
        self.wayland.check_not_paused()?;
        self.sent = true;
        self.devices.wheel(right, down)?;
        self.devices.flush()
    }

    /// A compositor passes no ping on, so the app is asked over its bus. Twice, as it may answer the first ahead of the
    /// input that it has read with it.
    fn sync(&self, deadline: Deadline) -> Result<()> {
        if let Some(x11) = self.wayland.xwayland.get()
            && is_x11(self.window.id)
        {
            x11.sync(xid(self.window.id), deadline)?;
        }
        self.wayland.atspi.ping(self.window.pid, deadline)?;
        self.wayland.atspi.ping(self.window.pid, deadline)
    }

    fn is_holding(&self) -> bool {
        !self.gesture.held.is_empty()
    }

    fn has_sent(&self) -> bool {
        self.sent
    }

    fn set_sent(&mut self, sent: bool) {
        self.sent = sent;
    }

    fn finish(&mut self, release: bool) -> Result<()> {
        if self.is_holding() && !release { Ok(()) } else { self.wayland.end_gesture(self.gesture, self.devices) }
    }
}
