//! The accessibility bus: joining it, and finding the apps on it.

use std::sync::Arc;

use offhand_core::{Code, Error, LogError, Pulse, Result};
use zbus::Connection;
use zbus::connection::Builder;
use zbus::zvariant::{OwnedValue, Value};

use super::app::App;
use super::events::{Listener, REGISTRY};
use super::ids::{ROOT, Reference};
use super::peers::{Peer, Peers};
use super::transport::{CallError, CallResult, DBUS, Method, Pipeline, call};
use crate::accessible::interfaces::{ACCESSIBLE, PROPERTIES};
use crate::process::flatpak;

/// The program on the session bus that starts the accessibility bus, and has the desktop's switch for it.
const LAUNCHER: &str = "org.a11y.Bus";
const STATUS: &str = "org.a11y.Status";

pub(super) struct Bus {
    pub connection: Connection,
    pipeline: Option<Arc<Pipeline>>,
    pub peers: Peers,
    pub listener: Listener,
}

pub(super) fn no_bus(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::NotRunning,
        format!("cannot reach the accessibility bus: {cause}"),
        "install at-spi2-core and log in again, or use `offhand desktop start NAME`; apps that started without the \
         bus must be restarted",
    )
}

pub(super) fn no_launcher() -> Error {
    no_bus("the session has no org.a11y.Bus")
}

fn launcher_method<'a>(interface: &'a str, member: &'a str) -> Method<'a> {
    Method { destination: LAUNCHER, path: "/org/a11y/bus", interface, member }
}

/// Reads the desktop's accessibility switch, after setting it if asked. The screen reader's is never touched.
pub(super) async fn switch(turn_on: bool) -> CallResult<bool> {
    let session = Connection::session().await.map_err(no_bus)?;
    if turn_on {
        call::<_, ()>(&session, launcher_method(PROPERTIES, "Set"), &(STATUS, "IsEnabled", Value::from(true))).await?;
    }
    let on: Option<OwnedValue> = call(&session, launcher_method(PROPERTIES, "Get"), &(STATUS, "IsEnabled")).await?;
    Ok(on.is_some_and(|on| bool::try_from(on).unwrap_or(false)))
}

impl Bus {
    /// Looks in the order in which apps do. `published` is the address that the display has, if any.
    pub async fn find(published: Option<String>, pulse: &Arc<Pulse>) -> Result<Self> {
        // An address that leads nowhere is left over from an earlier session.
        for address in [std::env::var("AT_SPI_BUS_ADDRESS").ok(), published].into_iter().flatten() {
            if address.starts_with("unix:")
                && let Some(bus) = Self::join(&address, pulse).await.or_log("join the bus at a known address")
            {
                return Ok(bus);
            }
        }
        let session = Connection::session().await.map_err(no_bus)?;
        let address = call(&session, launcher_method(LAUNCHER, "GetAddress"), &()).await;
        let address: String = address.or_log("ask for the bus's address").flatten().ok_or_else(no_launcher)?;
        Self::join(&address, pulse).await.map_err(no_bus)
    }

    async fn join(address: &str, pulse: &Arc<Pulse>) -> zbus::Result<Self> {
        let connection = Builder::address(address)?.build().await?;
        let peers = Peers::default();
        let listener = Listener::start(&connection, peers.clone(), pulse.clone()).await?;
        // Without it zbus carries all calls.
        let pipeline = Pipeline::to_bus(address).await.or_log("open a pipelined connection to the bus");
        tracing::debug!("joined the accessibility bus at {address}");
        Ok(Self { connection, pipeline, peers, listener })
    }

    pub fn is_closed(&self) -> bool {
        self.connection.is_closed() || self.pipeline.as_ref().is_some_and(|pipeline| pipeline.is_closed())
    }

    /// Reads what is known of a name. None if that has left the bus.
    pub fn with_peer<T>(&self, name: &str, read: impl FnOnce(&Peer) -> T) -> Option<T> {
        self.peers.lock().get(name).map(read)
    }

    pub async fn pid_of(&self, name: &str) -> Option<u32> {
        if let Some(pid) = self.with_peer(name, |peer| peer.pid) {
            return Some(pid);
        }
        let method = Method { destination: DBUS, path: "/", interface: DBUS, member: "GetConnectionUnixProcessID" };
        let pid = call(&self.connection, method, &name).await.or_log("ask for an app's process")??;
        let pid = flatpak::app_behind(pid);
        self.peers.lock().insert(name.to_owned(), Peer { pid, ..Peer::default() });
        Some(pid)
    }

    /// The bus name and process of every registered app.
    pub async fn registered(&self) -> Result<Vec<(String, u32)>> {
        let method = Method { destination: REGISTRY, path: ROOT, interface: ACCESSIBLE, member: "GetChildren" };
        let roots: Option<Vec<Reference>> =
            call(&self.connection, method, &()).await.map_err(|_| no_bus("its registry does not run"))?;
        let mut apps = Vec::new();
        for (name, _) in roots.unwrap_or_default() {
            if let Some(pid) = self.pid_of(&name).await {
                apps.push((name, pid));
            }
        }
        Ok(apps)
    }

    pub async fn app(&self, name: &str) -> CallResult<Arc<App>> {
        let pid = self.pid_of(name).await.ok_or(CallError::Gone)?;
        if let Some(app) = self.with_peer(name, |peer| peer.app.clone()).flatten()
            && !app.is_closed()
        {
            return Ok(app);
        }
        let app = App::open(&self.connection, self.pipeline.clone(), name, pid).await?;
        if let Some(peer) = self.peers.lock().get_mut(name) {
            peer.app = Some(app.clone());
        }
        Ok(app)
    }

    /// The entries of a process, which may have two. In a Flatpak app, another process than the first may have the window.
    pub async fn apps_of(&self, pid: u32) -> Result<Vec<Arc<App>>> {
        let registered = self.registered().await?;
        let has_own = registered.iter().any(|(_, owner)| *owner == pid);
        let mut apps = Vec::new();
        for (name, owner) in registered {
            if owner == pid || !has_own && flatpak::is_same_instance(pid, owner) {
                match self.app(&name).await {
                    Err(CallError::Failed(error)) if error.code == Code::PermissionDenied => return Err(*error),
                    opened => apps.extend(opened.or_log("open an app")),
                }
            }
        }
        Ok(apps)
    }
}
