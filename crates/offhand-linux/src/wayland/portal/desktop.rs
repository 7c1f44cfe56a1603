//! What GNOME and KDE tell on the bus and their portals do not. Nothing here changes anything.

use offhand_core::LogError;
use zbus::Connection;
use zbus::zvariant::{OwnedObjectPath, OwnedValue};

use super::identity::PORTAL_PATH;

const MUTTER: &str = "org.gnome.Mutter.RemoteDesktop";

/// Whose portals they are.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::wayland) enum Desktop {
    Gnome,
    Kde,
    #[default]
    Other,
}

pub(super) async fn property<T>(bus: &Connection, name: &str, path: &str, interface: &str, key: &str) -> zbus::Result<T>
where
    T: TryFrom<OwnedValue, Error = zbus::zvariant::Error>,
{
    let properties = Some("org.freedesktop.DBus.Properties");
    let reply = bus.call_method(Some(name), path, properties, "Get", &(interface, key)).await?;
    Ok(reply.body().deserialize::<OwnedValue>()?.try_into()?)
}

/// The number of the active layout. KWin does not answer if there is only one.
pub(super) async fn kde_layout(bus: &Connection) -> zbus::Result<usize> {
    let layouts = Some("org.kde.KeyboardLayouts");
    let reply = bus.call_method(Some("org.kde.KWin"), "/Layouts", layouts, "getLayout", &()).await?;
    Ok(reply.body().deserialize::<u32>()? as usize)
}

/// A session of Mutter's that is never started, and so sends nothing. It ends with the connection.
pub(super) async fn idle_gnome_session(bus: &Connection) -> zbus::Result<OwnedObjectPath> {
    let path = "/org/gnome/Mutter/RemoteDesktop";
    bus.call_method(Some(MUTTER), path, Some(MUTTER), "CreateSession", &()).await?.body().deserialize()
}

/// Mutter tells this only as a property of a session.
pub(super) async fn gnome_caps_lock(bus: &Connection, session: &str) -> zbus::Result<bool> {
    property(bus, MUTTER, session, &format!("{MUTTER}.Session"), "CapsLockState").await
}

/// Plasma 6.3 and earlier open System Settings whenever shortcuts are bound. They restore them unasked instead, as
/// does 6.4, which is the last with the portal's first version.
pub(super) async fn kde_restores_shortcuts(bus: &Connection) -> bool {
    let name = "org.freedesktop.impl.portal.desktop.kde";
    let version = property::<u32>(bus, name, PORTAL_PATH, "org.freedesktop.impl.portal.GlobalShortcuts", "version");
    version.await.or_log("ask for the version of KDE's portal") == Some(1)
}

impl Desktop {
    /// Whether libei is known to reach every monitor, so that the person need not share their screens.
    pub(super) async fn points_without_screens(self, bus: &Connection, portal_version: u32) -> bool {
        match self {
            _ if portal_version < 2 => false,
            Self::Gnome => true,
            // It has libei from Plasma 6.1 on, whatever the portal's version.
            Self::Kde => {
                let (path, interface) = ("/org/kde/KWin/EIS/RemoteDesktop", "org.freedesktop.DBus.Introspectable");
                let found = bus.call_method(Some("org.kde.KWin"), path, Some(interface), "Introspect", &()).await;
                found.or_log("find KWin's libei").is_some()
            }
            Self::Other => false,
        }
    }
}
