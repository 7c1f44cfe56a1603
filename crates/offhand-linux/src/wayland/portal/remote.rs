//! The keyboard and pointer of a RemoteDesktop session, under the person's own layout.

use std::sync::Arc;
use std::time::Duration;

use ashpd::desktop::remote_desktop::{Axis, KeyState};
use offhand_core::{Chord, Deadline, Held, Key, LogError, Point, Rect, Result};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use xkeysym::key;
use zbus::zvariant::OwnedObjectPath;

use super::desktop::{Desktop, gnome_caps_lock, idle_gnome_session, kde_layout};
use super::ei::Ei;
use super::errors::{failure, unshared};
use super::grant::Grant;
use super::keyboard::{ActiveLayout, KeyboardState, Press, presses};
use super::layout::Layout;
use crate::keymap::no_such_key;
use crate::wayland::devices::{Devices, Indicators, XKB_OFFSET, button_code};
use crate::wayland::errors::{TIMEOUT, timed_out};
use crate::wayland::protocol::Client;
use crate::wayland::surface::take_first;

/// The portal answers before it has passed a call on, and nothing tells when the compositor has it. So this is a
/// pause.
const RELAY_TIME: Duration = Duration::from_millis(30);

pub(in crate::wayland) struct Remote {
    runtime: Handle,
    desktop: Desktop,
    client: Arc<Client>,
    grant: Arc<Grant>,
    ei: Option<Arc<Ei>>,
    layout: Mutex<(Option<Arc<str>>, Arc<Layout>)>,
    state: KeyboardState,
    /// Where GNOME is asked for Caps Lock.
    gnome_session: Option<OwnedObjectPath>,
    /// What is held, with the key that it went down on. The layout may change meanwhile.
    down: Vec<(Held, Press)>,
    /// Whether the portal may still have something to pass on.
    relaying: bool,
}

impl Remote {
    pub(super) fn new(runtime: Handle, desktop: Desktop, client: Arc<Client>, grant: Arc<Grant>) -> Result<Self> {
        let ei = grant.socket.lock().take().map(Ei::connect).transpose().inspect_err(|_| grant.end())?;
        let mut remote = Self {
            runtime,
            desktop,
            client,
            grant,
            ei,
            layout: Mutex::default(),
            state: KeyboardState::default(),
            gnome_session: None,
            down: Vec::new(),
            relaying: false,
        };
        if remote.ei.is_none() {
            // GNOME makes its devices on their first event, and apps that have seen none yet miss that one.
            remote.press(Press::Symbol(key::Shift_L), true)?;
            remote.press(Press::Symbol(key::Shift_L), false)?;
            remote.call(async |Grant { portal, session, .. }| {
                portal.notify_pointer_motion(session, 0.0, 0.0, Default::default()).await
            })?;
            remote.client.wait(Deadline::after(TIMEOUT), |state| state.keymap.clone())?;
            remote.flush()?;
        }
        Ok(remote)
    }

    fn call(&mut self, call: impl AsyncFnOnce(&Grant) -> ashpd::Result<()>) -> Result<()> {
        self.relaying = true;
        let answer = self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, call(&self.grant)).await });
        answer.map_err(|_| timed_out())?.map_err(|cause| {
            self.grant.end();
            failure(cause)
        })
    }

    fn press(&mut self, press: Press, down: bool) -> Result<()> {
        let state = if down { KeyState::Pressed } else { KeyState::Released };
        match (press, &self.ei) {
            (Press::Code(code), Some(ei)) => ei.key((code - XKB_OFFSET).into(), down),
            (Press::Text(c), Some(ei)) if down => ei.text(c),
            (Press::Text(_), Some(_)) => Ok(()),
            (Press::Code(code), None) => self.call(async |Grant { portal, session, .. }| {
                portal.notify_keyboard_keycode(session, (code - XKB_OFFSET).into(), state, Default::default()).await
            }),
            (Press::Symbol(symbol), None) => self.call(async |Grant { portal, session, .. }| {
                portal.notify_keyboard_keysym(session, symbol as i32, state, Default::default()).await
            }),
            _ => Err(no_such_key()),
        }
    }

    /// The person may change it at any time.
    fn layout(&self) -> Arc<Layout> {
        let text = self.ei.as_ref().and_then(|ei| ei.keymap()).or_else(|| self.client.state().keymap.clone());
        let mut known = self.layout.lock();
        if known.0.as_ref().map(Arc::as_ptr) != text.as_ref().map(Arc::as_ptr) {
            *known = (text.clone(), Layout::parse(text.as_deref().unwrap_or_default()).into());
        }
        known.1.clone()
    }

    fn presses(&self, chord: Chord) -> Option<Vec<Press>> {
        let presses = presses(&self.layout(), self.state, chord);
        let Some(ei) = &self.ei else { return presses };
        let has_only_codes = |all: &Vec<Press>| all.iter().all(|press| matches!(press, Press::Code(_)));
        presses.filter(has_only_codes).or_else(|| match chord.key {
            Key::Char(c) if chord.modifiers.is_empty() && ei.takes_text() => Some(vec![Press::Text(c)]),
            _ => None,
        })
    }

    fn told_state(&self) -> Option<KeyboardState> {
        self.ei.as_ref()?.keyboard_state()
    }

    fn ask<T>(&self, what: &'static str, question: impl Future<Output = zbus::Result<T>>) -> Option<T> {
        self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, question).await }).or_log(what)?.or_log(what)
    }

    /// Before version 49, libei tells nothing of it there.
    fn gnome_state(&mut self, indicators: &dyn Fn() -> Indicators) -> KeyboardState {
        let bus = self.grant.portal.connection();
        if self.gnome_session.is_none() {
            self.gnome_session = self.ask("get a session of Mutter's", idle_gnome_session(bus));
        }
        let session = self.gnome_session.as_ref();
        let caps_lock = session.and_then(|session| self.ask("ask for Caps Lock", gnome_caps_lock(bus, session)));
        let persons_layouts = self.layout().groups() - 1;
        let shown = if persons_layouts > 1 { indicators().layout } else { None };
        // The two lists differ if input methods share a layout, or if there are more than fit a keymap.
        let shown = shown.filter(|shown| shown.count == persons_layouts);
        let active = shown.map_or(ActiveLayout::AnyButLast, |shown| ActiveLayout::Number(shown.active));
        KeyboardState { active, caps_lock: caps_lock.unwrap_or_default() }
    }

    /// Through libei, Plasma 6.3 tells nothing of it.
    fn kde_state(&self, indicators: &dyn Fn() -> Indicators) -> KeyboardState {
        let state = self
            .told_state()
            .unwrap_or_else(|| KeyboardState { active: ActiveLayout::Any, caps_lock: indicators().caps_lock });
        if self.layout().groups() == 1 {
            return state;
        }
        let number = self.ask("ask KWin for the active layout", kde_layout(self.grant.portal.connection()));
        KeyboardState { active: number.map_or(state.active, ActiveLayout::Number), ..state }
    }
}

