//! `pick`: the selector of the control that the person points at.

use std::fmt::{self, Display};
use std::sync::Arc;
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use clap::Args;
use offhand_core::{
    Button, Code, Deadline, Error, Gesture, Heard, Hearing, Limits, LogError, Point, Result, Traits, WindowId, escape,
    quote,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::Behaviour;
use crate::context::Context;
use crate::controls::selectors::Selectors;
use crate::desktop::call::POLL;
use crate::desktop::windows::head;
use crate::ipc::options::DEFAULT_TIMEOUT;
use crate::overlay::note::{Note, RENEWAL_TIME};
use crate::reply::element::Element;
use crate::reply::window::WindowInfo;
use crate::text::shell_words::quoted;
use crate::tree::hit::elements_at;
use crate::tree::view::{ElementRef, View};

const PICK_TIME: Duration = Duration::from_secs(60);
/// How long one reading serves to mark what is under the pointer.
const READING_LIFETIME: Duration = Duration::from_secs(2);
const INSTRUCTION: &str = "offhand: click a control to get its selector. Esc cancels.";

/// Have the person click a control, which is not pressed, and get its selector
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Pick {}

/// The reply to [`Pick`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Picked {
    /// The control, with its selector.
    pub element: Element,
    /// The main window in which the selector means it. That is the current one from now on.
    pub window: WindowInfo,
}

/// A point in a window.
#[derive(Clone, Copy)]
struct Spot {
    window: Option<WindowId>,
    point: Point,
}

fn read_at(cx: &Context, spot: Spot, limits: Limits) -> Result<Arc<View>> {
    let all = cx.windows.visible()?;
    let Some(window) = all.iter().find(|window| Some(window.id) == spot.window) else {
        let hint = "click inside a window of an app that the profile allows";
        return Err(Error::new(Code::NotFound, "there is no app there that offhand may see", hint));
    };
    cx.reader.read_soon(head(&all, window), limits)
}

/// Frames what is under the pointer.
#[derive(Default)]
struct Marker {
    reading: Option<(Instant, Arc<View>)>,
}

impl Marker {
    fn mark(&mut self, cx: &Context, spot: Spot) -> Option<()> {
        let window = spot.window?;
        let serves = |(taken, view): &(Instant, Arc<View>)| {
            taken.elapsed() < READING_LIFETIME && view.windows.iter().any(|own| own.id == window)
        };
        if !self.reading.as_ref().is_some_and(serves) {
            let view = read_at(cx, spot, Limits::recalling()).map_err(|error| error.code);
            self.reading = view.or_log("read what is under the pointer").map(|view| (Instant::now(), view));
        }
        let (_, view) = self.reading.as_ref()?;
        let [element] = &elements_at(view, window, spot.point)[..] else { return None };
        cx.gate.overlay.insist(Note::Mark(element.visible_area()?));
        Some(())
    }
}

/// Waits for a whole click, since the app would otherwise get its end.
fn await_click(cx: &Context, hearing: &Hearing) -> Result<Spot> {
    let cancelled = || Error::new(Code::NotFound, "the person has cancelled", "ask them what they want");
    let mut marker = Marker::default();
    let mut hovered = None;
    let mut pressed = None;
    let mut next_notice = Deadline::after(Duration::ZERO);
    while !cx.call.deadline.passed() {
        cx.call.check_cancelled()?;
        if next_notice.passed() {
            cx.gate.overlay.insist(Note::Listening(Some(INSTRUCTION.into())));
            next_notice = Deadline::after(RENEWAL_TIME);
        }
        let first = match hearing.heard.recv_timeout(POLL) {
            Err(RecvTimeoutError::Disconnected) => return Err(Error::internal("the pointer was lost")),
            first => first.ok(),
        };
        for Heard { window, gesture, .. } in first.into_iter().chain(hearing.heard.try_iter()) {
            match gesture {
                Gesture::Move(point) => hovered = Some(Spot { window, point }),
                Gesture::Down(point, button, _) => pressed = Some((Spot { window, point }, button)),
                Gesture::Up(_) if let Some((spot, Button::Left)) = pressed => return Ok(spot),
                Gesture::Up(_) | Gesture::Key(_) => return Err(cancelled()),
                Gesture::Wheel(_) | Gesture::OtherKey => {}
            }
        }
        if let Some(spot) = hovered {
            marker.mark(cx, spot);
        }
    }
    Err(Error::new(Code::Timeout, "the person has clicked nothing", "pick again, with a longer --timeout"))
}

/// The one element at a spot. Where several overlap, and in a page, the app is asked.
fn element_at(cx: &Context, view: &Arc<View>, spot: Spot) -> Result<ElementRef> {
    let mut found = spot.window.map(|window| elements_at(view, window, spot.point)).unwrap_or_default();
    if let Some(first) = found.first().filter(|first| found.len() > 1 || first.has(Traits::WEB)) {
        let chain = cx.call.platform().node_at(first.window(), spot.point, cx.call.next_deadline())?;
        if let Some(hit) = chain.iter().find_map(|id| found.iter().find(|element| element.id == *id)) {
            found = vec![hit.clone()];
        }
    }
    match &found[..] {
        [only] => Ok(only.clone()),
        [] => Err(Error::new(Code::NotFound, "the app tells of nothing at that point", "look for it with `find`")),
        several => Err(cx.presenter.ambiguous("that point", several)),
    }
}

impl Define for Pick {
    const BEHAVIOUR: Behaviour = Behaviour { is_tool: false, ..Behaviour::LOOK };
    const EXAMPLES: &[&str] = &["pick", "pick --json"];

    fn timeout(&self) -> Duration {
        PICK_TIME
    }

    fn run(&self, cx: &Context) -> Result<Picked> {
        if cx.call.is_confined && !cx.gate.may_use_foreground()? {
            let hint = "ask them, and repeat it with foreground";
            return Err(Error::new(Code::NeedsForeground, "this takes the person's pointer until they click", hint));
        }
        let turn = cx.call.desktop.persons_turn.take()?;
        let hearing = cx.call.platform().catch_pointer()?;
        let spot = await_click(cx, &hearing);
        drop((hearing, turn));
        cx.gate.overlay.insist(Note::Listening(None));
        let spot = spot?;

        cx.call.app_deadline.set(Deadline::after(2 * DEFAULT_TIMEOUT));
        let first_view = read_at(cx, spot, Limits::default())?;
        let mut view = first_view.clone();
        if view.is_cut() {
            view = cx.reader.read(&view.root, Limits { exact_rows: usize::MAX, ..cx.reader.deep_limits() })?;
        }
        let source = element_at(cx, &view, spot)?;
        let window = cx.windows.make_current(&view.root, &view.windows);
        let selector = Selectors::new(cx, &view, &first_view).of(&source);
        let element = Element { selector, ..cx.presenter.element(&source) };
        Ok(Picked { element, window: cx.presenter.window_info(&window) })
    }
}

impl Display for Picked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.element.selector {
            Some(selector) => writeln!(f, "{}", quoted(selector))?,
            None => writeln!(f, "no selector means it alone; use its ref")?,
        }
        let WindowInfo { id, title, app, .. } = &self.window;
        writeln!(f, "{} in {id} {} ({})", self.element, quote(title), escape(app))
    }
}
