//! A running app, as its own handlers see it.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Exit, Node, NodeId, Route, Span, States, WindowId, WindowKind};
use serde_json::Value;

use super::surface::Surface;
use super::widgets::{Widget, key_of, unique_number};

/// What an app can have a handler for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// A button, check box or menu item was pressed.
    Press,
    /// A field's text or a combo box's option has changed.
    Change,
    /// An edited field has lost the focus, or has got Enter.
    Commit,
    /// A field has got Enter.
    Submit,
    /// A container has another selected child.
    Select,
    /// A chord that no control has was pressed. The key is the chord, such as `ctrl+g`.
    Shortcut,
    /// The window is asked to close. With a handler it does not close by itself.
    Close,
}

pub(super) type Handler = Arc<dyn Fn(&mut Ui) + Send + Sync>;
pub(super) type Task = Box<dyn FnOnce(&mut Ui) + Send>;
pub(super) type Timer = (Duration, Task);
pub(super) type ScriptHandler = Arc<dyn Fn(&mut Ui, &str) -> Value + Send + Sync>;

/// How an app and its toolkit differ from plain ones.
#[derive(Default)]
pub(super) struct Behaviour {
    pub handlers: HashMap<(Event, String), Handler>,
    pub script: Option<ScriptHandler>,
    pub styles: HashMap<String, Vec<Span>>,
    pub declined: Vec<Route>,
    pub needs_keys: bool,
    pub loses_replies: bool,
    pub lag: Duration,
    pub tells_catching_up: bool,
}

/// A running app. Its methods name a control by its key, and panic if no window has it.
pub struct Ui {
    pub(super) name: String,
    pub(super) pid: u32,
    /// From back to front.
    pub(super) surfaces: Vec<Surface>,
    pub(super) behaviour: Behaviour,
    pub(super) log_file: PathBuf,
    pub(super) received: Vec<String>,
    pub(super) selections: HashMap<NodeId, Range<usize>>,
    /// The field that has been edited and not committed.
    pub(super) edited: Option<NodeId>,
    /// The nodes whose text the app has set since the desktop last looked.
    pub(super) rewritten: Vec<NodeId>,
    pub(super) timers: Vec<Timer>,
    /// What the app does as soon as it has been read.
    pub(super) after_reading: Option<Task>,
    pub(super) is_hung: bool,
    pub(super) exit: Exit,
}

impl Ui {
    pub(super) fn new(name: &str) -> Self {
        Self {
            name: name.into(),
            pid: unique_number() as u32,
            surfaces: Vec::new(),
            behaviour: Behaviour::default(),
            log_file: PathBuf::new(),
            received: Vec::new(),
            selections: HashMap::new(),
            edited: None,
            rewritten: Vec::new(),
            timers: Vec::new(),
            after_reading: None,
            is_hung: false,
            exit: Exit::Running,
        }
    }

    /// A control. Of several with this key it is the first in the front window.
    #[track_caller]
    pub fn node(&self, key: &str) -> &Node {
        let mut all = self.surfaces.iter().rev().flat_map(|surface| surface.root.walk());
        all.find(|node| key_of(&node.id) == key).unwrap_or_else(|| panic!("{} has no {key}", self.name))
    }

    /// The same, to be changed.
    #[track_caller]
    pub fn node_mut(&mut self, key: &str) -> &mut Node {
        let id = self.node(key).id.clone();
        self.get_mut(&id).unwrap()
    }

    /// Its value, else its name.
    #[track_caller]
    pub fn text(&self, key: &str) -> String {
        self.node(key).text().into()
    }

    /// Sets its value if it has one, else its name. No handler runs.
    #[track_caller]
    pub fn set_text(&mut self, key: &str, text: &str) {
        let node = self.node_mut(key);
        *node.value.as_mut().unwrap_or(&mut node.name) = text.into();
        let id = node.id.clone();
        self.rewritten.push(id);
    }

