//! One Wayland desktop: the connections to it, and what it has to offer.

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use offhand_core::{Deadline, Error, LogError, Monitor, Person, Pulse, Result, WindowId};
use parking_lot::{Mutex, MutexGuard};
use wayland_client::protocol::wl_seat::WlSeat;

use super::devices::{Devices, Indicators, InputState};
use super::errors::{TIMEOUT, USE_PRIVATE_DESKTOP};
use super::history::History;
use super::portal::{Desktop, Places, Portal};
use super::protocol::{Client, DataControl, ScreenCopy, VirtualDevices, VirtualInput, toplevels};
use super::shell::Shell;
use crate::atspi::{Atspi, TopLevelCache};
use crate::errors::input_busy;
use crate::input_session::{Obstacle, check_not_paused};
use crate::notifications::Notifications;
use crate::overlay_lock;
use crate::session::Server;
use crate::x11::X11;

pub(crate) struct Wayland {
    pub(super) client: Arc<Client>,
    pub(super) compositor: Server,
    pub(super) seat: WlSeat,
    pub(super) shell: Shell,
    /// Whether any window can be given the focus.
    pub(super) can_manage: bool,
    pub(super) xwayland: Arc<OnceLock<Arc<X11>>>,
    pub(super) atspi: Arc<Atspi>,
    pub(super) top_levels: TopLevelCache,
    pub(super) history: Mutex<History>,
    pub(super) virtual_input: Option<VirtualInput>,
    pub(super) screen_copy: Option<ScreenCopy>,
    pub(super) data_control: Option<DataControl>,
    pub(super) portal: Portal,
    /// The one lock for real input.
    pub(super) input: Mutex<InputState>,
    /// The window from which the focus was last borrowed.
    pub(super) borrowed_from: Mutex<Option<WindowId>>,
    /// Unset in the process that cleans up after a service has crashed.
    pub(super) person: OnceLock<Arc<dyn Person>>,
    notifications: Arc<Notifications>,
    pub(super) pulse: Arc<Pulse>,
}

/// Connects to Xwayland, which may take a while to wake or never answer. Without it, X11 windows are still known by
/// what the compositor and their apps say.
fn connect_xwayland(pulse: Arc<Pulse>) -> Arc<OnceLock<Arc<X11>>> {
    let slot = Arc::new(OnceLock::new());
    let (done, finished) = std::sync::mpsc::channel();
    let shared = slot.clone();
    let connect = move || {
        if let Some(x11) = X11::connect(pulse).or_log("connect to Xwayland") {
            shared.get_or_init(|| x11);
        }
        done.send(()).or_log("have Xwayland in time");
    };
    if std::thread::Builder::new().spawn(connect).or_log("start a thread for Xwayland").is_some() {
        finished.recv_timeout(TIMEOUT).or_log("wait for Xwayland");
    }
    slot
}

impl Wayland {
    /// `data` is the folder in which the person's consent to input is remembered.
    pub fn connect(
        compositor: Server,
        data: &Path,
        atspi: Arc<Atspi>,
        notifications: Arc<Notifications>,
        pulse: Arc<Pulse>,
    ) -> Result<Self> {
        let client = Client::connect(&compositor.socket, pulse.clone())?;
        let seat: WlSeat =
            client.bind(1).ok_or_else(|| Error::unsupported("the compositor has no seat", USE_PRIVATE_DESKTOP))?;
        let shell = Shell::find(&compositor, atspi.runtime.handle(), &pulse);
        tracing::debug!(pid = compositor.pid, "the desktop is Wayland's, with {}", shell.name());
        let desktop = match shell {
            Shell::Gnome => Desktop::Gnome,
            Shell::KWin(_) => Desktop::Kde,
            Shell::Sway(_) | Shell::Other => Desktop::Other,
        };
        Ok(Self {
            can_manage: toplevels::watch(&client) || !matches!(shell, Shell::Other),
            xwayland: connect_xwayland(pulse.clone()),
            virtual_input: VirtualInput::find(&client),
            screen_copy: ScreenCopy::open(&client),
            data_control: DataControl::open(&client, &seat),
            portal: Portal::new(atspi.runtime.handle().clone(), desktop, Places::of_session(data)),
            top_levels: TopLevelCache::default(),
            history: Mutex::default(),
            input: Mutex::default(),
            borrowed_from: Mutex::default(),
            person: OnceLock::new(),
            client,
            compositor,
            seat,
            shell,
            atspi,
            notifications,
            pulse,
        })
    }

