//! The one file that knows which system this is.

use std::path::PathBuf;
use std::sync::Arc;

use offhand_core::{Platform, Result};
pub(crate) use offhand_linux::desktop::{self, Desktop};
pub(crate) use offhand_linux::host::{detach, first_line, own_executable, private_folder, reap, user};
pub(crate) use offhand_linux::{Screen, discover, keyring};

/// The desktop that this process's environment names.
pub(crate) fn connect() -> Result<Arc<dyn Platform>> {
    Ok(Arc::new(offhand_linux::Linux::connect()?))
}

/// Where the service of a private desktop, or of this process's own, has its socket.
pub(crate) fn service_folder(desktop: Option<&Desktop>) -> Result<PathBuf> {
    offhand_linux::host::service_folder(|name| match desktop {
        Some(desktop) => desktop.env.get(name).cloned(),
        None => std::env::var(name).ok(),
    })
}
