//! The [`Platform`]: checks the rights for each call, and runs it within its deadline.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use offhand_backend::input::rest_time;
use offhand_core::{
    Accessibility, Action, Capability, Clip, ClipKind, Clipboard, Clipboards, Code, Deadline, Delivery, Error, Frame,
    Hearing, Held, Input, InputDevices, InstalledApp, LaunchSpec, Launcher, Limits, LogError, Monitor, Node, NodeId,
    Notification, NotificationCenter, Person, Platform, Point, Pulse, Result, Retry, Route, ScrollPosition, Span, Text,
    UserState, Window, WindowId, WindowOp, WindowSystem, escape,
};
use parking_lot::Mutex;

use crate::api::{Call, ClipboardAccess, Fault, Shell, WM_SYSCOMMAND, WindowInfo};
use crate::apps::Apps;
use crate::context::Context;
use crate::input::{Devices, addressed, foreground};
use crate::readers::{dispatch, merge};
use crate::rights::{MEDIUM, Rights};
use crate::{capture, classes, clipboard, devtools, focus, hearing, launch, notifications, paths, script, toplevel};

const SC_CLOSE: usize = 0xf060;
/// Stands for the system in calls that go to no one app.
const SYSTEM: u32 = 0;
/// Stands for the person in calls that ask where they work, which a stuck call to the system must not hold up.
const PERSON: u32 = u32::MAX;
/// How long calls that are given no deadline get.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(2);
/// Input gets this much time for each of its steps, beyond its deadline.
const STEP_TIME: Duration = Duration::from_millis(40);

pub struct Windows {
    shell: Arc<dyn Shell>,
    rights: Rights,
    apps: Apps,
    pulse: Arc<Pulse>,
    devices: Arc<Devices>,
    /// The version of the clipboard that this service has made, and whose content that is.
    filled: Mutex<Option<(u32, Option<String>)>>,
    notifications: Mutex<notifications::Numbers>,
}

fn window_gone() -> Error {
    Error::new(Code::WindowNotFound, "the window has closed", "run `windows` to see what is open")
}

impl Windows {
    pub fn new(shell: Arc<dyn Shell>, rights: Rights, pulse: Arc<Pulse>) -> Self {
        let devices = Arc::new(Devices::new(shell.clone()));
        Self {
            shell,
            rights,
            apps: Apps::default(),
            pulse,
            devices,
            filled: Mutex::default(),
            notifications: Mutex::default(),
        }
    }

    fn call<T: Send + 'static>(
        &self,
        pid: u32,
        deadline: Deadline,
        unfinished: Option<T>,
        work: impl FnOnce(&Context) -> Call<T> + Send + 'static,
    ) -> Result<T> {
        self.shell.note_activity();
        self.apps.call(self.shell.clone(), (pid, deadline), unfinished, work)
    }

    fn window_info(&self, id: WindowId) -> Result<WindowInfo> {
        self.shell.window_info(toplevel::hwnd(id)).filter(|info| toplevel::id(info) == id).ok_or_else(window_gone)
    }

    /// A window that is still there, and that this service may reach.
    fn permitted(&self, window: &Window) -> Result<WindowInfo> {
        let allowed = self.rights.check(&self.shell.process(window.pid));
        // A process that has ended has no rights to tell, so this comes second and counts first.
        let info = self.window_info(window.id)?;
        allowed?;
        Ok(info)
    }

    fn in_window<T: Send + 'static>(
        &self,
        window: &Window,
        deadline: Deadline,
        work: impl FnOnce(&Context, &WindowInfo) -> Call<T> + Send + 'static,
    ) -> Result<T> {
        let info = self.permitted(window)?;
        self.call(window.pid, deadline, None, move |cx| work(cx, &info)).map_err(|error| {
            match self.window_info(window.id) {
                Err(gone) if error.retry != Retry::Unsafe => gone,
                _ => error,
            }
        })
    }

    /// An id comes from a reading, for which the rights were checked.
    fn on_node<T: Send + 'static>(
        &self,
        node: &NodeId,
        deadline: Deadline,
        unfinished: Option<T>,
        work: impl FnOnce(&Context, &NodeId) -> Call<T> + Send + 'static,
    ) -> Result<T> {
        let pid = node.0.split(':').next().and_then(|pid| pid.parse().ok()).ok_or(Fault::Gone)?;
        let node = node.clone();
        self.call(pid, deadline, unfinished, move |cx| work(cx, &node))
    }

    /// The app that has filled the clipboard may take any time to hand its content over.
    fn on_clipboard<T: Send + 'static>(
        &self,
        deadline: Deadline,
        work: impl FnOnce(&Context, &dyn ClipboardAccess) -> Call<T> + Send + 'static,
    ) -> Result<T> {
        let shell = self.shell.clone();
        self.call(SYSTEM, deadline, None, move |cx| work(cx, &*shell.clipboard(deadline)?))
    }

    fn app(&self, pid: u32) -> String {
        paths::file_name(&self.shell.process(pid).path).to_owned()
    }
}

