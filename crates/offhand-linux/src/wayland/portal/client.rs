//! The connection to the portals, and what their tasks share.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

use offhand_core::{LogError, Person};
use parking_lot::{Condvar, Mutex};
use tokio::runtime::Handle;
use zbus::Connection;

use super::desktop::{Desktop, property};
use super::grant::Consent;
use super::identity::{self, PORTAL, PORTAL_PATH};
use crate::host;
use crate::wayland::errors::TIMEOUT;

/// What the portals' tasks reach outside of the process.
#[derive(Default)]
pub(in crate::wayland) struct Places {
    /// The bus to use instead of the session's.
    pub(super) address: Option<String>,
    /// The folder in which the person's answers are kept.
    pub(super) data: PathBuf,
    /// The user's folder of desktop entries.
    pub(super) entries: PathBuf,
    /// The list of this process's control groups.
    pub(super) control_groups: PathBuf,
}

impl Places {
    pub fn of_session(data: &Path) -> Self {
        let named = std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|folder| folder.is_absolute());
        let shared = named.or_else(|| Some(std::env::home_dir()?.join(".local/share")));
        let entries = shared.unwrap_or_else(|| data.into()).join("applications");
        Self { address: None, data: data.into(), entries, control_groups: "/proc/self/cgroup".into() }
    }
}

/// Where the pause chord stands.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Binding {
    #[default]
    Unbound,
    Asking,
    /// With the name of the keys.
    Bound(String),
}

#[derive(Default)]
pub(super) struct Shared {
    pub places: Places,
    pub desktop: Desktop,
    bus: tokio::sync::OnceCell<Connection>,
    pub consent: Mutex<Consent>,
    pub answered: Condvar,
    /// A clone lives for as long as a question may be on the screen.
    pub question: Arc<()>,
    pub is_taking_screenshot: AtomicBool,
    pub shortcut: Mutex<Binding>,
    /// Who is told of the pause chord.
    pub person: OnceLock<Arc<dyn Person>>,
}

pub(in crate::wayland) struct Portal {
    pub(super) runtime: Handle,
    pub(super) shared: Arc<Shared>,
    remote_version: OnceLock<u32>,
}

impl Shared {
    /// The connection that goes by no app's id.
    pub async fn bus(&self) -> zbus::Result<Connection> {
        let connect = async || {
            let bus = host::bus(self.places.address.as_deref()).await?;
            identity::leave_app_unit(&bus, &self.places.control_groups).await.or_log("get a unit of systemd's");
            Ok(bus)
        };
        self.bus.get_or_try_init(connect).await.cloned()
    }

    /// A new one that goes by offhand's, if the portal gives ids.
    pub async fn named_bus(&self) -> Option<Connection> {
        identity::named_bus(self.places.address.as_deref(), &self.places.entries).await.or_log("register an app id")
    }

    /// None if the portal is not there. `ashpd` takes any failure to ask for the first version.
    pub async fn version(&self, portal: &str) -> Option<u32> {
        let bus = self.bus().await.or_log("join the session bus")?;
        let interface = format!("org.freedesktop.portal.{portal}");
        property(&bus, PORTAL, PORTAL_PATH, &interface, "version").await.or_log("ask for a portal's version")
    }
}

impl Portal {
    pub fn new(runtime: Handle, desktop: Desktop, places: Places) -> Self {
        let shared = Shared { places, desktop, ..Shared::default() };
        Self { runtime, shared: shared.into(), remote_version: OnceLock::new() }
    }

    /// The first question starts the portals, which takes a while.
    pub(super) fn version(&self, portal: &str) -> Option<u32> {
        let ask = async { tokio::time::timeout(4 * TIMEOUT, self.shared.version(portal)).await };
        self.runtime.block_on(ask).or_log("have the portals start")?
    }

    pub fn remote_version(&self) -> Option<u32> {
        if let Some(known) = self.remote_version.get() {
            return Some(*known);
        }
        let found = self.version("RemoteDesktop")?;
        Some(*self.remote_version.get_or_init(|| found))
    }

    /// Whether a window of this app may be a question of offhand's.
    pub fn may_be_question(&self, app: &str) -> bool {
        const ASKERS: [&str; 2] = ["xdg-desktop-portal", "gnome-control-center-global-shortcuts"];
        Arc::strong_count(&self.shared.question) > 1 && ASKERS.iter().any(|asker| app.starts_with(asker))
    }
}
