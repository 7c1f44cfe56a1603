//! A picture of the whole screen. The desktop itself remembers whether the person allows that.

use std::fs::{self, File};
use std::io::BufReader;
use std::sync::atomic::Ordering;

use ashpd::desktop::screenshot::{ScreenshotOptions, ScreenshotProxy};
use offhand_core::{Code, Deadline, Error, LogError, Result};

use super::client::{Portal, Shared};
use super::desktop::Desktop;
use super::errors::{failure, unanswered};
use crate::wayland::errors::USE_PRIVATE_DESKTOP;
use crate::wayland::picture::{Packing, Picture};
use crate::{clipboard_formats, wait};

/// Reads a screenshot and removes it, since it shows every app.
pub(super) fn take_picture(uri: &str) -> Result<Picture> {
    let path = clipboard_formats::files_in(uri).pop().filter(|path| path.is_file());
    let path = path.ok_or_else(|| Error::internal("the portal named no file"))?;
    let file = File::open(&path);
    // Before anything else can fail. The open file stays readable.
    fs::remove_file(&path).map_err(Error::internal)?;
    let file = file.map_err(Error::internal)?;
    let mut decoder = png::Decoder::new_with_limits(BufReader::new(file), png::Limits { bytes: 1 << 29 });
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    let mut reader = decoder.read_info().map_err(Error::internal)?;
    let size = reader.output_buffer_size().filter(|size| *size < 1 << 30);
    let mut bytes = vec![0; size.ok_or_else(|| Error::internal("the screenshot is too large"))?];
    let info = reader.next_frame(&mut bytes).map_err(Error::internal)?;
    let samples = info.color_type.samples();
    let packing = Packing(samples, if samples < 3 { [0; 3] } else { [0, 8, 16] });
    let size = (info.width as usize, info.height as usize);
    Ok(Picture { bytes, size, stride: info.line_size, packing, transform: 0, upside_down: false })
}

/// Gives the address of the file.
async fn request(shared: &Shared) -> ashpd::Result<String> {
    let portal = ScreenshotProxy::with_connection(shared.bus().await?).await?;
    let _question = shared.question.clone();
    let shot = portal.screenshot(None, ScreenshotOptions::default().set_interactive(false)).await?.response()?;
    Ok(shot.uri().as_str().to_owned())
}

/// Whether the person's standing answer for apps without an id is no. The portal says the same for that as for a fault.
async fn is_refused(shared: &Shared) -> zbus::Result<bool> {
    const STORE: &str = "org.freedesktop.impl.portal.PermissionStore";
    let path = "/org/freedesktop/impl/portal/PermissionStore";
    let body = ("screenshot", "screenshot", "");
    let reply = shared.bus().await?.call_method(Some(STORE), path, Some(STORE), "GetPermission", &body).await?;
    Ok(reply.body().deserialize::<Vec<String>>()? == ["no"])
}

async fn screenshot_error(shared: &Shared, cause: ashpd::Error) -> Error {
    if !matches!(cause, ashpd::Error::Response(_)) {
        return failure(cause);
    }
    if is_refused(shared).await.or_log("look up the answer on shots") != Some(true) {
        let why = if shared.desktop == Desktop::Kde { ", which KWin does only with OpenGL" } else { "" };
        return Error::unsupported(
            format!("the desktop failed to take a screenshot{why}"),
            format!("`snapshot` and `read` still work; try again, or {USE_PRIVATE_DESKTOP}"),
        );
    }
    let hint = format!(
        "tell them; `flatpak permission-remove screenshot screenshot` lets them be asked again; or {USE_PRIVATE_DESKTOP}"
    );
    Error::new(Code::PermissionDenied, "the person has not allowed offhand to take screenshots", hint)
}

impl Portal {
    pub fn has_screenshots(&self) -> bool {
        self.version("Screenshot").is_some()
    }

    /// Waits for a screenshot to end. Its question may be about to take the keyboard, where a key would answer it.
    pub fn await_screenshot(&self, deadline: Deadline) -> Result<()> {
        if !wait::poll(deadline, || !self.shared.is_taking_screenshot.load(Ordering::Relaxed)) {
            return Err(unanswered("take screenshots"));
        }
        Ok(())
    }

    pub fn screenshot(&self, deadline: Deadline) -> Result<Picture> {
        if self.shared.is_taking_screenshot.swap(true, Ordering::Relaxed) {
            return Err(unanswered("take screenshots"));
        }
        let shared = self.shared.clone();
        // As a task of its own, so that a picture that comes late is removed too.
        let task = self.runtime.spawn(async move {
            let uri = request(&shared).await;
            shared.is_taking_screenshot.store(false, Ordering::Relaxed);
            match uri {
                Ok(uri) => tokio::task::spawn_blocking(move || take_picture(&uri)).await.map_err(Error::internal)?,
                Err(cause) => Err(screenshot_error(&shared, cause).await),
            }
        });
        let picture = self.runtime.block_on(async { tokio::time::timeout_at(deadline.instant().into(), task).await });
        picture.map_err(|_| unanswered("take screenshots"))?.map_err(Error::internal)?
    }
}
