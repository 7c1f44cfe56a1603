//! What a desktop's programs have mounted in its folder, as the document portal does with the person's files.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use offhand_core::{Code, Error, LogError, Result};

use crate::process;

fn mounts_in(folder: &Path) -> Vec<PathBuf> {
    let mounts = process::open(std::process::id()).and_then(|own| own.mountinfo().or_log("list the mounts"));
    let points = mounts.into_iter().flatten().map(|mount| mount.mount_point);
    points.filter(|point| point.starts_with(folder)).collect()
}

/// A mount that stays is an error, since removing the folder would reach through it.
pub(super) fn unmount_all(folder: &Path) -> Result<()> {
    for point in mounts_in(folder) {
        let mut command = Command::new("fusermount3");
        command.arg("-uz").arg(point).stdin(Stdio::null()).output().or_log("unmount a folder of the desktop");
    }
    let Some(point) = mounts_in(folder).pop() else { return Ok(()) };
    let message = format!("the desktop has ended, but {} is still mounted", point.display());
    Err(Error::new(Code::NotActionable, message, "unmount it, and stop the desktop again"))
}
