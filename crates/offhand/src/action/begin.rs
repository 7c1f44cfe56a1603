//! Beginning an action: waiting for its target, and holding its app.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, LaunchSpec, Limits, Recall, Result, Route, Window};

use super::acting::Acting;
use super::actor::{Actor, LongTextsRead};
use super::app_locks::AppLock;
use super::redraw::PixelsBefore;
use super::work::Work;
use crate::desktop::call::Attempt;
use crate::desktop::search::Search;
use crate::desktop::windows::closed;
use crate::input::held::DEFAULT_HOLD;
use crate::tree::refs::Identity;
use crate::tree::view::{ElementRef, View};

impl<'a> Acting<'a> {
    fn new(actor: &'a Actor<'a>, before: &Arc<View>, lock: Option<AppLock<'a>>) -> Result<Self> {
        Ok(Self {
            actor,
            first: before.clone(),
            before: before.clone(),
            latest: before.clone(),
            long_texts: LongTextsRead::default(),
            work: Work::new(actor, before.root.pid)?,
            is_on_windows: false,
            has_sent: false,
            keeps_focus: false,
            approved: Vec::new(),
            confirmed: Vec::new(),
            windows_before: Vec::new(),
            pixels_before: None,
            limits: before.limits.clone(),
            hold_time: DEFAULT_HOLD,
            focus_guard: Some(actor.focus_guard(&before.windows)?),
            route: None,
            has_peeked: false,
            lag: Deadline::after(Duration::ZERO),
            lock,
        })
    }

    /// Waits until the target exists and can be operated, and holds its app from the reading on. A field that has been
    /// typed into loses the focus first, as it would to a person's click.
    pub fn begin(actor: &'a Actor<'a>, search: &mut Search) -> Result<(Self, ElementRef)> {
        // A disabled target may be waiting for that very value.
        let awaits_edit = |target: &ElementRef| target.blocker().is_none() && actor.edits.has_one(target.view.root.pid);
        let (mut acting, target) = Self::begin_when(actor, search, awaits_edit)?;
        acting.commit_edit(&target)?;
        if let Some(now) = acting.before.get(&target.id)
            && Identity::of(&now) == Identity::of(&target)
            && actor.presenter.obstacle(&now).is_none()
        {
            return Ok((acting, now));
        }

        tracing::debug!("the target has changed or is not ready after the commit, so it is looked for again");
        let first = acting.first.clone();
        drop(acting);
        let (mut acting, target) = Self::begin_in_place(actor, search)?;
        acting.first = first;
        Ok((acting, target))
    }

    /// The same for an action that leaves the focus where it is.
    pub fn begin_in_place(actor: &'a Actor<'a>, search: &mut Search) -> Result<(Self, ElementRef)> {
        Self::begin_when(actor, search, |_| false)
    }

    fn begin_when(
        actor: &'a Actor<'a>,
        search: &mut Search,
        may_be_disabled: impl Fn(&ElementRef) -> bool,
    ) -> Result<(Self, ElementRef)> {
        search.limits.recall = Recall::ActionBegins;
        Self::begin_with(actor, actor.resolver.pid_for(&search.target), || {
            let found = actor.resolver.attempt(search)?;
            if let Ok(target) = &found
                && let Some(obstacle) = actor.presenter.obstacle(target)
                && !may_be_disabled(target)
            {
                return Ok(Err((obstacle, target.window().pid)));
            }
            Ok(found)
        })
    }

    /// The same for the scope's front dialog or window.
    pub fn begin_in_front(actor: &'a Actor<'a>) -> Result<(Self, ElementRef)> {
        Self::begin_in_scope(actor, &Limits::default(), |front| Ok(Ok(front)))
    }