impl Devices for Remote {
    fn read_keyboard(&mut self, indicators: &dyn Fn() -> Indicators) -> Result<()> {
        // All that libei has to tell comes before its answer.
        self.flush()?;
        self.state = match (self.desktop, self.told_state()) {
            (Desktop::Kde, _) => self.kde_state(indicators),
            (_, Some(told)) => told,
            (Desktop::Gnome, None) => self.gnome_state(indicators),
            (Desktop::Other, None) => KeyboardState::default(),
        };
        Ok(())
    }

    fn has(&self, chord: Chord) -> bool {
        self.presses(chord).is_some()
    }

    fn chords(&mut self, chords: &[Chord]) -> Result<()> {
        for chord in chords {
            let mut presses = self.presses(*chord).ok_or_else(no_such_key)?;
            // A modifier that is held already must not be released with the key.
            presses.retain(|press| self.down.iter().all(|(_, held)| held != press));
            let pressed = presses.iter().try_for_each(|press| self.press(*press, true));
            presses.iter().rev().map(|press| self.press(*press, false)).fold(pressed, Result::and)?;
        }
        Ok(())
    }

    fn hold(&mut self, held: Held, down: bool) -> Result<()> {
        let pressed = take_first(&mut self.down, |(own, _)| *own == held);
        let press = match (held, &self.ei) {
            _ if pressed.is_some() => pressed.map(|(_, press)| press),
            (Held::Pointer, _) => return Ok(()),
            (Held::Button(button), Some(ei)) => return ei.button(button_code(button), down),
            (Held::Button(button), None) => {
                let code = button_code(button) as i32;
                let state = if down { KeyState::Pressed } else { KeyState::Released };
                return self.call(async |Grant { portal, session, .. }| {
                    portal.notify_pointer_button(session, code, state, Default::default()).await
                });
            }
            (Held::Key(key), _) => self.presses(key.into()).and_then(|mut all| all.pop()),
            _ => self
                .presses(Chord { modifiers: held.modifier(), key: Key::Escape })
                .and_then(|all| all.first().copied()),
        };
        let press = press.filter(|press| !matches!(press, Press::Text(_))).ok_or_else(no_such_key)?;
        if down {
            self.down.push((held, press));
        }
        self.press(press, down)
    }

    fn move_to(&mut self, to: Point) -> Result<()> {
        let screens = self.client.screens();
        let (x, y) = screens.units(to);
        if let Some(ei) = &self.ei {
            return ei.move_to((x, y));
        }
        // KDE tells no place for a stream, which is sure only where there is one monitor.
        let only = if let [only] = &screens.outputs[..] { Some(only.logical) } else { None };
        let area = |area: &Option<Rect>| area.or(only).filter(|area| screens.pixels(*area).contains(to));
        let (node, area) =
            self.grant.streams.iter().find_map(|(node, own)| Some((*node, area(own)?))).ok_or_else(unshared)?;
        let x = x - f64::from(area.x);
        let y = y - f64::from(area.y);
        self.call(async |Grant { portal, session, .. }| {
            portal.notify_pointer_motion_absolute(session, node, x, y, Default::default()).await
        })
    }

    fn wheel(&mut self, right: i32, down: i32) -> Result<()> {
        if let Some(ei) = &self.ei {
            return ei.wheel(right, down);
        }
        for (axis, notches) in
            [(Axis::Vertical, down), (Axis::Horizontal, right)].into_iter().filter(|(_, notches)| *notches != 0)
        {
            self.call(async |Grant { portal, session, .. }| {
                portal.notify_pointer_axis_discrete(session, axis, notches, Default::default()).await
            })?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.relaying) {
            std::thread::sleep(RELAY_TIME);
        }
        self.ei.as_ref().map_or_else(|| self.client.sync(), |ei| ei.flush())
    }

    fn pointer(&mut self) -> Option<Point> {
        None
    }

    fn is_alive(&self) -> bool {
        if self.ei.as_ref().is_some_and(|ei| !ei.is_alive()) {
            self.grant.end();
        }
        !self.grant.has_ended()
    }
}
