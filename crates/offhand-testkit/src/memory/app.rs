//! Describing an app before it runs.

use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Node, Route, Span, Traits};
use serde_json::Value;

use super::load::load;
use super::ui::{Event, Ui};
use super::widgets::Widget;

/// An app that has yet to be opened.
#[must_use]
pub struct App(pub(super) Ui);

impl App {
    /// One with this window.
    pub fn new(name: &str, window: Widget) -> Self {
        let mut ui = Ui::new(name);
        ui.open(window);
        Self(ui)
    }

    /// One with the windows in the output of `snapshot --raw --all --json`. The key of each node is its name.
    pub fn from_snapshot(json: &str) -> Self {
        let (name, surfaces) = load(json);
        let mut ui = Ui::new(&name);
        for surface in surfaces {
            ui.add_surface(surface);
        }
        Self(ui)
    }

    /// Handles an event of the control with this key, in place of any earlier handler.
    pub fn on(mut self, event: Event, key: &str, handler: impl Fn(&mut Ui) + Send + Sync + 'static) -> Self {
        self.0.behaviour.handlers.insert((event, key.into()), Arc::new(handler));
        self
    }

    /// Does something before it is opened, such as starting a clock.
    pub fn on_start(mut self, work: impl FnOnce(&mut Ui)) -> Self {
        work(&mut self.0);
        self
    }

    /// Makes it a page that runs scripts.
    pub fn on_script(mut self, handler: impl Fn(&mut Ui, &str) -> Value + Send + Sync + 'static) -> Self {
        self.0.behaviour.script = Some(Arc::new(handler));
        self
    }

    /// Gives the text of a control styles.
    pub fn styled(mut self, key: &str, spans: Vec<Span>) -> Self {
        self.0.behaviour.styles.insert(key.into(), spans);
        self
    }

    /// Its toolkit takes nothing by these routes.
    pub fn declining(mut self, routes: &[Route]) -> Self {
        self.0.behaviour.declined.extend(routes);
        self
    }

    /// Its fields and combo boxes take a value only from keys, as on Linux.
    pub fn needing_keys(mut self) -> Self {
        self.0.behaviour.needs_keys = true;
        for surface in &mut self.0.surfaces {
            mark_fields(&mut surface.root);
        }
        self
    }

    /// Each call that acts is carried out, and then fails as if no answer had come.
    pub fn losing_replies(mut self) -> Self {
        self.0.behaviour.loses_replies = true;
        self
    }

    /// It says that it has caught up whenever it is asked, and notes that among what it has received.
    pub fn catching_up(mut self) -> Self {
        self.0.behaviour.tells_catching_up = true;
        self
    }

    /// Its toolkit sits on each press for this long, and says so.
    pub fn lagging(mut self, lag: Duration) -> Self {
        self.0.behaviour.lag = lag;
        self
    }
}

fn mark_fields(node: &mut Node) {
    if node.has(Traits::EDITABLE) {
        node.traits |= Traits::NEEDS_KEYS;
    }
    node.children.iter_mut().for_each(mark_fields);
}
