//! The Linux back end of offhand: trees and actions through AT-SPI; windows, input and pixels through X11.
//!
//! This crate is internal: only what the `offhand` crate re-exports is a stable interface.

#![cfg(target_os = "linux")]

mod atspi;
pub mod desktop;
mod devtools;
mod discover;
mod doctor;
pub mod host;
mod input;
mod installed;
pub mod keyring;
mod launch;
pub mod memory;
mod notifications;
mod process;
mod sys;
mod toolkit;
mod viewer;
mod x11;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use offhand_core::{
    Action, Capability, Clip, ClipKind, Clipboard, Code, Deadline, Delivery, Error, Frame, Held, Input, InstalledApp,
    LaunchSpec, Limits, Monitor, Node, NodeId, Notification, Person, Platform, Point, Pulse, Result, Route, Scrolled,
    Span, Text, UserState, Window, WindowId, WindowOp,
};
use parking_lot::Mutex;

use crate::atspi::Atspi;
pub use crate::discover::discover;
use crate::notifications::Notifications;
pub use crate::x11::Screen;
use crate::x11::{Devices, X11};

/// The desktop that this process's environment names.
pub struct Linux {
    x11: Arc<X11>,
    atspi: Atspi,
    /// Its lock is the one lock for real input.
    devices: Mutex<Devices>,
    notifications: Arc<Notifications>,
    pulse: Arc<Pulse>,
}

impl Linux {
    /// Connects to the display. The accessibility bus is joined when it is first needed.
    pub fn connect() -> Result<Self> {
        let pulse = Arc::new(Pulse::default());
        let x11 = X11::connect(pulse.clone())?;
        let devices = Mutex::new(Devices::connect()?);
        Ok(Self { atspi: Atspi::new(x11.clone(), pulse.clone())?, x11, devices, notifications: Arc::default(), pulse })
    }
}

impl Platform for Linux {
    fn capabilities(&self, windows: &[Window], repair: bool, deadline: Deadline) -> Vec<Capability> {
        doctor::examine(self, windows, repair, deadline)
    }

    fn windows(&self) -> Result<Vec<Window>> {
        self.x11.windows()
    }

    fn installed(&self) -> Vec<InstalledApp> {
        installed::all()
    }

    fn shortcut(&self, file: &Path) -> Option<InstalledApp> {
        installed::read(file)
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        self.x11.monitors()
    }

    fn launch(&self, spec: &LaunchSpec, deadline: Deadline) -> Result<WindowId> {
        launch::launch(self, spec, deadline)
    }

    fn manage(&self, window: &Window, op: WindowOp) -> Result<()> {
        if op == WindowOp::Kill { process::kill(window.pid) } else { self.x11.manage(window, op) }
    }

    fn fetch(&self, window: &Window, limits: &Limits, deadline: Deadline) -> Result<Node> {
        self.atspi.fetch(window, limits, deadline)
    }

    fn text(&self, node: &NodeId, range: Range<usize>, deadline: Deadline) -> Result<Text> {
        self.atspi.text(node, range, deadline)
    }

    fn styles(&self, node: &NodeId, deadline: Deadline) -> Result<Vec<Span>> {
        self.atspi.styles(node, deadline)
    }

    fn scrolled(&self, node: &NodeId, deadline: Deadline) -> Result<Option<Scrolled>> {
        self.atspi.scrolled(node, deadline)
    }

    fn cells(
        &self,
        table: &NodeId,
        rows: Range<usize>,
        columns: Range<usize>,
        deadline: Deadline,
    ) -> Result<Vec<Node>> {
        self.atspi.cells(table, rows, columns, deadline)
    }

    fn node_at(&self, window: &Window, point: Point, deadline: Deadline) -> Result<Vec<NodeId>> {
        self.atspi.node_at(window, point, deadline)
    }

    fn focus_among(&self, window: &Window, nodes: &[NodeId], deadline: Deadline) -> Result<Option<NodeId>> {
        input::focus_among(self, window, nodes, deadline)
    }

    fn act(&self, node: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery> {
        self.atspi.act(node, action, deadline)
    }

    fn input(&self, window: &Window, steps: &[Input], route: Route, deadline: Deadline) -> Result<Delivery> {
        input::send(self, window, steps, route, deadline)
    }

    fn let_go(&self, window: WindowId, held: &[Held], route: Route) {
        self.devices.lock().let_go(&self.x11, x11::xid(window), held, route);
    }

    fn script(&self, window: &Window, expression: &str, deadline: Deadline) -> Result<serde_json::Value> {
        devtools::Page::open(window, deadline)?.evaluate(expression)
    }

    fn clipboard(&self, deadline: Deadline) -> Result<Clipboard> {
        self.x11.clipboard(deadline)
    }

    fn clip(&self, kind: ClipKind, deadline: Deadline) -> Result<Clip> {
        self.x11.clip(kind, deadline)
    }

    fn set_clipboard(&self, clip: Option<&Clip>, from: Option<&str>) -> Result<()> {
        self.x11.set_clipboard(clip, from)
    }

    fn notifications(&self) -> Result<Vec<Notification>> {
        self.notifications.showing()
    }

    fn answer(&self, notification: u64, action: Option<&str>, deadline: Deadline) -> Result<bool> {
        self.atspi.runtime.block_on(self.notifications.answer(notification, action, deadline))
    }

    fn capture(&self, window: &Window, deadline: Deadline) -> Result<Frame> {
        self.x11.capture(window, deadline)
    }

    fn user_state(&self) -> Result<UserState> {
        self.x11.user_state()
    }

    fn attend(&self, person: Arc<dyn Person>) {
        self.devices.lock().attend(person);
        self.atspi.runtime.block_on(self.notifications.clone().listen(self.pulse.clone()));
    }

    fn pulse(&self) -> &Pulse {
        &self.pulse
    }

    fn wait_for_end(&self) {
        self.x11.wait_for_end();
    }

    fn release(&self) {
        // Input under way gets to put the keymap back and take its seat away, and no more begins.
        std::mem::forget(self.devices.try_lock_for(std::time::Duration::from_secs(3)));
    }
}

fn unresponsive() -> Error {
    Error::new(
        Code::AppUnresponsive,
        "the app did not answer in time",
        "it is busy or hung: wait and try again with a longer --timeout, or end it with `quit APP --force`",
    )
}

fn window_gone() -> Error {
    Error::new(Code::WindowNotFound, "the window has closed", "run `windows` to see what is open")
}
