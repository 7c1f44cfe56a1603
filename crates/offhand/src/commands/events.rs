//! `events`: what changes, as it does. One call gives the next changes, and the command line calls on and on.

use std::fmt::{self, Display};

use clap::Args;
use offhand_core::{Code, Deadline, Error, Limits, LogError, Result, Window, WindowId, WindowKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::{Define, Outcome, Print, Streamer, to_json};
use super::notifications::Notification;
use crate::behaviour::Behaviour;
use crate::context::Context;
use crate::desktop::session::EventCursor;
use crate::ipc::link::Link;
use crate::ipc::options::Options;
use crate::random::unique_name;
use crate::reply::change::Change;
use crate::reply::window::WindowInfo;
use crate::tree::diff::differences;

/// Print windows, notifications and the current window's changes as they come, until --timeout
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Events {
    /// Calls of one client with the same name miss nothing in between.
    #[arg(skip)]
    #[schemars(skip)]
    pub stream: String,
}

/// Something that has happened.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Event {
    Opened {
        window: WindowInfo,
    },
    Closed {
        window: WindowInfo,
    },
    Retitled {
        window: WindowInfo,
    },
    Notified {
        notification: Notification,
    },
    Element(Box<Change>),
    /// More elements changed at once than are told.
    Omitted {
        count: usize,
    },
}

/// The reply to [`Events`]: the first that came, or none if the time ran out.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct News {
    /// In order.
    pub events: Vec<Event>,
}

fn look(cx: &Context, stream: &str, last: Option<&EventCursor>) -> Result<EventCursor> {
    let mut all = cx.windows.visible()?;
    let named: Vec<WindowId> = cx.windows.named(&all).iter().map(|window| window.id).collect();
    let is_dialog_of_named = |window: &Window| window.owner.is_some_and(|owner| named.contains(&owner));
    all.retain(|window| named.contains(&window.id) || window.kind != WindowKind::Popup && is_dialog_of_named(window));
    let windows = all.iter().map(|window| cx.presenter.window_info(window)).collect();
    let notifications = cx.notifications.list().or_log("list the notifications").unwrap_or_default();
    let view = match cx.windows.scope_now() {
        Ok(window) => {
            let view = cx.reader.read_soon(&window, Limits::recalling()).or_log("read the window for its events");
            // An app that is busy is caught up with later.
            view.or_else(|| last?.view.clone())
        }
        Err(_) => None,
    };
    Ok(EventCursor { stream: stream.into(), windows, notifications, view })
}

fn events_between(cx: &Context, old: &EventCursor, now: &EventCursor) -> Vec<Event> {
    let mut events = Vec::new();
    for window in now.windows.iter().cloned() {
        match old.windows.iter().find(|known| known.id == window.id) {
            None => events.push(Event::Opened { window }),
            Some(known) if known.title != window.title => events.push(Event::Retitled { window }),
            Some(_) => {}
        }
    }
    let closed = old.windows.iter().filter(|known| now.windows.iter().all(|window| window.id != known.id));
    events.extend(closed.cloned().map(|window| Event::Closed { window }));
    let new = now.notifications.iter().filter(|one| !old.notifications.contains(one));
    events.extend(new.map(|one| Event::Notified { notification: Notification::of(one) }));
    if let Some(before) = &old.view
        && let Some(after) = &now.view
        && before.root.id == after.root.id
    {
        let (changes, count) = cx.presenter.changes(&differences(before, after));
        events.extend(changes.into_iter().map(|change| Event::Element(change.into())));
        if count > 0 {
            events.push(Event::Omitted { count });
        }
    }
    events
}

/// Prints events until the time is up or the reader has gone.
fn stream(link: &Link, print: Print) -> Result<()> {
    let events = Events { stream: unique_name() };
    let end = link.options.timeout.map(Deadline::after);
    while end.is_none_or(|end| !end.passed()) {
        let options = Options { timeout: end.map(Deadline::left), ..link.options.clone() };
        for event in events.send(&Link { options, ..*link })?.events {
            if !print(Outcome::new(to_json(&event)?, event.to_string())) {
                return Ok(());
            }
        }
    }
    Ok(())
}

impl Define for Events {
    const BEHAVIOUR: Behaviour = Behaviour { is_tool: false, ..Behaviour::LOOK };
    const EXAMPLES: &[&str] = &["events", "events --app orders --timeout 1m --json"];
    const STREAM: Option<Streamer> = Some(stream);

    fn run(&self, cx: &Context) -> Result<News> {
        let known = cx.call.session(|session| {
            session.event_cursor.take_if(|cursor| !self.stream.is_empty() && cursor.stream == self.stream)
        });
        let mut cursor = match known {
            Some(cursor) => cursor,
            None => look(cx, &self.stream, None)?,
        };
        let events = cx.call.retry(cx.call.deadline, || {
            let now = look(cx, &self.stream, Some(&cursor))?;
            let events = events_between(cx, &cursor, &now);
            let pid = now.view.as_ref().map_or(0, |view| view.root.pid);
            cursor = now;
            Ok(if events.is_empty() { Err((Error::new(Code::NotFound, "", ""), pid)) } else { Ok(events) })
        });
        cx.call.session(|session| session.event_cursor = Some(cursor));
        match events {
            Ok(events) => Ok(News { events }),
            // The time ran out with nothing to tell.
            Err(error) if error.code == Code::NotFound => Ok(News::default()),
            Err(error) => Err(error),
        }
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Opened { window } => writeln!(f, "opened {window}"),
            Self::Closed { window } => writeln!(f, "closed {window}"),
            Self::Retitled { window } => writeln!(f, "retitled {window}"),
            Self::Notified { notification } => writeln!(f, "notified {notification}"),
            Self::Element(change) => change.fmt(f),
            Self::Omitted { count } => writeln!(f, "… {count} more changed: snapshot"),
        }
    }
}

impl Display for News {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.events.is_empty() {
            writeln!(f, "nothing happened")
        } else {
            self.events.iter().try_for_each(|event| event.fmt(f))
        }
    }
}
