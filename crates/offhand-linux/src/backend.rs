//! The platform's traits, each method passed on to the module that does it.

use std::ffi::OsString;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use offhand_core::{
    Accessibility, Action, Capability, Clip, ClipKind, Clipboard, Clipboards, Deadline, Delivery, Exit, Frame, Hearing,
    Held, Input, InputDevices, InstalledApp, LaunchSpec, Launcher, Limits, LogError, Monitor, Node, NodeId,
    Notification, NotificationCenter, Person, Platform, Point, Pulse, Result, Route, ScrollPosition, Span, Text,
    UserState, Window, WindowId, WindowOp, WindowSystem,
};

use crate::atspi::{self, Atspi, TreeReader};
use crate::display::{Display, on_either};
use crate::input::{InputContext, InputHistory};
use crate::notifications::Notifications;
use crate::process::Exits;
use crate::wayland::Wayland;
use crate::x11::{self, X11, X11Input};
use crate::{devtools, doctor, input, installed, launch, session};

/// How long input that is under way gets to end as the service stops.
const SHUT_DOWN_TIME: Duration = Duration::from_secs(3);

/// Readies the process, and gives the arguments to parse. A process that the back end has started for a job of its own
/// does that here, and exits.
pub fn prepare(args: Vec<OsString>) -> Result<Vec<OsString>> {
    atspi::hold_connection_if_asked(&args);
    Ok(args)
}

/// The desktop that this process's environment names.
pub struct Linux {
    display: Display,
    atspi: Arc<Atspi>,
    trees: TreeReader,
    notifications: Arc<Notifications>,
    pulse: Arc<Pulse>,
    input_history: InputHistory,
    exits: Arc<Exits>,
}

impl Linux {
    /// Connects to the display. The accessibility bus is joined when it is first needed. `data` is the folder in which
    /// the person's consent to input is remembered.
    pub fn connect(data: &Path) -> Result<Self> {
        let pulse = Arc::new(Pulse::default());
        let notifications = Arc::<Notifications>::default();
        let atspi;
        let display;
        if let Some(compositor) = session::own_compositor() {
            atspi = Arc::new(Atspi::new(|| None, pulse.clone())?);
            let wayland = Wayland::connect(compositor, data, atspi.clone(), notifications.clone(), pulse.clone())?;
            display = Display::Wayland(wayland.into());
        } else {
            let x11 = X11::connect(pulse.clone())?;
            display = Display::X11(x11.clone(), X11Input::connect(x11.clone())?);
            atspi = Arc::new(Atspi::new(move || x11.accessibility_bus(), pulse.clone())?);
        }
        let trees = TreeReader::new(atspi.clone());
        Ok(Self {
            display,
            atspi,
            trees,
            notifications,
            pulse,
            input_history: InputHistory::default(),
            exits: Arc::default(),
        })
    }

    fn input_context(&self) -> InputContext<'_> {
        InputContext {
            display: &self.display,
            atspi: &self.atspi,
            trees: &self.trees,
            pulse: &self.pulse,
            history: &self.input_history,
        }
    }

    fn try_action(&self, node: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery> {
        let presses = matches!(action, Action::Activate | Action::Expand(true));
        if self.display.is_wayland() && presses && self.atspi.opens_popup(node, deadline)? {
            return Ok(Delivery::declined("Wayland opens a menu only for real input"));
        }
        if *action == Action::Activate && input::needs_click(self.input_context(), node, deadline)? {
            return Ok(Delivery::declined("only a click takes the focus from the field that was typed into"));
        }
        if let Display::X11(_, input) = &self.display {
            input.end_typing(deadline);
        }
        self.atspi.act(node, action, deadline)
    }
}

/// Every route's answer passes through here, so that the log says why one was not taken.
fn logged(route: Route, delivery: Result<Delivery>) -> Result<Delivery> {
    match &delivery {
        Ok(Delivery::Declined(reason)) => tracing::debug!("the route {route} is declined: {reason}"),
        Ok(Delivery::Unsuited) => tracing::debug!("the route {route} does not suit the app's toolkit"),
        Ok(Delivery::Sent { .. }) | Err(_) => {}
    }
    delivery
}

impl WindowSystem for Linux {
    fn windows(&self) -> Result<Vec<Window>> {
        self.display.windows()
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        match &self.display {
            Display::X11(x11, _) => x11.monitors().map_err(Into::into),
            Display::Wayland(wayland) => Ok(wayland.monitors()),
        }
    }

    fn manage(&self, window: &Window, op: WindowOp) -> Result<()> {
        if op == WindowOp::Kill { self.exits.kill(window.pid) } else { self.display.manage(window, op) }
    }

    fn capture(&self, window: &Window, deadline: Deadline) -> Result<Frame> {
        self.capture_without(window, &|_| true, deadline)
    }

    fn capture_without(
        &self,
        window: &Window,
        is_hidden: &dyn Fn(&Window) -> bool,
        deadline: Deadline,
    ) -> Result<Frame> {
        match &self.display {
            Display::X11(x11, _) => x11.capture(window, deadline).map_err(Into::into),
            Display::Wayland(wayland) => wayland.capture(window, is_hidden, deadline),
        }
    }

    fn captures_quietly(&self) -> bool {
        !matches!(&self.display, Display::Wayland(wayland) if wayland.captures_by_portal())
    }
}

impl Launcher for Linux {
    fn is_working(&self, pid: u32) -> bool {
        crate::process::is_working(pid)
    }

    fn installed(&self) -> Vec<InstalledApp> {
        installed::all()
    }

    fn shortcut(&self, file: &Path) -> Option<InstalledApp> {
        installed::read(file)
    }