impl WindowSystem for Windows {
    fn windows(&self) -> Result<Vec<Window>> {
        self.shell.note_activity();
        let infos: Vec<WindowInfo> =
            self.shell.children(0).into_iter().filter_map(|hwnd| self.shell.window_info(hwnd)).collect();
        let mut names = HashMap::new();
        let all = toplevel::windows(&infos, self.shell.foreground(), |info| {
            let pid = toplevel::content_pid(&*self.shell, info);
            (pid, names.entry(pid).or_insert_with(|| self.app(pid)).clone())
        });
        self.apps.retain(|pid| pid == SYSTEM || pid == PERSON || names.contains_key(&pid));
        Ok(all)
    }

    fn monitors(&self) -> Result<Vec<Monitor>> {
        Ok(self.shell.monitors())
    }

    fn manage(&self, window: &Window, op: WindowOp) -> Result<()> {
        match op {
            // The person gets their focus back whatever they work in.
            WindowOp::Focus => {
                let shell = self.shell.clone();
                let hwnd = self.window_info(window.id)?.hwnd;
                self.call(window.pid, Deadline::after(DEFAULT_TIMEOUT), Some(()), move |cx| {
                    cx.begin_last_step()?;
                    shell.activate(hwnd);
                    Ok(())
                })
            }
            WindowOp::Close => {
                self.shell.post(self.permitted(window)?.hwnd, WM_SYSCOMMAND, SC_CLOSE, 0).map_err(Error::from)
            }
            WindowOp::Kill => {
                self.permitted(window)?;
                self.shell.kill(window.pid).map_err(Error::from)
            }
            _ => {
                let shell = self.shell.clone();
                self.in_window(window, Deadline::after(DEFAULT_TIMEOUT), move |cx, info| {
                    cx.begin_change()?;
                    shell.arrange(info, op)
                })
            }
        }
    }

    fn capture(&self, window: &Window, deadline: Deadline) -> Result<Frame> {
        let shell = self.shell.clone();
        // What a hung window last drew says nothing of its state.
        self.in_window(window, deadline, move |cx, info| {
            cx.ping(info.hwnd)?;
            capture::capture(&*shell, info, deadline)
        })?
    }
}

impl Launcher for Windows {
    fn installed(&self) -> Vec<InstalledApp> {
        let shell = self.shell.clone();
        let all = self.call(SYSTEM, Deadline::after(5 * DEFAULT_TIMEOUT), None, move |_| Ok(shell.start_menu()));
        let all = all.or_log("list the Start menu").unwrap_or_default();
        let mut ids = std::collections::HashSet::new();
        all.into_iter().filter_map(launch::app_of).filter(|app| ids.insert(app.id.to_lowercase())).collect()
    }

    fn shortcut(&self, file: &Path) -> Option<InstalledApp> {
        if !file.extension()?.eq_ignore_ascii_case("lnk") {
            return None;
        }
        launch::app_of(self.shell.shortcut(file)?)
    }

    fn launch(&self, spec: &LaunchSpec, deadline: Deadline) -> Result<WindowId> {
        // A program on a share that does not answer, or a Store app that hangs as it starts, holds the call up.
        let start = |spec: LaunchSpec| {
            let shell = self.shell.clone();
            self.call(SYSTEM, deadline.at_least(DEFAULT_TIMEOUT), None, move |cx| {
                let chromium = devtools::is_chromium(Path::new(&spec.program));
                cx.begin_change()?;
                Ok(shell.start(&spec, chromium))
            })?
        };
        launch::launch(self, &*self.shell, spec, start, deadline)
    }
}

impl Accessibility for Windows {
    fn fetch(&self, window: &Window, limits: &Limits, deadline: Deadline) -> Result<Node> {
        let limits = limits.clone();
        let tree = self.in_window(window, deadline, move |cx, info| merge::fetch(cx, info.hwnd, &limits));
        // It was hidden on its way out.
        tree.map_err(|error| if error.code == Code::StaleRef { window_gone() } else { error })
    }

    fn text(&self, node: &NodeId, range: Range<usize>, deadline: Deadline) -> Result<Text> {
        self.on_node(node, deadline, None, |cx, node| {
            let _selection = cx.share_selection()?;
            dispatch::text(cx, node, range)
        })
    }

    fn styles(&self, node: &NodeId, deadline: Deadline) -> Result<Vec<Span>> {
        self.on_node(node, deadline, None, dispatch::styles)
    }

