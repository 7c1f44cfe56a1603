//! Which routes reach which toolkit, and carrying out input steps on one.

use std::time::Duration;

use offhand_core::{
    Action, Button, Chord, Code, Deadline, Delivery, Error, Held, Input, Key, Modifiers, NodeId, Result, Route, Window,
    WindowId, WindowKind, WindowOp,
};

use crate::display::{Display, Hand, on_either, until};
use crate::toolkit::Toolkit;
use crate::{Linux, devtools, process};

/// How long an element gets to report the focus that it was given.
const FOCUS_TIME: Duration = Duration::from_secs(1);
/// GTK 3 takes a release this soon after the click that opened a menu for the end of that click, and runs nothing.
const OPENING_TIME: Duration = Duration::from_millis(520);

/// Qt and Chromium take addressed events once they are told that they have the focus; the others drop them. Qt
/// misreads a second keyboard, because it takes Shift and Ctrl from the person's, but takes a wheel only from a device.
fn suits(toolkit: Toolkit, route: Route, steps: &[Input]) -> bool {
    let wheels = steps.iter().any(|step| matches!(step, Input::Wheel { .. }));
    let opens_menu = steps.iter().any(|step| matches!(step, Input::Click { button: Button::Right, .. }));
    let own = match toolkit {
        Toolkit::Qt if !wheels => Route::Addressed,
        Toolkit::Chromium | Toolkit::Tk => Route::Addressed,
        // Java takes the real focus once it is told that it has any, and its open menu shuts a second pointer out.
        Toolkit::Java if opens_menu || steps.is_empty() || !steps.iter().all(is_pointing) => Route::Foreground,
        _ => Route::Seat,
    };
    route == own || route == Route::Foreground
}

fn is_pointing(step: &Input) -> bool {
    match step {
        Input::Down(held) | Input::Up(held) => matches!(held, Held::Button(_) | Held::Pointer),
        _ => matches!(step, Input::Click { .. } | Input::Move { .. } | Input::Wheel { .. } | Input::Rest(_)),
    }
}

/// Whether a key or button is still down after these steps.
fn lasts(steps: &[Input]) -> bool {
    steps
        .iter()
        .any(|step| matches!(step, Input::Down(held) if *held != Held::Pointer && !steps.contains(&Input::Up(*held))))
}

/// The Tab key would leave the field, so a tab is entered by its number, which the usual input methods take.
fn chords_for(c: char) -> Vec<Chord> {
    let by_number = Chord { modifiers: Modifiers::CTRL | Modifiers::SHIFT, key: Key::Char('u') };
    if c == '\t' { vec![by_number, Key::Char('9').into(), Key::Char(' ').into()] } else { vec![Key::Char(c).into()] }
}

/// The person's window, if it is one that would drop their keys while there is a second seat.
fn window_to_hold(linux: &Linux, steps: &[Input], route: Route) -> Result<Option<WindowId>> {
    // A menu takes the keyboard itself, and does not open if it cannot.
    let opens_menu = |step: &Input| matches!(step, Input::OpenMenu(_) | Input::Click { button: Button::Right, .. });
    if route != Route::Seat || steps.iter().any(opens_menu) {
        return Ok(None);
    }
    let persons = linux.display.windows()?.into_iter().find(|window| window.active);
    Ok(persons.filter(|window| Toolkit::of_process(window.pid) == Toolkit::Chromium).map(|window| window.id))
}

struct Sending<'a> {
    linux: &'a Linux,
    hand: &'a mut dyn Hand,
    window: &'a Window,
    toolkit: Toolkit,
    route: Route,
    deadline: Deadline,
}

