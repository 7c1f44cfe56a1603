//! A window's picture. Most compositors give only the whole screen, so it is cut from that, and only while nothing is
//! known to be in it that may belong to an app which the profile denies.
//!
//! No compositor tells whether a window is see-through. So each is taken to be.

use std::time::Duration;

use offhand_core::{Code, Deadline, Error, Frame, Rect, Result, Window};

use super::compositor::Wayland;
use super::errors::{USE_PRIVATE_DESKTOP, shell_in_front};
use super::protocol::toplevels;
use super::surface::{Keyboard, LONGEST_SIDE, SurfaceKind, scaled};
use super::window_list::{Entry, WindowList};
use crate::errors::minimized;
use crate::{overlay_lock, wait};

/// How long a tooltip or the overlay gets to leave, on the desktops that tell of those.
const CLEARING_TIME: Duration = Duration::from_millis(700);
/// What lies behind a window shows through its round corners, which are at most this large.
const CORNER: i32 = 16;

/// Tells the windows that nothing may be shown of.
type IsHidden<'a> = &'a dyn Fn(&Window) -> bool;

fn black_frame(area: Rect) -> Result<Frame> {
    if ![area.width, area.height].iter().all(|side| (1..=LONGEST_SIDE).contains(side)) {
        return Err(Error::internal(format!("a window cannot be at {area}")));
    }
    Ok(Frame { area, rgb: vec![0; 3 * area.width as usize * area.height as usize] })
}

fn black_out(frame: &mut Frame, hidden: Rect) {
    let Some(part) = hidden.intersect(frame.area).map(|part| part.relative_to(frame.area)) else { return };
    let rows = frame.rgb.chunks_exact_mut(3 * frame.area.width as usize);
    for row in rows.take(part.bottom() as usize).skip(part.y as usize) {
        row[3 * part.x as usize..3 * part.right() as usize].fill(0);
    }
}

/// The corners of a window, and the edges that may not be its own.
fn edges(entry: &Entry, scale: f64) -> Vec<Rect> {
    let area = entry.window.bounds;
    let edge = entry.uncertainty;
    let corner = (f64::from(CORNER) * scale) as i32;
    let mut parts = Vec::new();
    for x in [area.x, area.right() - corner] {
        parts.extend([area.y, area.bottom() - corner].map(|y| Rect::new(x, y, corner, corner)));
    }
    parts.extend([area.y, area.bottom() - edge].map(|y| Rect { y, height: edge, ..area }));
    parts.extend([area.x, area.right() - edge].map(|x| Rect { x, width: edge, ..area }));
    parts
}

fn covered() -> Error {
    Error::unsupported(
        "another window lies on it, and this compositor shows only what is on the screen",
        format!(
            "`snapshot` and `read` still work; bring it forward with `window W focus --foreground`, or {USE_PRIVATE_DESKTOP}"
        ),
    )
}

fn may_show_through() -> Error {
    Error::unsupported(
        "a window that may not be shown lies behind it, and this compositor does not tell whether that shows through",
        format!("`snapshot` and `read` still work; move it to a free part of the screen, or {USE_PRIVATE_DESKTOP}"),
    )
}

fn check_is_on_screen(list: &WindowList, entry: &Entry, window: &Window) -> Result<()> {
    if list.keyboard == Keyboard::Shell {
        Err(shell_in_front())
    } else if !entry.visible {
        Err(minimized())
    } else if !entry.placed {
        Err(Error::unsupported("this compositor does not tell where the window is", USE_PRIVATE_DESKTOP))
    } else if entry.window.bounds != window.bounds {
        Err(Error::new(Code::NotActionable, "the window moved during the shot", "try again"))
    } else {
        Ok(())
    }
}

