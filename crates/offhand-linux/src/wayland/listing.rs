//! Asking the compositor, the apps and Xwayland what is on the desktop.

use offhand_core::{Deadline, LogError, Point, Rect, Result, UserState, Window, WindowKind};

use super::compositor::Wayland;
use super::errors::TIMEOUT;
use super::pairing::pair;
use super::protocol::toplevels;
use super::shell::{Shell, foreign, gnome};
use super::surface::{Keyboard, Scene, Surface, SurfaceKind, scaled, take_first};
use super::window_list::WindowList;
use crate::atspi::{Placement, TopLevel};
use crate::x11::{X11, xid};

impl Wayland {
    /// From Xwayland's pixels to the desktop's.
    fn xwayland_scale(&self, x11: &X11) -> Option<f64> {
        let screen = x11.screen().or_log("ask for Xwayland's size")?;
        Some(f64::from(self.client.screens().whole().width) / f64::from(screen.width.max(1)))
    }

    fn x11_windows(&self) -> Option<Vec<Window>> {
        let x11 = self.xwayland.get()?;
        let scale = self.xwayland_scale(x11)?;
        let windows = x11.windows().or_log("list Xwayland's windows")?;
        Some(windows.into_iter().map(|one| Window { bounds: scaled(one.bounds, scale), ..one }).collect())
    }

    fn x11_overlay(&self) -> Option<Vec<Rect>> {
        let x11 = self.xwayland.get()?;
        let scale = self.xwayland_scale(x11)?;
        Some(x11.overlay_areas().or_log("find the overlay")?.into_iter().map(|area| scaled(area, scale)).collect())
    }

    fn top_levels_of(&self, mut pids: Vec<u32>) -> Vec<TopLevel> {
        pids.retain(|pid| *pid != self.compositor.pid && *pid != 0);
        pids.sort_unstable();
        pids.dedup();
        self.atspi.top_levels(&self.top_levels, &pids)
    }

    /// Those of all apps on the bus, but for the ones that are on Xwayland.
    fn all_native_top_levels(&self, x11: &[Window]) -> Vec<TopLevel> {
        let mut pids =
            self.atspi.processes(Deadline::after(TIMEOUT)).or_log("list the apps on the bus").unwrap_or_default();
        pids.retain(|pid| x11.iter().all(|window| window.pid != *pid));
        self.top_levels_of(pids)
    }

    /// Completes the scene of a compositor that tells processes. `x11` are the windows that no surface has claimed.
    fn with_top_levels(&self, mut scene: Scene, x11: Vec<Window>, scale: f64) -> Scene {
        let native =
            scene.surfaces.iter().filter(|surface| surface.x11.is_none() && surface.kind == SurfaceKind::Window);
        scene.unmatched = self.top_levels_of(native.map(|surface| surface.pid).collect());
        pair(&mut scene.surfaces, &mut scene.unmatched, scale, &mut self.history.lock());
        scene.surfaces.extend(x11.into_iter().filter(|window| window.kind == WindowKind::Popup).map(Surface::from_x11));
        scene
    }

    fn gnome_scene(&self, x11: &[Window], with_panels: bool, scale: f64) -> Scene {
        let mut overlay = self.x11_overlay().unwrap_or_default();
        let mut top_levels = self.all_native_top_levels(x11);
        let shell = self.atspi.shell_scene(self.compositor.pid, with_panels, Deadline::after(TIMEOUT));
        // Without the shell's tree the windows are still there, in places unknown.
        let shell = shell.or_log("read GNOME Shell's tree");
        let is_silent = shell.is_none();
        // Again, so that these have every X11 window that is in the shell's tree by now.
        let x11 = self.x11_windows().unwrap_or_default();
        overlay.extend(self.x11_overlay().unwrap_or_default());
        top_levels.retain(|own| x11.iter().all(|window| window.pid != own.pid));
        let mut scene =
            gnome::scene(shell.unwrap_or_default(), top_levels, x11, &overlay, scale, &mut self.history.lock());
        if is_silent {
            scene.keyboard = Keyboard::Unknown;
        }
        scene
    }

    fn scene(&self, with_panels: bool, scale: f64) -> Result<Scene> {
        let mut x11 = self.x11_windows().unwrap_or_default();
        match &self.shell {
            Shell::Sway(sway) => {
                let scene = sway.scene(scale, |id| take_first(&mut x11, |window| xid(window.id) == id))?;
                Ok(self.with_top_levels(scene, x11, scale))
            }
            Shell::KWin(kwin) => {
                let mut scene = kwin.scene(scale)?;
                // One that has opened or closed meanwhile would pass for a native window, under another id.
                let later = self.x11_windows().unwrap_or_default();
                x11.retain(|window| later.iter().all(|other| other.id != window.id));
                x11.extend(later);
                for surface in &mut scene.surfaces {
                    surface.x11 = take_first(&mut x11, |window| is_same_window(surface, window));
                }
                Ok(self.with_top_levels(scene, x11, scale))
            }
            Shell::Gnome => Ok(self.gnome_scene(&x11, with_panels, scale)),
            Shell::Other => {
                let top_levels = self.all_native_top_levels(&x11);
                let (surfaces, tells_focus) = toplevels::list(&self.client)?;
                Ok(foreign::scene(surfaces, tells_focus, top_levels, x11))
            }
        }
    }

    fn make_list(&self, with_panels: bool) -> Result<WindowList> {
        let scale = self.scale();
        let scene = self.scene(with_panels, scale)?;
        let mut list = WindowList::of(scene, scale, &mut self.history.lock());
        // Only the person may answer, and no profile opens offhand's own windows.
        for entry in list.entries.iter_mut().filter(|entry| self.portal.may_be_question(&entry.window.app)) {
            entry.window.app = "offhand".into();
        }
        Ok(list)
    }

    pub(super) fn list(&self) -> Result<WindowList> {
        self.make_list(false)
    }

    /// The same, and sure to have all that the desktop itself draws, which may cost many calls.
    pub(super) fn list_with_panels(&self) -> Result<WindowList> {
        self.make_list(true)
    }

    pub fn windows(&self) -> Result<Vec<Window>> {
        Ok(self.list()?.windows())
    }

    /// With all windows for its siblings.
    pub fn placement(&self, window: &Window) -> Result<Placement> {
        let list = self.list()?;
        Ok(Placement { siblings: list.windows(), anchor: list.find(window.id)?.anchor() })
    }

    /// Wayland does not tell where the pointer is. A menu closes when its window loses the focus, so while one is open
    /// the focus counts as being where it was borrowed, as on X11, and goes back there once the menu has closed.
    pub fn user_state(&self) -> Result<UserState> {
        let list = self.list()?;
        let active = list.active().map(|entry| &entry.window);
        let mut focus = active.map(|active| active.id);
        let mut borrowed_from = self.borrowed_from.lock();
        borrowed_from.take_if(|persons| focus == Some(*persons) || list.find(*persons).is_err());
        if list.background_menu.is_none() && active.is_none_or(|active| list.has_menu(active.pid)) {
            focus = borrowed_from.or(focus);
        }
        Ok(UserState { pointer: Point::default(), focus })
    }
}

/// KWin does not tell an X11 window's number.
fn is_same_window(surface: &Surface, window: &Window) -> bool {
    surface.pid == window.pid
        && (surface.kind == SurfaceKind::Popup) == (window.kind == WindowKind::Popup)
        && surface.cover.is_some_and(|cover| cover.contains(window.bounds.center()))
}