pub(crate) fn send(
    linux: &Linux,
    window: &Window,
    steps: &[Input],
    route: Route,
    deadline: Deadline,
) -> Result<Delivery> {
    if let Display::Wayland(wayland) = &linux.display {
        let (points, types) = (steps.iter().any(is_pointing), !steps.iter().all(is_pointing));
        let unfocused = (route != Route::Foreground).then_some("Wayland gives input only to the window with the focus");
        if let Some(reason) = wayland.lack(points, types).or(unfocused) {
            return Ok(Delivery::declined(reason));
        }
    }
    let toolkit = linux.atspi.toolkit(window.pid, deadline);
    if !suits(toolkit, route, steps) {
        return Ok(if toolkit == Toolkit::Java {
            Delivery::declined("Java takes this only with the focus")
        } else {
            Delivery::Unsuited
        });
    }
    if toolkit == Toolkit::Java
        && steps.iter().any(|step| matches!(step, Input::Text(text) if text.chars().any(|c| c.len_utf16() > 1)))
    {
        return Err(Error::unsupported("Java garbles emoji and other rare characters that are typed", "add --paste"));
    }
    if lasts(steps) && window_to_hold(linux, steps, route)?.is_some() {
        return Ok(Delivery::declined("the person's app would lose their keys for as long as a second keyboard lasts"));
    }
    on_route(linux, window, (toolkit, route), steps, deadline, |sending| sending.run(steps))?
        .or_else(|reason| Ok(Delivery::declined(reason)))
}

/// An inactive window shows no focus, so it is given the keyboard for as long as it takes to look.
pub(crate) fn focus_among(
    linux: &Linux,
    window: &Window,
    nodes: &[NodeId],
    deadline: Deadline,
) -> Result<Option<NodeId>> {
    let toolkit = linux.atspi.toolkit(window.pid, deadline);
    let is_open = |route: &Route| matches!(linux.display, Display::X11(..)) && suits(toolkit, *route, &[]);
    let Some(route) = [Route::Addressed, Route::Seat].into_iter().find(is_open) else {
        return Ok(linux.atspi.focused(nodes, deadline)?.pop());
    };
    let looked = on_route(linux, window, (toolkit, route), &[], deadline, |sending| {
        let mut focused = None;
        if sending.route == Route::Addressed && sending.popup_is_open()? || sending.hand.enter(deadline)?.is_none() {
            // A page reports its focus a while after it has it, and until then its document stands in.
            until(&linux.pulse, deadline.at_most(FOCUS_TIME / 3), || {
                let all = linux
                    .atspi
                    .refresh(&linux.display, window, deadline)
                    .and_then(|()| linux.atspi.focused(nodes, deadline));
                focused = all.unwrap_or_default().pop();
                focused.is_some() && toolkit != Toolkit::Chromium
            });
        }
        Ok(focused)
    });
    Ok(looked?.ok().flatten())
}

/// Does something on a route under the lock for input, or gives the reason why the route is closed.
fn on_route<T>(
    linux: &Linux,
    window: &Window,
    (toolkit, route): (Toolkit, Route),
    steps: &[Input],
    deadline: Deadline,
    work: impl FnOnce(&mut Sending) -> Result<T>,
) -> Result<Result<T, &'static str>> {
    linux.display.with_hand((window, route, window_to_hold(linux, steps, route)?), toolkit, deadline, |hand| {
        let mut sending = Sending { linux, hand, window, toolkit, route, deadline };
        let outcome = work(&mut sending);
        let outcome = sending.end(outcome.is_err()).and(outcome);
        outcome.map_err(|error| if *sending.hand.sent() { error.after_sending() } else { error })
    })
}