/// The areas to black out, or the reason why there can be no picture.
fn masks(list: &WindowList, window: &Window, scale: f64, is_hidden: IsHidden) -> Result<Vec<Rect>> {
    let (behind, entry, in_front) = list.split_at(window.id)?;
    check_is_on_screen(list, entry, window)?;
    let overlaps = |other: &&Entry| other.visible && other.cover.intersect(window.bounds).is_some();
    let is_same_app = |other: &Entry| other.listed && other.window.pid == window.pid;
    // A neighbour's border or shadow is no reason to refuse.
    let only_touches = |other: &Entry| other.cover.intersect(window.bounds.grown(-CORNER / 2)).is_none();
    let mut masks = list.reserved.clone();
    for other in in_front.iter().filter(overlaps) {
        if is_same_app(other) && list.main_window(other) == list.main_window(entry) {
            continue;
        }
        if other.kind != SurfaceKind::Panel && !only_touches(other) {
            return Err(covered());
        }
        masks.push(other.cover);
    }
    for other in behind.iter().filter(overlaps).filter(|other| !is_same_app(other)) {
        // Of a nameless window the profile cannot judge.
        let is_secret = other.kind == SurfaceKind::Nameless || other.listed && is_hidden(&other.window);
        match other.kind {
            SurfaceKind::Wallpaper => {}
            _ if is_secret && !only_touches(other) => return Err(may_show_through()),
            _ if is_secret || other.kind == SurfaceKind::Panel => masks.push(other.cover),
            _ => masks.extend(edges(entry, scale).into_iter().filter_map(|part| part.intersect(other.cover))),
        }
    }
    Ok(masks)
}

impl Wayland {
    /// The window's own pixels, where the compositor gives those and they can be laid on its bounds.
    fn own_pixels(&self, window: &Window, deadline: Deadline) -> Result<Option<Frame>> {
        let Some(copy) = self.screen_copy.as_ref().filter(|copy| copy.copies_windows()) else { return Ok(None) };
        let list = self.list()?;
        let entry = list.find(window.id)?;
        if entry.window.minimized {
            return Ok(None);
        }
        let handle = toplevels::capturable(&self.client, entry);
        let Some(picture) = handle.and_then(|handle| copy.window(&handle, deadline)).transpose()? else {
            return Ok(None);
        };
        let (width, height) = picture.upright();
        let whole = Rect::new(0, 0, width as i32, height as i32);
        let area = if window.bounds.is_empty() { whole } else { window.bounds };
        let is_alike = |scale: f64| {
            let drawn = scaled(whole, scale);
            drawn.width.abs_diff(area.width) <= 2 && drawn.height.abs_diff(area.height) <= 2
        };
        // With a shadow around it, marks and masks would land beside what they mean.
        if !is_alike(1.0) && !is_alike(self.scale()) {
            tracing::debug!("the window's own picture has another size than the window, so the screen's is used");
            return Ok(None);
        }
        let mut frame = black_frame(area)?;
        picture.paint(area, &mut frame);
        Ok(Some(frame))
    }

    fn masks(&self, window: &Window, is_hidden: IsHidden) -> Result<Vec<Rect>> {
        if let Some(reason) = self.unplaced_cover() {
            return Err(Error::new(Code::NotActionable, reason, "try again once that has gone"));
        }
        masks(&self.list_with_panels()?, window, self.scale(), is_hidden)
    }

    fn screen_pixels(&self, area: Rect, deadline: Deadline) -> Result<Frame> {
        let screens = self.client.screens();
        let mut frame = black_frame(area)?;
        let Some(copy) = &self.screen_copy else {
            self.portal.screenshot(deadline)?.paint(screens.whole(), &mut frame);
            return Ok(frame);
        };
        for (output, monitor) in screens.outputs.iter().zip(screens.areas()) {
            if monitor.intersect(area).is_some() {
                copy.output(output, deadline)?.paint(monitor, &mut frame);
            }
        }
        Ok(frame)
    }

    pub fn captures_by_portal(&self) -> bool {
        self.screen_copy.is_none()
    }

    pub fn capture(&self, window: &Window, is_hidden: IsHidden, deadline: Deadline) -> Result<Frame> {
        if let Some(frame) = self.own_pixels(window, deadline)? {
            return Ok(frame);
        }
        let _hidden_overlay = overlay_lock::hide_overlay()?;
        let mut before = Ok(Vec::new());
        wait::until(&self.pulse, deadline.at_most(CLEARING_TIME), || {
            before = self.masks(window, is_hidden);
            before != Err(covered()) || !self.captures_by_portal()
        });
        let before = before?;
        let mut frame = self.screen_pixels(window.bounds, deadline)?;
        for mask in before.into_iter().chain(self.masks(window, is_hidden)?) {
            black_out(&mut frame, mask);
        }
        Ok(frame)
    }
}