    fn scrolled(&self, node: &NodeId, deadline: Deadline) -> Result<Option<ScrollPosition>> {
        self.on_node(node, deadline, None, dispatch::scrolled)
    }

    fn cells(
        &self,
        table: &NodeId,
        rows: Range<usize>,
        columns: Range<usize>,
        deadline: Deadline,
    ) -> Result<Vec<Node>> {
        self.on_node(table, deadline, None, |cx, table| dispatch::cells(cx, table, rows, columns))
    }

    fn node_at(&self, window: &Window, point: Point, deadline: Deadline) -> Result<Vec<NodeId>> {
        self.in_window(window, deadline, move |cx, info| dispatch::node_at(cx, info, point))
    }

    fn focus_among(&self, window: &Window, nodes: &[NodeId], deadline: Deadline) -> Result<Option<NodeId>> {
        let nodes = nodes.to_vec();
        self.in_window(window, deadline, move |cx, info| {
            // An inactive window has no focus, and may give it to anything as it is activated.
            if focus::focus_in(cx, info).is_none() {
                return Ok(None);
            }
            let has_focus = |node: &NodeId| dispatch::has_focus(cx, node).or_log("ask for the focus") == Some(true);
            Ok(nodes.into_iter().rfind(|node| !cx.deadline.passed() && has_focus(node)))
        })
    }

    fn act(&self, node: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery> {
        let action = action.clone();
        self.on_node(node, deadline, Some(Delivery::SENT), move |cx, node| {
            let _selection = cx.share_selection()?;
            dispatch::act(cx, node, &action)
        })
    }

    fn script(&self, window: &Window, expression: &str, deadline: Deadline) -> Result<serde_json::Value> {
        let shell = self.shell.clone();
        let expression = expression.to_owned();
        // The page's own error, which says more, comes by the deadline, and letting go of the page after it.
        self.in_window(window, Deadline::after(deadline.left() + DEFAULT_TIMEOUT / 4), move |cx, top| {
            script::evaluate(cx, &*shell, top, &expression, deadline)
        })?
    }

    fn pulse(&self) -> &Pulse {
        &self.pulse
    }
}

impl InputDevices for Windows {
    fn input(&self, window: &Window, steps: &[Input], route: Route, deadline: Deadline) -> Result<Delivery> {
        let send = match route {
            Route::Addressed => addressed::send,
            Route::Foreground => foreground::send,
            _ => return Ok(Delivery::Unsuited),
        };
        let deadline = Deadline::after(deadline.left() + rest_time(steps) + STEP_TIME * steps.len() as u32);
        let devices = self.devices.clone();
        let steps = steps.to_vec();
        self.in_window(window, deadline, move |cx, top| {
            let _selection = cx.share_selection()?;
            send(&devices, cx, top, &steps)
        })
    }

    fn leave_field(&self, _: &Window, field: &NodeId, next: Option<&NodeId>, deadline: Deadline) -> Result<Delivery> {
        let next = next.cloned();
        let devices = self.devices.clone();
        // The app may answer the value with a message box.
        self.on_node(field, deadline, Some(Delivery::SENT), move |cx, field| {
            match dispatch::leave_field(cx, field, next.as_ref())? {
                Delivery::Declined(_) if classes::is_wpf(&dispatch::host(cx, field)?) => {
                    addressed::tab_out(&devices, cx, field)
                }
                delivery => Ok(delivery),
            }
        })
    }

    fn may_lose_addressed_keys(&self) -> bool {
        self.shell.takes_input()
    }

    fn release_held(&self, window: WindowId, held: &[Held], route: Route) {
        let top = self.window_info(window).or_log("find the window in which something is held");
        if route == Route::Foreground {
            foreground::release(&self.devices, top.map_or(0, |top| top.thread), held);
        } else if let Some(top) = top {
            addressed::release(&self.devices, &top, held);
        }
    }

    fn user_state(&self) -> Result<UserState> {
        let shell = self.shell.clone();
        // Asking for the pointer makes a thread costly to end, so it is done on one that lasts.
        self.apps.call(self.shell.clone(), (PERSON, Deadline::after(5 * DEFAULT_TIMEOUT)), None, move |_| {
            let focus = shell.window_info(shell.foreground()).as_ref().map(toplevel::id);
            Ok(UserState { pointer: shell.pointer(), focus })
        })
    }

    fn watch_person(&self, person: Arc<dyn Person>) {
        let person = self.devices.person.get_or_init(|| person);
        self.shell.watch_person(person.clone(), self.devices.foreground_is_held.clone());
    }

    fn can_hear(&self) -> bool {
        self.shell.takes_input()
    }