    /// Sets or clears a state.
    #[track_caller]
    pub fn set_state(&mut self, key: &str, state: States, on: bool) {
        self.node_mut(key).states.set(state, on);
    }

    /// Adds a child at the end.
    #[track_caller]
    pub fn add(&mut self, key: &str, child: Widget) {
        self.node_mut(key).children.push(child.0);
    }

    /// Takes a control away.
    #[track_caller]
    pub fn remove(&mut self, key: &str) {
        let parent = self.node(key).parent.clone();
        self.get_mut(&parent).unwrap().children.retain(|child| key_of(&child.id) != key);
    }

    /// Opens a window, or a dialog of the front window. It takes the focus.
    pub fn open(&mut self, window: Widget) {
        self.add_surface(Surface::built(window));
    }

    /// Appends a line to the app's log.
    pub fn log(&self, entry: Value) {
        let mut file = std::fs::File::options().create(true).append(true).open(&self.log_file).unwrap();
        file.write_all(format!("{entry}\n").as_bytes()).unwrap();
    }

    /// Does something later, also while the app hangs.
    pub fn after(&mut self, delay: Duration, work: impl FnOnce(&mut Self) + Send + 'static) {
        self.timers.push((delay, Box::new(work)));
    }

    /// Does something just after the next reading, which is thus outdated before anyone has looked at it.
    pub fn after_next_reading(&mut self, work: impl FnOnce(&mut Self) + Send + 'static) {
        self.after_reading = Some(Box::new(work));
    }

    /// Stops answering.
    pub fn hang(&mut self) {
        self.is_hung = true;
    }

    /// Answers again.
    pub fn wake(&mut self) {
        self.is_hung = false;
    }

    /// Ends as it means to.
    pub fn quit(&mut self) {
        self.surfaces.clear();
        self.exit = Exit::Clean;
    }

    /// Ends as if it were killed.
    pub fn die(&mut self) {
        self.surfaces.clear();
        self.exit = Exit::Failed("SIGKILL".into());
    }

    pub(super) fn add_surface(&mut self, mut surface: Surface) {
        surface.window.app = self.name.clone();
        surface.window.pid = self.pid;
        if surface.window.kind != WindowKind::Normal {
            surface.window.owner = self.surfaces.last().map(|front| front.window.id);
        }
        self.surfaces.push(surface);
    }

    /// The app ends with its last window.
    pub(super) fn close(&mut self, window: WindowId) {
        self.surfaces.retain(|surface| surface.window.id != window);
        if self.surfaces.is_empty() && self.exit == Exit::Running {
            self.quit();
        }
    }

    pub(super) fn surface(&self, window: WindowId) -> Option<&Surface> {
        self.surfaces.iter().find(|surface| surface.window.id == window)
    }

    pub(super) fn surface_mut(&mut self, window: WindowId) -> Option<&mut Surface> {
        self.surfaces.iter_mut().find(|surface| surface.window.id == window)
    }

    pub(super) fn surface_of(&self, id: &NodeId) -> Option<&Surface> {
        self.surfaces.iter().find(|surface| surface.get(id).is_some())
    }

    pub(super) fn get(&self, id: &NodeId) -> Option<&Node> {
        self.surfaces.iter().find_map(|surface| surface.get(id))
    }

    pub(super) fn get_mut(&mut self, id: &NodeId) -> Option<&mut Node> {
        self.surfaces.iter_mut().find_map(|surface| surface.get_mut(id))
    }

    /// The node, then its ancestors.
    pub(super) fn lineage(&self, id: &NodeId) -> impl Iterator<Item = &Node> {
        std::iter::successors(self.get(id), |node| self.get(&node.parent))
    }

    /// Runs a handler. False if there is none.
    pub(super) fn emit(&mut self, event: Event, key: &str) -> bool {
        let Some(handler) = self.behaviour.handlers.get(&(event, key.into())).cloned() else { return false };
        if self.exit == Exit::Running {
            handler(self);
        }
        true
    }
}
