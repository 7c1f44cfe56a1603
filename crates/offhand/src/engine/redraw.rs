//! Sees the effect of an action on what an app draws itself, of which a tree says nothing.

use offhand_core::{Rect, Window};
use offhand_vision::{Bitmap, Difference};

use super::Context;
use super::sight::is_drawn;
use super::view::At;

/// A window's pixels before an action.
pub(crate) struct Before {
    window: Window,
    pixels: Bitmap,
    /// What it draws itself, on the desktop.
    areas: Vec<Rect>,
    /// If this is set, only a change here counts, however thin.
    pub path: Vec<Rect>,
}

impl Before {
    /// None if the target is no such thing and holds none, or there is no picture to be had.
    pub fn of(cx: &Context, target: &At) -> Option<Self> {
        let drawn = target.lineage().chain(target.descendants()).filter(|at| is_drawn(at));
        let areas: Vec<Rect> = drawn.filter_map(|at| at.bounds).collect();
        let window = Some(target.window().clone()).filter(|_| !areas.is_empty() && cx.platform().captures_quietly())?;
        Some(Self { pixels: cx.capture(&window, &[]).ok()?.into(), window, areas, path: Vec::new() })
    }

    /// How these areas of the desktop, as the window stood then, differ now.
    pub fn differences(&self, cx: &Context, areas: &[Rect]) -> Vec<Difference> {
        let now = cx.family_of(&self.window).ok().and_then(|family| cx.capture(family.first()?, &[]).ok());
        let Some(now) = now.map(Bitmap::from) else { return Vec::new() };
        areas.iter().map(|area| now.difference(&self.pixels, area.relative_to(self.window.bounds))).collect()
    }

    pub fn has_changed(&self, cx: &Context) -> bool {
        if self.path.is_empty() {
            return self.differences(cx, &self.areas).contains(&Difference::Drawn);
        }
        let drawn: Vec<Rect> =
            self.path.iter().flat_map(|spot| self.areas.iter().filter_map(|area| area.intersect(*spot))).collect();
        self.differences(cx, &drawn).iter().any(|difference| *difference != Difference::None)
    }
}
