//! The desktop as the engine sees it.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use offhand_core::{
    Accessibility, Action, Capability, Clip, ClipKind, Clipboard, Clipboards, Code, Deadline, Delivery, Error, Exit,
    Frame, Held, Input, InputDevices, InstalledApp, LaunchSpec, Launcher, Limits, Monitor, Node, NodeId, Notification,
    NotificationCenter, Person, Platform, Point, Pulse, Result, Route, ScrollPosition, Span, States, Text, UserState,
    Window, WindowId, WindowOp, WindowSystem,
};
use serde_json::Value;

use super::desktop::MemoryDesktop;
use super::keyboard::Copied;
use super::state::{SCREEN, State};
use super::surface::{LINE, Surface, last_first_row};
use super::ui::Ui;
use super::widgets::key_of;
use super::{actions, controls, fetch, paint};

const PERSONS_POINTER: Point = Point { x: 1500, y: 900 };

fn stale() -> Error {
    Error::new(Code::StaleRef, "the element has gone", "take a new snapshot")
}

fn closed() -> Error {
    Error::new(Code::WindowNotFound, "the window has closed", "run `windows`")
}

fn unresponsive() -> Error {
    Error::new(Code::AppUnresponsive, "the app does not answer", "wait and try again")
}

/// The name of an action without its arguments.
fn name_of(action: &Action) -> String {
    format!("{action:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

/// What a call that has been carried out returns.
fn sent(ui: &Ui) -> Result<Delivery> {
    if ui.behaviour.loses_replies {
        return Err(unresponsive().after_sending());
    }
    Ok(Delivery::Sent { lag: ui.behaviour.lag })
}

fn kind_of(clip: &Clip) -> ClipKind {
    match clip {
        Clip::Text(_) => ClipKind::Text,
        Clip::Image(_) => ClipKind::Image,
        Clip::Files(_) => ClipKind::Files,
        Clip::Native(_) => ClipKind::Native,
    }
}

impl MemoryDesktop {
    /// Reads an app once it answers.
    fn ask<T>(&self, pid: u32, deadline: Deadline, read: impl FnOnce(&Ui) -> Result<T>) -> Result<T> {
        let is_hung = |state: &mut State| state.apps[&pid].is_hung && state.apps[&pid].exit == Exit::Running;
        let mut state = self.state.lock();
        self.changed.wait_while_until(&mut state, is_hung, deadline.instant());
        if is_hung(&mut state) {
            return Err(unresponsive());
        }
        read(&state.apps[&pid])
    }

    fn ask_window<T>(&self, window: &Window, deadline: Deadline, read: impl FnOnce(&Ui, &Surface) -> T) -> Result<T> {
        self.ask(window.pid, deadline, |ui| ui.surface(window.id).map(|surface| read(ui, surface)).ok_or_else(closed))
    }

    fn ask_node<T>(&self, id: &NodeId, deadline: Deadline, read: impl FnOnce(&Ui, &Node) -> T) -> Result<T> {
        let owner = self.state.lock().apps.values().find(|ui| ui.get(id).is_some()).map(|ui| ui.pid);
        self.ask(owner.ok_or_else(stale)?, deadline, |ui| ui.get(id).map(|node| read(ui, node)).ok_or_else(stale))
    }

    fn change_app<T>(&self, pid: u32, work: impl FnOnce(&mut Ui) -> T) -> T {
        self.change(pid, |state| work(state.apps.get_mut(&pid).unwrap()))
    }
}

impl WindowSystem for MemoryDesktop {
    fn windows(&self) -> Result<Vec<Window>> {
        Ok(self.state.lock().windows())
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(vec![Monitor { area: SCREEN, scale: 1.0 }])
    }

    fn manage(&self, window: &Window, op: WindowOp) -> Result<()> {
        self.change(window.pid, |state| {
            state.window(window.id).ok_or_else(closed)?;
            state.manage(window, op);
            Ok(())
        })
    }

    fn capture(&self, window: &Window, _: Deadline) -> Result<Frame> {
        let state = self.state.lock();
        let surface = state.apps[&window.pid].surface(window.id).ok_or_else(closed)?;
        if surface.window.minimized {
            return Err(Error::new(Code::WindowMinimized, "the window is minimized", "restore it"));
        }
        Ok(paint::frame(surface))
    }
}

impl Launcher for MemoryDesktop {
    fn installed(&self) -> Vec<InstalledApp> {
        self.installed.lock().iter().map(|(entry, _)| entry.clone()).collect()
    }

    fn shortcut(&self, _: &Path) -> Option<InstalledApp> {
        None
    }

    fn launch(&self, spec: &LaunchSpec, _: Deadline) -> Result<WindowId> {
        let installed = self.installed.lock();
        let Some((_, factory)) = installed.iter().find(|(entry, _)| Path::new(&spec.program).ends_with(&entry.program))
        else {
            return Err(Error::new(Code::NotFound, "there is no such program", "see `apps --installed`"));
        };
        let app = factory(&spec.args);
        let window = app.0.surfaces[0].window.id;
        self.open_with_log(app, spec.args.first().map_or("log", String::as_str));
        Ok(window)
    }

    fn exit(&self, pid: u32, _: Deadline) -> Exit {
        self.state.lock().apps.get(&pid).map_or(Exit::Unknown, |ui| ui.exit.clone())
    }
}

impl Accessibility for MemoryDesktop {
    fn has_caught_up(&self, window: &Window, _: Deadline) -> bool {
        let mut state = self.state.lock();
        let Some(ui) = state.apps.get_mut(&window.pid).filter(|ui| ui.behaviour.tells_catching_up) else {
            return false;
        };
        ui.received.push("caught up?".into());
        true
    }

    fn fetch(&self, window: &Window, limits: &Limits, deadline: Deadline) -> Result<Node> {
        let tree = self.ask_window(window, deadline, |_, surface| fetch::tree(surface, limits))?;
        let task = self.state.lock().apps.get_mut(&window.pid).and_then(|ui| ui.after_reading.take());
        if let Some(task) = task {
            self.change_app(window.pid, task);
        }
        Ok(tree)
    }

    fn text(&self, id: &NodeId, range: Range<usize>, deadline: Deadline) -> Result<Text> {
        self.ask_node(id, deadline, |ui, node| {
            let readable = if node.is(States::SECRET) { "" } else { node.text() };
            let content = readable.chars().take(range.end).skip(range.start).collect();
            Text { content, length: node.text().chars().count(), selection: controls::selection(ui, id) }
        })
    }

    fn styles(&self, id: &NodeId, deadline: Deadline) -> Result<Vec<Span>> {
        self.ask_node(id, deadline, |ui, _| ui.behaviour.styles.get(key_of(id)).cloned().unwrap_or_default())
    }

    fn scrolled(&self, id: &NodeId, deadline: Deadline) -> Result<Option<ScrollPosition>> {
        let pixels = |rows: usize| [0.0, rows as f64 * f64::from(LINE)];
        self.ask_node(id, deadline, |ui, _| {
            let table = controls::scroller(ui, id)?;
            let first_row = ui.surface_of(id)?.first_row(table);
            Some(ScrollPosition { at: pixels(first_row), end: pixels(last_first_row(table)) })
        })
    }

    fn cells(&self, id: &NodeId, rows: Range<usize>, columns: Range<usize>, deadline: Deadline) -> Result<Vec<Node>> {
        self.ask_node(id, deadline, |ui, table| fetch::rows(ui.surface_of(id).unwrap(), table, rows, columns))
    }

    fn node_at(&self, window: &Window, point: Point, deadline: Deadline) -> Result<Vec<NodeId>> {
        self.ask_window(window, deadline, |ui, surface| {
            let lineage = surface.node_at(point).into_iter().flat_map(|hit| ui.lineage(&hit.id));
            lineage.map(|node| node.id.clone()).collect()
        })
    }

    fn focus_among(&self, window: &Window, nodes: &[NodeId], deadline: Deadline) -> Result<Option<NodeId>> {
        let focused = self.ask_window(window, deadline, |_, surface| surface.focused().map(|node| node.id.clone()))?;
        Ok(focused.filter(|id| nodes.contains(id)))
    }

    fn act(&self, id: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery> {
        let (pid, is_taken) = self.ask_node(id, deadline, |ui, node| {
            (ui.pid, !ui.behaviour.declined.contains(&Route::Semantic) && actions::is_offered(ui, node, action))
        })?;
        if !is_taken {
            return Ok(Delivery::declined("it has no such action"));
        }
        self.change_app(pid, |ui| {
            ui.get(id).ok_or_else(stale)?;
            ui.received.push(format!("semantic {} {}", name_of(action), key_of(id)));
            actions::perform(ui, id, action);
            sent(ui)
        })
    }

    fn script(&self, window: &Window, expression: &str, deadline: Deadline) -> Result<Value> {
        let handler = self.ask_window(window, deadline, |ui, _| ui.behaviour.script.clone())?;
        let handler = handler.ok_or_else(|| Error::unsupported("the window has no page", "use `snapshot`"))?;
        self.change_app(window.pid, |ui| {
            ui.received.push(format!("semantic Script {expression}"));
            Ok(handler(ui, expression))
        })
    }

    fn pulse(&self) -> &Pulse {
        &self.pulse
    }
}

impl InputDevices for MemoryDesktop {
    fn input(&self, window: &Window, steps: &[Input], route: Route, deadline: Deadline) -> Result<Delivery> {
        if self.ask_window(window, deadline, |ui, _| ui.behaviour.declined.contains(&route))? {
            return Ok(Delivery::declined(format!("its toolkit takes no {route} input")));
        }
        if route == Route::Foreground {
            self.manage(window, WindowOp::Focus)?;
        }
        for step in steps {
            if self.person.get().is_some_and(|person| person.stops_input()) {
                self.state.lock().held.clear();
                return Err(Error::new(Code::Paused, "the input was stopped", "wait for the person").after_sending());
            }
            self.change(window.pid, |state| state.deliver(window, step, route));
        }
        sent(&self.state.lock().apps[&window.pid])
    }

    fn leave_field(&self, window: &Window, field: &NodeId, next: Option<&NodeId>, limit: Deadline) -> Result<Delivery> {
        if self.ask_window(window, limit, |ui, _| ui.behaviour.declined.contains(&Route::Semantic))? {
            return Ok(Delivery::declined("only Tab leaves a field"));
        }
        self.change_app(window.pid, |ui| {
            ui.received.push(format!("semantic Leave {}", key_of(field)));
            controls::blur(ui, field);
            if let Some(next) = next {
                controls::focus(ui, next);
            }
        });
        Ok(Delivery::SENT)
    }

    fn release_held(&self, _: WindowId, held: &[Held], _: Route) {
        self.state.lock().held.retain(|down| !held.contains(down));
    }

    fn user_state(&self) -> Result<UserState> {
        Ok(UserState { pointer: PERSONS_POINTER, focus: self.state.lock().focus })
    }

    fn watch_person(&self, person: Arc<dyn Person>) {
        assert!(self.person.set(person).is_ok(), "the desktop is served twice");
    }
}

impl Clipboards for MemoryDesktop {
    fn clipboard(&self, _: Deadline) -> Result<Clipboard> {
        let Some(copied) = self.state.lock().clipboard.clone() else { return Ok(Clipboard::default()) };
        Ok(Clipboard {
            kinds: vec![kind_of(&copied.clip), ClipKind::Native],
            from: copied.from,
            ..Clipboard::default()
        })
    }

    /// What is copied has one form, which is also its native one.
    fn clip(&self, kind: ClipKind, _: Deadline) -> Result<Clip> {
        match &self.state.lock().clipboard {
            Some(copied) if kind == ClipKind::Native || kind == kind_of(&copied.clip) => Ok(copied.clip.clone()),
            _ => Err(Error::new(Code::NotFound, "the clipboard has no such thing", "copy it first")),
        }
    }

    fn set_clipboard(&self, clip: Option<&Clip>, from: Option<&str>) -> Result<()> {
        self.state.lock().clipboard = clip.map(|clip| Copied { clip: clip.clone(), from: from.map(String::from) });
        Ok(())
    }
}

impl NotificationCenter for MemoryDesktop {
    fn notifications(&self) -> Result<Vec<Notification>> {
        Ok(self.state.lock().notifications.clone())
    }

    fn answer(&self, notification: u64, action: Option<&str>, _: Deadline) -> Result<bool> {
        let mut state = self.state.lock();
        state.notifications.retain(|shown| shown.id != notification);
        state.answers.push((notification, action.map(String::from)));
        Ok(true)
    }
}

impl Platform for MemoryDesktop {
    fn capabilities(&self, windows: &[Window], _: bool, deadline: Deadline) -> Vec<Capability> {
        let check = |window: &Window| {
            let answer = self.ask_window(window, deadline, |_, _| "it answers".into());
            Capability::checked(&format!("app {}", window.app), answer)
        };
        windows.iter().map(check).collect()
    }

    /// It lasts as long as its process.
    fn wait_for_end(&self) {
        loop {
            std::thread::park();
        }
    }

    fn release(&self) {
        self.state.lock().held.clear();
    }
}
