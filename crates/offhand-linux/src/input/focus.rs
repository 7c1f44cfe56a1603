//! Moving the focus inside a window, while the person's stays where it is.

use std::time::Duration;

use offhand_backend::input::{Step, Stop, require};
use offhand_core::{Action, Button, Chord, Delivery, Error, Key, LogError, Modifiers, NodeId, Point, Result, Route};

use super::sender::{InputSender, REACTION_TIME, obstacle_in};
use crate::atspi;
use crate::toolkits::Focusing;

impl InputSender<'_> {
    fn focused_among(&self, nodes: &[NodeId]) -> Result<Option<NodeId>> {
        self.wake_tree()?;
        self.cx.atspi.focused_among(nodes, self.deadline)
    }

    fn has_focus(&self, node: &NodeId) -> Result<bool> {
        Ok(self.focused_among(std::slice::from_ref(node))?.is_some())
    }

    /// Waits until the element has the focus, or has it no more.
    fn await_focus(&self, node: &NodeId, wanted: bool, time: Duration) -> bool {
        self.until(time, || self.has_focus(node).or_log("ask for the focus").unwrap_or(false) == wanted)
    }

    /// Which of these has the focus once the window has the keyboard. An inactive window shows none.
    pub fn find_focus(&mut self, nodes: &[NodeId]) -> Result<Option<NodeId>> {
        let menu_has_keyboard = self.route == Route::Addressed && self.has_popup()?;
        if !menu_has_keyboard && let Some(obstacle) = obstacle_in(self.activate())? {
            tracing::debug!("the focus cannot be told: {obstacle}");
            return Ok(None);
        }
        let mut focused = None;
        self.until(REACTION_TIME / 3, || {
            focused = self.focused_among(nodes).or_log("ask for the focus").flatten();
            focused.is_some() && !self.toolkit.input.reports_focus_late
        });
        Ok(focused)
    }

    /// Makes a field lose the focus: to `next` where the toolkit can be asked for that, and else with its window.
    pub fn leave_field(&mut self, field: &NodeId, next: Option<&NodeId>) -> Step<Error> {
        let rules = &self.toolkit.input;
        // A completer keeps the loss of the focus from its field.
        if rules.completer_takes_keyboard && self.has_popup()? {
            self.session.keys(&[Key::Escape.into()], self.deadline)?;
            self.until(REACTION_TIME, || self.has_popup().or_log("look for a completer") != Some(true));
        }
        if let Some(next) = next
            && rules.focusing == Focusing::Request
        {
            self.activate()?;
            return require(
                self.request_focus(next, REACTION_TIME)? || !self.has_focus(field)?,
                "the field keeps the focus",
            );
        }
        self.session.deactivate(self.deadline)?;
        self.await_focus(field, false, REACTION_TIME);
        if rules.focusing == Focusing::ClickOrTab && !self.window.active {
            *self.cx.history.deactivated.lock() = Some(self.window.clone());
            return Ok(());
        }
        // An app gives a menu's command to the element that has the focus.
        if let Some(obstacle) = obstacle_in(self.activate())? {
            tracing::debug!("the window stays inactive after its field has committed: {obstacle}");
        }
        Ok(())
    }

    /// Whether the app can be asked to focus an element, and would not ask for the person's focus in turn.
    fn takes_focus_request(&self, node: &NodeId) -> Result<bool> {
        let rules = &self.toolkit.input;
        let has_persons_focus = self.route == Route::Foreground || self.window.active;
        Ok(rules.focusing == Focusing::Request
            || rules.focuses_on_request_when_active && has_persons_focus
            || self.cx.atspi.moves_own_cursor(node, self.deadline)?)
    }

    /// Gives an element the focus. A click at `spot` would do only this.
    pub fn focus_element(&mut self, node: &NodeId, spot: Option<Point>) -> Step<Error> {
        if !self.activates_late && self.has_focus(node)? {
            return Ok(());
        }
        if let Some(chord) = self.toolkit.input.name_box_chord
            && let Some(address) = atspi::address_of(node)
        {
            return self.focus_by_address(node, chord, &address);
        }
        let takes_request = self.takes_focus_request(node)?;
        if !takes_request
            && let Some(spot) = spot
            && (self.route == Route::Addressed || self.session.is_over(self.window.id, spot))
            && self.focus_by_click(node, spot)?
        {
            return Ok(());
        }
        if self.activates_late {
            self.activate()?;
        }
        if !takes_request {
            return self.focus_by_tab(node);
        }
        if self.toolkit.input.loses_track_of_focus && !self.request_focus(node, REACTION_TIME / 4)? {
            self.session.deactivate(self.deadline)?;
            self.activate()?;
        }
        let mut has_focus = self.has_focus(node)? || self.request_focus(node, 3 * REACTION_TIME)?;
        // An editor may hand a request on to its search bar, and not a click.
        if !has_focus
            && let Some(spot) = spot
            && (self.route == Route::Addressed || self.session.is_over(self.window.id, spot))
        {
            has_focus = self.focus_by_click(node, spot)?;
        }
        require(has_focus, "the element does not take the keyboard focus")
    }

    fn request_focus(&self, node: &NodeId, time: Duration) -> Result<bool> {
        let limit = self.deadline.at_most(time);
        // A page that has not yet heard that its window is active drops the request.
        while !limit.passed() && self.cx.atspi.grab_focus(node, self.deadline)? {
            if self.await_focus(node, true, limit.left().min(REACTION_TIME / 2)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn focus_by_click(&mut self, node: &NodeId, spot: Point) -> Result<bool> {
        let before =
            self.cx.atspi.text(node, 0..0, self.deadline).or_log("note a field's selection").unwrap_or_default();
        self.without_counting(|session| session.click(spot, Button::Left, 1))?;
        if self.activates_late && obstacle_in(self.activate())?.is_some() {
            return Ok(false);
        }
        self.session.sync(self.deadline)?;
        if !self.await_focus(node, true, REACTION_TIME / 2) {
            tracing::debug!("a click has not given the element the focus");
            return Ok(false);
        }
        // The click has moved the caret.
        if before.length > 0
            && let Delivery::Declined(reason) =
                self.cx.atspi.act(node, &Action::SelectText(before.selection), self.deadline)?
        {
            tracing::debug!("the caret stays where the click has put it: {reason}");
        }
        Ok(true)
    }

    /// Goes to a cell through the spreadsheet's box for an address.
    fn focus_by_address(&mut self, cell: &NodeId, to_box: Chord, address: &str) -> Step<Error> {
        let deadline = self.deadline;
        self.without_counting(|session| session.keys(&[to_box], deadline))?;
        // With other shortcuts, the address would be typed into the cell that has the cursor.
        let is_in_box =
            || self.cx.atspi.focused_field(self.window.pid, deadline).or_log("find the focus").flatten().is_some();
        require(self.until(REACTION_TIME, is_in_box), "the shortcut for the name box does not lead there")?;
        let mut chords = vec![Chord { modifiers: Modifiers::CTRL, key: Key::Char('a') }];
        chords.extend(address.chars().map(|c| Chord::from(Key::Char(c))));
        chords.push(Key::Enter.into());
        self.without_counting(|session| session.keys(&chords, deadline))?;
        require(self.await_focus(cell, true, 3 * REACTION_TIME), "the cell does not take the keyboard focus")
    }

    /// Walks the focus to an element, as a person at the keyboard would.
    fn focus_by_tab(&mut self, node: &NodeId) -> Step<Error> {
        let deadline = self.deadline;
        let plan = self.cx.atspi.plan_tabs(node, deadline)?;
        let limit = deadline.at_most(deadline.left() / 2);
        for _ in 0..plan.stops {
            if limit.passed() {
                break;
            }
            if self.has_focus(node)? {
                return Ok(());
            }
            let mut modifiers = Modifiers::empty();
            modifiers.set(Modifiers::SHIFT, plan.backwards);
            modifiers.set(Modifiers::CTRL, self.cx.atspi.focused_among(&plan.editors, deadline)?.is_some());
            self.without_counting(|session| session.keys(&[Chord { modifiers, key: Key::Tab }], deadline))?;
        }
        Err(Stop::Blocked("the Tab key does not lead to the element"))
    }
}