    fn overhear(&self, pid: u32) -> Result<Hearing> {
        hearing::overhear(&self.shell, pid)
    }

    fn catch_pointer(&self) -> Result<Hearing> {
        hearing::catch_pointer(&self.shell)
    }
}

impl Clipboards for Windows {
    fn clipboard(&self, deadline: Deadline) -> Result<Clipboard> {
        let (formats, owner) = self.on_clipboard(deadline, |_, board| Ok((board.formats(), board.owner())))?;
        let from = match self.filled.lock().clone().filter(|(version, _)| *version == self.shell.clipboard_version()) {
            Some((_, from)) => from,
            None if formats.is_empty() => None,
            None => Some(owner.map(|pid| self.app(pid)).unwrap_or_default()),
        };
        Ok(Clipboard { from, package: None, secret: clipboard::is_secret(&formats), kinds: clipboard::kinds(&formats) })
    }

    fn clip(&self, kind: ClipKind, deadline: Deadline) -> Result<Clip> {
        self.on_clipboard(deadline, move |_, board| clipboard::read(board, kind))
    }

    fn set_clipboard(&self, clip: Option<&Clip>, from: Option<&str>) -> Result<()> {
        let formats = match clip {
            Some(clip) => clipboard::formats_of(clip, |name| self.shell.clipboard_format(name))?,
            None => Vec::new(),
        };
        self.on_clipboard(Deadline::after(DEFAULT_TIMEOUT), move |cx, board| {
            cx.begin_change()?;
            board.replace(&formats)
        })?;
        *self.filled.lock() = Some((self.shell.clipboard_version(), from.map(String::from)));
        Ok(())
    }
}

impl NotificationCenter for Windows {
    fn notifications(&self) -> Result<Vec<Notification>> {
        let mut all = Vec::new();
        for window in self.shell.visible_windows().into_iter().filter_map(|hwnd| self.shell.window_info(hwnd)) {
            let hwnd = window.hwnd;
            let pid = window.pid;
            if notifications::is_host(&window, || self.app(pid)) && self.rights.check(&self.shell.process(pid)).is_ok()
            {
                let app = self.app(pid);
                all.extend(self.call(pid, Deadline::after(DEFAULT_TIMEOUT), None, move |cx| {
                    notifications::list(cx, hwnd, &app)
                })?);
            }
        }
        Ok(self.notifications.lock().assign(all))
    }

    fn answer(&self, notification: u64, action: Option<&str>, deadline: Deadline) -> Result<bool> {
        let gone = || Error::new(Code::NotFound, "the notification has gone", "list them again");
        let shown = self.notifications.lock().get(notification).ok_or_else(gone)?;
        let pid = self.shell.window_info(shown.hwnd).ok_or_else(gone)?.pid;
        let app = self.app(pid);
        let action = action.map(String::from);
        let answered =
            self.call(pid, deadline, None, move |cx| notifications::answer(cx, &shown, &app, action.as_deref()));
        answered.map_err(|error| if error.code == Code::StaleRef { gone() } else { error })
    }
}

impl Platform for Windows {
    fn capabilities(&self, windows: &[Window], _repair: bool, deadline: Deadline) -> Vec<Capability> {
        let shell = self.shell.clone();
        let level = if self.rights.integrity > MEDIUM { "elevated" } else { "not elevated" };
        let automation = self.call(SYSTEM, deadline.at_most(DEFAULT_TIMEOUT), None, move |_| shell.check_automation());
        let input = if self.shell.takes_input() {
            Ok("messages in the background, and SendInput with --foreground".into())
        } else {
            Err(Error::unsupported(
                "only messages, since this desktop is private or locked",
                "use the person's unlocked desktop for apps that need real input",
            ))
        };
        let only = self
            .rights
            .only
            .as_ref()
            .map(|only| format!(", only for {}", escape(&only.join(", "))))
            .unwrap_or_default();
        let mut checks = vec![
            Capability::checked("ui automation", automation.map(|()| "available".into())),
            Capability::checked("input", input),
            Capability::checked("rights", Ok(format!("{level}{only}"))),
        ];
        let apps: HashMap<u32, &Window> = windows.iter().map(|window| (window.pid, window)).collect();
        for window in apps.into_values() {
            let answers = self.in_window(window, deadline.at_most(DEFAULT_TIMEOUT / 4), crate::java::check).flatten();
            checks.extend(
                answers.err().map(|error| Capability::checked(&format!("app {}", escape(&window.app)), Err(error))),
            );
        }
        checks
    }

    /// The end of a session, or of a private desktop's job, ends the process too.
    fn wait_for_end(&self) {
        loop {
            std::thread::park();
        }
    }

    fn release(&self) {
        foreground::close(&self.devices);
        self.shell.leave_java();
    }
}
