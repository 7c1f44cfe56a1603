//! What an action knows of its app's work, and the signs of work in a reading.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use offhand_core::{Deadline, Result, Role, States, Traits, WindowId};

use super::actor::Actor;
use crate::tree::view::{ElementRef, View};

/// The longest that an app which is at work is waited for, however long the timeout.
const MAX_WORK_TIME: Duration = Duration::from_secs(10);
/// How long a dialog or page that was promised gets to come, if its app shows no sign of work.
const PROMISE_TIME: Duration = Duration::from_secs(3);

/// What an action knows of its app's work.
pub(crate) struct Work {
    /// Until when the app is waited for while it is at work.
    pub(super) deadline: Deadline,
    pub(super) last_sent: Instant,
    /// The pulse's mark just before that.
    pub(super) sent_mark: u64,
    /// A message with which the app has answered, and that it showed before too.
    pub(super) repeated: Option<ElementRef>,
    /// An app that was computing before, as for an animation, tells nothing by that.
    pub(super) was_working: bool,
    /// Whether it has shown that it is at work. It may end as it began.
    pub(super) was_seen: bool,
    /// Set while something new is to be expected, for all that nothing shows yet.
    pub(super) promise: Option<Deadline>,
    /// The app's windows as the action began.
    pub(super) known_windows: HashSet<WindowId>,
    /// A window that the action has opened, and that does not belong to its own.
    pub opened: Option<Arc<View>>,
}

impl Work {
    pub fn new(actor: &Actor, pid: u32) -> Result<Self> {
        Ok(Self {
            deadline: Deadline::after(Duration::ZERO),
            known_windows: actor.windows.including_hidden()?.iter().map(|window| window.id).collect(),
            was_working: actor.call.platform().is_working(pid),
            last_sent: Instant::now(),
            sent_mark: actor.call.platform().pulse().mark(),
            repeated: None,
            was_seen: false,
            promise: None,
            opened: None,
        })
    }

    /// Notes that something has been sent.
    pub fn begin(&mut self, timeout: Duration) {
        self.last_sent = Instant::now();
        self.deadline = Deadline::after(timeout.min(MAX_WORK_TIME));
    }

    /// Notes what has been pressed. A label that ends in dots promises a dialog, and a link promises a page.
    pub fn note_press(&mut self, pressed: &ElementRef) {
        let has_dots = pressed.name.ends_with('…') || pressed.name.ends_with("...");
        let promises =
            pressed.role.is_pressable() && has_dots || pressed.role == Role::Link && pressed.has(Traits::WEB);
        self.promise = promises.then(|| Deadline::after(PROMISE_TIME).min(self.deadline));
    }
}

/// Whether it is a page that has yet to get its content.
pub(super) fn is_empty_page(element: &ElementRef) -> bool {
    let stays_blank = element.window().title.contains("about:blank");
    element.role == Role::Document && element.has(Traits::WEB) && !stays_blank && element.parts().next().is_none()
}

/// Whether a window is only a frame so far.
pub(super) fn is_blank_shell(view: &Arc<View>) -> bool {
    let is_content = |element: &ElementRef| !element.is_top() && !matches!(element.role, Role::Document | Role::Menu);
    let has_tree = view.tops().all(|top| top.blank.is_none() && !top.has(Traits::FROM_PIXELS));
    has_tree && !view.all().any(|element| is_content(&element))
}

/// Whether the front dialog has disabled all but a button or two, such as Cancel, as one does while its work goes on.
pub(super) fn is_locked(view: &Arc<View>) -> bool {
    const MIN_DISABLED: usize = 4;
    let Some(dialog) = view.tops().next().filter(|top| top.role == Role::Dialog) else { return false };
    let controls = dialog.descendants().filter(|inner| inner.role.is_pressable() || inner.role.is_field());
    let (disabled, enabled): (Vec<ElementRef>, Vec<ElementRef>) = controls.partition(|it| it.is(States::DISABLED));
    let can_only_leave =
        enabled.len() <= 2 && enabled.iter().all(|it| it.role == Role::Button && !it.has(Traits::DEFAULT));
    can_only_leave && disabled.len() >= MIN_DISABLED && disabled.iter().any(|it| it.has(Traits::DEFAULT))
}