    /// The same for the element that `pick` finds from there. Its inner error is one that may pass.
    pub fn begin_in_scope(
        actor: &'a Actor<'a>,
        limits: &Limits,
        pick: impl Fn(ElementRef) -> Result<Result<ElementRef>>,
    ) -> Result<(Self, ElementRef)> {
        let limits = Limits { recall: Recall::ActionBegins, ..limits.clone() };
        let pid = || actor.windows.scope_now().ok().map(|window| window.pid);
        Self::begin_with(actor, pid, || {
            let window = match actor.windows.scope_now() {
                Err(error) if actor.windows.scope_may_come(&error) => return Ok(Err((error, 0))),
                window => window?,
            };
            let front = actor.reader.read(&window, limits.clone())?.front().ok_or_else(|| closed(&window))?;
            let picked = match actor.places.window_in_place(front) {
                Ok(front) => pick(front)?,
                misplaced => misplaced,
            };
            if let Ok(target) = &picked
                && let Some(obstacle) = actor.presenter.obstacle(target)
            {
                return Ok(Err((obstacle, window.pid)));
            }
            Ok(picked.map_err(|obstacle| (obstacle, window.pid)))
        })
    }

    fn begin_with(
        actor: &'a Actor<'a>,
        pid: impl Fn() -> Option<u32>,
        mut attempt: impl FnMut() -> Attempt<ElementRef>,
    ) -> Result<(Self, ElementRef)> {
        let (element, lock) = actor.call.retry(actor.call.deadline, || {
            let lock = pid().map(|pid| actor.lock_app(pid)).transpose()?;
            actor.call.wait_for("the target to be there, enabled and behind no dialog");
            actor.resolver.yield_to_handlers()?;
            let target = match attempt()? {
                Ok(target) => target,
                Err(obstacle) => return Ok(Err(obstacle)),
            };
            match lock {
                Some(lock) if lock.pid == target.view.root.pid => Ok(Ok((target, lock))),
                // The window came between the two looks.
                _ => Ok(Err((Error::new(Code::Timeout, "the window has only just opened", "try again"), 0))),
            }
        })?;
        tracing::debug!(
            app = %element.window().app,
            role = %element.role.name(),
            native_role = %element.native_role,
            traits = ?element.traits,
            "found the target"
        );

        actor.row_start.check(&element)?;
        actor.trails.note_action(&element);
        actor.baselines.note(&element.view);
        actor.tracer.note_beginning(&element);
        actor.gate.aim_at(&element);
        actor.gate.show_target(&element, &actor.windows.including_hidden()?);
        let mut acting = Self::new(actor, &element.view, Some(lock))?;
        acting.pixels_before = PixelsBefore::of(actor, &element);
        acting.long_texts = actor.long_texts(&element.view);
        Ok((acting, element))
    }

    /// Starts an app, and reads its window once that has come to rest.
    pub fn launch(actor: &'a Actor<'a>, spec: &LaunchSpec) -> Result<(Self, ElementRef)> {
        let name = &spec.program;
        let spec = &actor.restrictions.check_launch(spec)?;
        let mut guard = actor.focus_guard(&[])?;
        let permit = actor.gate.permit()?;
        actor.call.wait_for("the app to open a window");
        let launched = permit.launch(spec);
        guard.check();
        let id = launched?;
        let all = actor.windows.visible()?;
        let gone = || {
            Error::new(
                Code::AppError,
                "the app closed its window at once, or the profile hides it",
                "run `windows` to see what is open",
            )
        };
        let opened = all.iter().find(|window| window.id == id).ok_or_else(gone)?;
        let window = actor.windows.make_current(opened, &all);

        guard.pid = Some(window.pid);
        actor.windows.note_launch(name, window.pid);
        let before = View::of(window, Vec::new());
        let mut acting = Self::new(actor, &before, None)?;
        acting.focus_guard = Some(guard);
        acting.note_sent(Route::Semantic);
        let view = acting.await_loaded()?;
        acting.first = view.clone();
        acting.before = view.clone();
        Ok((acting, view.top_of(view.root.id).ok_or_else(gone)?))
    }

    /// Starts an action on whole windows, which needs no answer from their app.
    pub fn begin_on_windows(actor: &'a Actor<'a>, windows: &[Window]) -> Result<(Self, ElementRef)> {
        let none = || Error::internal("no window to act on");
        let view = View::of_windows(windows.first().ok_or_else(none)?, windows);
        let target = view.top_of(view.root.id).ok_or_else(none)?;
        actor.gate.aim_at(&target);
        actor.trails.note_action(&target);
        actor.tracer.note_beginning(&target);
        let mut acting = Self::new(actor, &view, None)?;
        acting.is_on_windows = true;
        Ok((acting, target))
    }
}