    /// What `WAYLAND_DISPLAY` is for an app on this desktop. A sandbox knows the socket only by its plain name.
    pub fn name(&self) -> &Path {
        let socket = &self.compositor.socket;
        std::env::var_os("XDG_RUNTIME_DIR").and_then(|folder| socket.strip_prefix(folder).ok()).unwrap_or(socket)
    }

    pub fn monitors(&self) -> Vec<Monitor> {
        self.client.screens().monitors()
    }

    pub(super) fn scale(&self) -> f64 {
        self.client.screens().scale
    }

    pub(super) fn check_not_paused(&self) -> Result<()> {
        check_not_paused(self.person.get())
    }

    /// Something that may lie on any window, in a place that is not told.
    pub(super) fn unplaced_cover(&self) -> Option<&'static str> {
        let tells_of_panels = matches!(self.shell, Shell::Gnome | Shell::KWin(_));
        if overlay_lock::is_prompting() {
            Some("the person is being asked for their approval")
        } else if !tells_of_panels && self.notifications.showing().is_ok_and(|showing| !showing.is_empty()) {
            Some("a notification is showing, and this compositor does not tell where")
        } else {
            None
        }
    }

    /// Why input cannot be sent on this desktop at all.
    pub fn input_obstacle(&self, uses_pointer: bool) -> Option<Obstacle> {
        if uses_pointer && matches!(self.shell, Shell::Other) {
            Some(
                "this compositor does not tell where windows are, so the pointer needs a private desktop \
                 (`offhand desktop start NAME`)",
            )
        } else if self.virtual_input.is_none() && self.portal.remote_version().is_none() {
            Some(
                "this desktop has neither virtual devices nor a RemoteDesktop portal, so input needs a private desktop \
                 (`offhand desktop start NAME`)",
            )
        } else {
            None
        }
    }

    pub(super) fn indicators(&self) -> Indicators {
        match self.shell {
            Shell::Gnome => {
                let shown = self.atspi.shell_layout_indicator(self.compositor.pid, Deadline::after(TIMEOUT));
                Indicators { layout: shown.or_log("read GNOME's layout indicator").flatten(), caps_lock: false }
            }
            // KWin passes modifiers on to Xwayland whichever window has the focus, unless the person forbids that.
            Shell::KWin(_) => {
                let is_on = self.xwayland.get().and_then(|x11| x11.has_caps_lock().or_log("ask for Caps Lock"));
                Indicators { layout: None, caps_lock: is_on.unwrap_or_default() }
            }
            Shell::Sway(_) | Shell::Other => Indicators::default(),
        }
    }

    pub(super) fn lock_input(&self, deadline: Deadline) -> Result<MutexGuard<'_, InputState>> {
        self.input.try_lock_until(deadline.instant()).ok_or_else(input_busy)
    }

    /// The devices, which are made when they are first needed. Only with `may_ask` is the person asked for consent.
    pub(super) fn devices<'a>(
        &self,
        slot: &'a mut Option<Box<dyn Devices>>,
        may_ask: bool,
        deadline: Deadline,
    ) -> Result<&'a mut dyn Devices> {
        let devices: Box<dyn Devices> = match (slot.take().filter(|devices| devices.is_alive()), &self.virtual_input) {
            (Some(devices), _) => devices,
            (None, Some(managers)) => Box::new(VirtualDevices::plug_in(&self.client, &self.seat, managers)?),
            (None, None) => Box::new(self.portal.devices(&self.client, may_ask, deadline)?),
        };
        Ok(&mut **slot.insert(devices))
    }

    pub fn watch_person(&self, person: Arc<dyn Person>) {
        person.set_pause_shortcut(None);
        self.portal.listen_for_pause(self.person.get_or_init(|| person).clone());
    }

    pub fn wait_for_end(&self) {
        self.client.wait_for_end();
    }

    /// Lets input that is under way end. No more can begin afterwards.
    pub fn shut_down(&self, timeout: Duration) {
        std::mem::forget(self.input.try_lock_for(timeout));
        if let Shell::KWin(kwin) = &self.shell {
            kwin.release();
        }
    }
}