impl Sending<'_> {
    fn popup_is_open(&self) -> Result<bool> {
        Ok(self
            .linux
            .display
            .windows()?
            .iter()
            .any(|other| other.pid == self.window.pid && other.kind == WindowKind::Popup))
    }

    fn run(&mut self, steps: &[Input]) -> Result<Delivery> {
        let only_clicks = steps.iter().all(is_pointing);
        let needs_keyboard = match self.route {
            _ if self.window.kind == WindowKind::Popup => matches!(self.linux.display, Display::Wayland(_)),
            Route::Seat => !only_clicks,
            // These ask for the focus when they are clicked, unless they believe that they have it.
            Route::Addressed => !self.popup_is_open()?,
            _ => true,
        };
        if needs_keyboard && let Some(reason) = self.hand.enter(self.deadline)? {
            return Ok(Delivery::declined(reason));
        }
        if !self.is_clear(steps) {
            return Ok(Delivery::declined("that spot of the window is covered or off the screen"));
        }
        // LibreOffice runs a shortcut once it is idle, so the next key would overtake it and move its cursor.
        let (mut delivered, mut rests) = (false, self.toolkit == Toolkit::Gtk3);
        for (index, step) in steps.iter().enumerate() {
            if rests && matches!(steps[..index].last(), Some(Input::Key(_))) {
                let patience = Deadline::after(FOCUS_TIME);
                rests = until(&self.linux.pulse, patience, || process::rests(self.window.pid, || ()));
                self.deadline = self.deadline.at_least(FOCUS_TIME);
            }
            match self.step(step)? {
                None => delivered |= !matches!(step, Input::Focus(_)),
                Some(obstacle) if delivered => {
                    return Err(Error::new(Code::NotActionable, obstacle, "take a new snapshot"));
                }
                Some(obstacle) => return Ok(Delivery::declined(obstacle)),
            }
        }
        // An app that drags answers nothing until the drop.
        if steps.last().is_some_and(|last| is_pointing(last) || matches!(last, Input::Down(_) | Input::Up(_)))
            && !self.hand.is_holding()
        {
            self.hand.settle(self.deadline.at_least(FOCUS_TIME))?;
        }
        Ok(Delivery::SENT)
    }

    /// Whether the pointer would be over the right window everywhere. An app finds where to drop by what is really
    /// under the point, so addressed events need that too once they drag.
    fn is_clear(&self, steps: &[Input]) -> bool {
        let drags = self.hand.is_holding() || steps.iter().any(|step| matches!(step, Input::Down(Held::Button(_))));
        let clear = |step: &Input| match step {
            Input::Click { at, .. } => self.hand.is_over(self.window.id, *at),
            Input::Move { to, over: Some(window) } => self.hand.is_over(*window, *to),
            _ => true,
        };
        self.route == Route::Addressed && !drags || steps.iter().all(clear)
    }

    fn end(&mut self, failed: bool) -> Result<()> {
        // Qt answers a ping ahead of the input that it has read with it.
        if self.toolkit == Toolkit::Qt && *self.hand.sent() && !failed && !self.hand.is_holding() {
            let _ = self.hand.settle(Deadline::after(FOCUS_TIME));
        }
        // Menus close when their window loses the focus.
        if self.route == Route::Addressed && self.popup_is_open().unwrap_or(false) {
            self.hand.stay();
        }
        let holding = self.hand.is_holding() && !failed;
        self.hand.leave(failed)?;
        if self.route == Route::Foreground && self.window.minimized && !holding {
            on_either!(self.linux.display, manage(self.window, WindowOp::Minimize))?;
        }
        Ok(())
    }

    /// Does a step, or names what keeps it from being done.
    fn step(&mut self, step: &Input) -> Result<Option<&'static str>> {
        match step {
            Input::Focus(node) => return self.focus(node),
            Input::OpenMenu(node) => return self.open_menu(node),
            Input::Select(node, range) => {
                let (atspi, deadline) = (&self.linux.atspi, self.deadline);
                let _ = atspi.act(node, &Action::SelectText(range.clone()), deadline)?;
                // Keys would overtake the request on their way to a web page.
                let placed = || {
                    atspi
                        .refresh(&self.linux.display, self.window, deadline)
                        .and_then(|()| atspi.text(node, 0..0, deadline))
                        .is_ok_and(|text| text.selection == *range)
                };
                if !until(&self.linux.pulse, deadline.at_most(FOCUS_TIME), placed) {
                    return Ok(Some("the caret cannot be placed there"));
                }
            }
            Input::Key(chord) => self.hand.keys(&[*chord], self.deadline)?,
            // A page takes these whole from its DevTools channel, where keys would need an input method or be slow.
            Input::Text(text)
                if self.toolkit == Toolkit::Chromium
                    && (text.contains('\t') || text.len() > 2000)
                    && let Ok(mut page) = devtools::page(self.window, self.deadline) =>
            {
                *self.hand.sent() = true;
                page.insert(text)?;
            }
            Input::Text(text) => {
                let chords: Vec<Chord> = text.chars().flat_map(chords_for).collect();
                self.hand.keys(&chords, self.deadline)?;
                self.deadline = self.deadline.at_least(FOCUS_TIME);
            }
            Input::Click { at, button, count } => {
                if self.toolkit == Toolkit::Gtk3 && self.popup_is_open()? {
                    let opening = *self.linux.opening.lock();
                    std::thread::sleep(opening.left());
                }
                self.hand.click(*at, *button, *count)?;
                *self.linux.opening.lock() = Deadline::after(OPENING_TIME);
            }
            Input::Move { to, over } => {
                self.hand.move_to(*to)?;
                // A busy app would join two moves, and cut the corner of a path. One that drags may not answer.
                if over.is_some() && self.hand.is_holding() {
                    let _ = self.hand.settle(Deadline::after(FOCUS_TIME / 2));
                }
            }
            Input::Down(held) => self.hand.press(*held, true)?,
            Input::Up(held) => self.hand.press(*held, false)?,
            Input::Wheel { right, down } => self.hand.wheel(*right, *down)?,
            Input::Rest(time) => std::thread::sleep(*time),
        }
        Ok(None)
    }

    fn focus(&mut self, node: &NodeId) -> Result<Option<&'static str>> {
        let (atspi, deadline) = (&self.linux.atspi, self.deadline);
        let has_focus = || {
            atspi.refresh(&self.linux.display, self.window, deadline)?;
            atspi.has_focus(std::slice::from_ref(node), deadline)
        };
        if has_focus()? {
            return Ok(None);
        }
        match self.toolkit {
            Toolkit::Gtk4 => return self.tab_to(node),
            Toolkit::Qt | Toolkit::Chromium | Toolkit::Firefox => {}
            _ if atspi.is_in_office(node, deadline)? => {}
            _ if self.route == Route::Foreground || self.window.active => {}
            _ => return Ok(Some("its toolkit takes the person's focus when it is told to focus an element")),
        }
        let (patience, mut again) = (deadline.at_most(3 * FOCUS_TIME), Deadline::after(Duration::ZERO));
        let mut mark = self.linux.pulse.mark();
        while !patience.passed() {
            // A page that has not yet heard that its window is active drops the request.
            if again.passed() {
                if !atspi.grab_focus(node, deadline)? {
                    break;
                }
                again = Deadline::after(FOCUS_TIME / 2);
            }
            if has_focus()? {
                return Ok(None);
            }
            self.linux.pulse.wait(self.window.pid, mark, patience.at_most(Duration::from_millis(20)));
            mark = self.linux.pulse.mark();
        }
        Ok(Some("the element does not take the keyboard focus"))
    }

    /// GTK 4's menu bar has no actions and is no stop for Tab. F10 opens its first menu, and Left goes round them.
    fn open_menu(&mut self, node: &NodeId) -> Result<Option<&'static str>> {
        const MOST_MENUS: usize = 20;
        if self.toolkit != Toolkit::Gtk4 {
            return Ok(Some("its toolkit has no keys to open it"));
        }
        let sent = *self.hand.sent();
        self.hand.keys(&[Key::Function(10).into()], self.deadline)?;
        for _ in 0..MOST_MENUS {
            if self.linux.atspi.is_expanded(node, self.deadline)? {
                return Ok(None);
            }
            if !self.popup_is_open()? {
                break;
            }
            self.hand.keys(&[Key::Left.into()], self.deadline)?;
        }
        if self.popup_is_open()? {
            self.hand.keys(&[Key::Escape.into()], self.deadline)?;
        }
        *self.hand.sent() = sent;
        Ok(Some("F10 does not open it"))
    }

    /// GTK 4 cannot be told to focus an element, so the focus is walked there as a person would.
    fn tab_to(&mut self, node: &NodeId) -> Result<Option<&'static str>> {
        let (atspi, deadline) = (&self.linux.atspi, self.deadline);
        let (plan, sent) = (atspi.plan_tabs(node, deadline)?, *self.hand.sent());
        let patience = deadline.at_most(deadline.left() / 2);
        for _ in (0..plan.stops).take_while(|_| !patience.passed()) {
            let mut modifiers = Modifiers::empty();
            modifiers.set(Modifiers::SHIFT, plan.backwards);
            modifiers.set(Modifiers::CTRL, atspi.has_focus(&plan.editors, deadline)?);
            self.hand.keys(&[Chord { modifiers, key: Key::Tab }], deadline)?;
            // Moving the focus is no part of the action, which may still go another way.
            *self.hand.sent() = sent;
            if atspi.has_focus(std::slice::from_ref(node), deadline)? {
                return Ok(None);
            }
        }
        Ok(Some("the Tab key does not lead to the element"))
    }
}