    fn launch(&self, spec: &LaunchSpec, deadline: Deadline) -> Result<WindowId> {
        // An app looks for the bus only once, and joining starts it. Without one the app still has its window.
        self.atspi.join(deadline).or_log("start the accessibility bus for an app");
        launch::launch(&self.display, &self.pulse, &self.exits, spec, deadline)
    }

    fn exit(&self, pid: u32, deadline: Deadline) -> Exit {
        self.exits.of(pid, &self.pulse, deadline)
    }
}

impl Accessibility for Linux {
    fn has_caught_up(&self, window: &Window, deadline: Deadline) -> bool {
        // Input takes its own way through a Wayland compositor, and a ping may overtake it.
        !self.display.is_wayland()
            && self.atspi.toolkit(window.pid, deadline).input.works_in_one_thread
            && self.atspi.ping(window.pid, deadline).is_ok()
            && crate::process::is_still(window.pid)
    }

    fn fetch(&self, window: &Window, limits: &Limits, deadline: Deadline) -> Result<Node> {
        self.exits.watch(window.pid);
        self.trees.fetch(&self.display, window, limits, deadline)
    }

    fn text(&self, node: &NodeId, range: Range<usize>, deadline: Deadline) -> Result<Text> {
        self.atspi.text(node, range, deadline)
    }

    fn styles(&self, node: &NodeId, deadline: Deadline) -> Result<Vec<Span>> {
        self.atspi.styles(node, deadline)
    }

    fn scrolled(&self, node: &NodeId, deadline: Deadline) -> Result<Option<ScrollPosition>> {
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
        self.trees.node_at(&self.display, window, point, deadline)
    }

    fn focus_among(&self, window: &Window, nodes: &[NodeId], deadline: Deadline) -> Result<Option<NodeId>> {
        input::focus_among(self.input_context(), window, nodes, deadline)
    }

    fn focused_field(&self, window: &Window, deadline: Deadline) -> Result<Option<NodeId>> {
        self.atspi.focused_field(window.pid, deadline)
    }

    fn act(&self, node: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery> {
        logged(Route::Semantic, self.try_action(node, action, deadline))
    }

    fn script(&self, window: &Window, expression: &str, deadline: Deadline) -> Result<serde_json::Value> {
        devtools::page(window, deadline)?.evaluate(expression)
    }

    fn pulse(&self) -> &Pulse {
        &self.pulse
    }
}

impl InputDevices for Linux {
    fn input(&self, window: &Window, steps: &[Input], route: Route, deadline: Deadline) -> Result<Delivery> {
        logged(route, input::send(self.input_context(), window, steps, route, deadline))
    }

    fn leave_field(
        &self,
        window: &Window,
        field: &NodeId,
        next: Option<&NodeId>,
        deadline: Deadline,
    ) -> Result<Delivery> {
        let delivery = input::leave_field(self.input_context(), window, field, next, deadline)?;
        tracing::debug!(?delivery, "taking the focus from a field");
        Ok(delivery)
    }

    fn release_held(&self, window: WindowId, held: &[Held], route: Route) {
        match &self.display {
            Display::X11(_, input) => input.release_held(window, held, route),
            Display::Wayland(wayland) => wayland.release_held(held),
        }
    }

    fn user_state(&self) -> Result<UserState> {
        on_either!(self.display, user_state())
    }

    fn watch_person(&self, person: Arc<dyn Person>) {
        match &self.display {
            Display::X11(_, input) => input.watch_person(person),
            Display::Wayland(wayland) => wayland.watch_person(person),
        }
        self.atspi.runtime.block_on(self.notifications.clone().listen(self.pulse.clone()));
    }

    fn can_hear(&self) -> bool {
        matches!(self.display, Display::X11(..))
    }

    fn overhear(&self, pid: u32) -> Result<Hearing> {
        let Display::X11(x11, _) = &self.display else { return Err(Hearing::unsupported()) };
        Ok(x11::overhear(x11, pid)?)
    }

    fn catch_pointer(&self) -> Result<Hearing> {
        let Display::X11(x11, _) = &self.display else { return Err(Hearing::unsupported()) };
        Ok(x11::catch_pointer(x11)?)
    }
}

impl Clipboards for Linux {
    fn clipboard(&self, deadline: Deadline) -> Result<Clipboard> {
        on_either!(self.display, clipboard(deadline))
    }

    fn clip(&self, kind: ClipKind, deadline: Deadline) -> Result<Clip> {
        on_either!(self.display, clip(kind, deadline))
    }

    fn set_clipboard(&self, clip: Option<&Clip>, from: Option<&str>) -> Result<()> {
        on_either!(self.display, set_clipboard(clip, from))
    }
}

impl NotificationCenter for Linux {
    fn notifications(&self) -> Result<Vec<Notification>> {
        self.notifications.showing()
    }

    fn answer(&self, notification: u64, action: Option<&str>, deadline: Deadline) -> Result<bool> {
        self.atspi.runtime.block_on(self.notifications.answer(notification, action, deadline))
    }
}

impl Platform for Linux {
    fn capabilities(&self, windows: &[Window], repair: bool, deadline: Deadline) -> Vec<Capability> {
        doctor::examine(&self.display, &self.atspi, windows, repair, deadline)
    }

    fn wait_for_end(&self) {
        match &self.display {
            Display::X11(x11, _) => x11.wait_for_end(),
            Display::Wayland(wayland) => wayland.wait_for_end(),
        }
    }

    fn release(&self) {
        match &self.display {
            Display::X11(_, input) => input.shut_down(SHUT_DOWN_TIME),
            Display::Wayland(wayland) => wayland.shut_down(SHUT_DOWN_TIME),
        }
    }
}
