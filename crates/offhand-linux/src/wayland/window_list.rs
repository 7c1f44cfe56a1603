//! One list of windows from three sources: the compositor's surfaces, the apps' top levels, and Xwayland.

use std::hash::{DefaultHasher, Hash, Hasher};

use offhand_core::{Point, Rect, Result, Window, WindowId, WindowKind};

use super::history::History;
use super::pairing;
use super::surface::{Keyboard, Scene, Surface, SurfaceKind, scaled};
use crate::atspi::{Anchor, Projection, TopLevel};
use crate::errors::window_gone;
use crate::process;

/// Apps can make owners go in a circle.
const MAX_OWNERS: usize = 16;
/// X11's ids hold a process in their upper half, which never has the highest bit.
const NATIVE_BIT: u64 = 1 << 63;

/// A surface, as the engine and the checks for cover need it.
#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub window: Window,
    pub kind: SurfaceKind,
    pub key: String,
    pub app_id: String,
    pub identifier: Option<String>,
    pub top_level: Option<TopLevel>,
    pub projection: Projection,
    /// Whether the engine is told of it.
    pub listed: bool,
    /// Whether its bounds are its true place, and not only its size.
    pub placed: bool,
    pub visible: bool,
    pub cover: Rect,
    pub uncertainty: i32,
}

pub(super) struct WindowList {
    /// Back to front.
    pub entries: Vec<Entry>,
    pub keyboard: Keyboard,
    /// The parts of the screen that are kept for bars.
    pub reserved: Vec<Rect>,
    /// A menu that has opened while another app had the focus. On sway it pins the keyboard to that other app, whichever
    /// window is said to have the focus afterwards.
    pub background_menu: Option<WindowId>,
}

fn native_id(key: &str) -> WindowId {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    WindowId(hasher.finish() | NATIVE_BIT)
}

pub(super) fn is_x11(id: WindowId) -> bool {
    id.0 & NATIVE_BIT == 0
}

fn native_window(surface: &Surface, bounds: Rect) -> Window {
    let top_level = surface.top_level.as_ref();
    let kind = match surface.kind {
        SurfaceKind::Popup => WindowKind::Popup,
        _ if surface.modal || surface.parent.is_some() => WindowKind::Dialog,
        _ => top_level.map_or(WindowKind::Normal, |own| own.kind),
    };
    let app = top_level.map(|own| own.app.clone()).or_else(|| process::app_name(surface.pid));
    Window {
        id: native_id(&surface.key),
        kind,
        owner: surface.parent.as_deref().map(native_id),
        title: if kind == WindowKind::Popup { String::new() } else { surface.title.clone() },
        app: app.unwrap_or_else(|| process::short_name(&surface.app_id)),
        package: process::package(surface.pid),
        pid: surface.pid,
        bounds,
        modal: surface.modal || top_level.is_some_and(|own| own.modal),
        minimized: surface.minimized,
        active: surface.active,
        maximized: surface.maximized,
        pinned: surface.pinned,
        panel: false,
    }
}

impl Entry {
    fn new(mut surface: Surface, scale: f64) -> Self {
        let size = surface.top_level.as_ref().map(|own| scaled(Rect { x: 0, y: 0, ..own.content }, scale));
        let bounds = surface.area.or(size).unwrap_or_default();
        let window = match surface.x11.take() {
            Some(window) => {
                let minimized = surface.minimized || window.minimized && !surface.visible;
                Window { active: surface.active, minimized, ..window }
            }
            None => native_window(&surface, bounds),
        };
        let projection = match &surface.top_level {
            Some(top_level) => pairing::projection(top_level, bounds, scale),
            None => Projection { scale, ..Projection::IDENTITY },
        };
        Self {
            window,
            projection,
            kind: surface.kind,
            listed: matches!(surface.kind, SurfaceKind::Window | SurfaceKind::Popup),
            placed: surface.area.is_some(),
            cover: surface.cover.or(surface.area).unwrap_or_default(),
            key: surface.key,
            app_id: surface.app_id,
            identifier: surface.identifier,
            top_level: surface.top_level,
            visible: surface.visible,
            uncertainty: surface.uncertainty,
        }
    }

    /// None for an X11 window, whose app knows where it is.
    pub fn anchor(&self) -> Option<Anchor> {
        if is_x11(self.window.id) {
            return None;
        }
        Some(Anchor { top_level: self.top_level.as_ref().map(|own| own.id.clone()), projection: self.projection })
    }

    /// Places a menu by its window, as its app does.
    fn place_by(&mut self, owner: &Self) {
        let Some(top_level) = &self.top_level else { return };
        self.projection = owner.projection;
        self.window.bounds = owner.projection.apply(top_level.content);
        self.cover = self.window.bounds;
        self.placed = owner.placed;
        self.visible = owner.visible;
    }
}

/// Finds the owner of a native dialog or menu. A menu without one is not listed.
fn attach(entries: &mut [Entry], index: usize, active_pid: Option<u32>, history: &mut History) {
    let own = &entries[index];
    let is_popup = own.window.kind == WindowKind::Popup;
    let is_loose_menu = is_popup && !own.placed;
    if is_loose_menu && !history.has_owner(own.window.id) && active_pid.is_some_and(|pid| pid != own.window.pid) {
        history.background_menus.insert(own.window.id);
    }
    let listed = entries.iter().filter(|other| other.listed).map(|other| &other.window);
    let owner_id = own.window.owner.or_else(|| history.owner(&own.window, listed));
    let owner = entries.iter().find(|other| Some(other.window.id) == owner_id).cloned();
    let own = &mut entries[index];
    own.window.owner = owner_id;
    own.listed = owner_id.is_some() || !is_popup;
    if let Some(owner) = owner
        && is_loose_menu
    {
        own.place_by(&owner);
    }
}

impl WindowList {
    pub fn of(scene: Scene, scale: f64, history: &mut History) -> Self {
        let menus = scene.unmatched.into_iter().filter(|own| own.kind == WindowKind::Popup).map(|menu| Surface {
            kind: SurfaceKind::Popup,
            visible: false,
            active: false,
            ..Surface::from_top_level(menu)
        });
        let mut entries: Vec<Entry> =
            scene.surfaces.into_iter().chain(menus).map(|one| Entry::new(one, scale)).collect();
        let active = entries.iter().map(|entry| &entry.window).find(|window| window.active);
        let active_pid = active.map(|window| window.pid);
        history.update(&Vec::from_iter(entries.iter().map(|entry| entry.window.id)), active.map(|window| window.id));
        for index in 0..entries.len() {
            let own = &entries[index];
            if own.listed && !is_x11(own.window.id) && own.window.kind != WindowKind::Normal {
                attach(&mut entries, index, active_pid, history);
            }
        }
        let mut listed = entries.iter().filter(|entry| entry.listed).map(|entry| entry.window.id);
        let background_menu = listed.find(|id| history.background_menus.contains(id));
        Self { entries, keyboard: scene.keyboard, reserved: scene.reserved, background_menu }
    }

    pub fn windows(&self) -> Vec<Window> {
        self.entries.iter().filter(|entry| entry.listed).map(|entry| entry.window.clone()).collect()
    }

    /// What lies behind a window, the window, and what lies in front of it.
    pub fn split_at(&self, id: WindowId) -> Result<(&[Entry], &Entry, &[Entry])> {
        let index = self.entries.iter().position(|entry| entry.window.id == id).ok_or_else(window_gone)?;
        Ok((&self.entries[..index], &self.entries[index], &self.entries[index + 1..]))
    }

    pub fn find(&self, id: WindowId) -> Result<&Entry> {
        self.entries.iter().find(|entry| entry.window.id == id).ok_or_else(window_gone)
    }

    pub fn active(&self) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.window.active && entry.window.kind != WindowKind::Popup)
    }

    /// The entry, its owner, and so on.
    fn with_owners<'a>(&'a self, entry: &'a Entry) -> impl Iterator<Item = &'a Entry> {
        std::iter::successors(Some(entry), |own| self.find(own.window.owner?).ok()).take(MAX_OWNERS)
    }

    /// The window that this one belongs to, or itself.
    pub fn main_window(&self, entry: &Entry) -> WindowId {
        self.with_owners(entry).last().unwrap_or(entry).window.id
    }

    /// The window that has the keyboard while this one gets keys. A menu shares its window's.
    pub fn keyboard_of(&self, id: WindowId) -> Result<&Entry> {
        let entry = self.find(id)?;
        let is_window = |own: &&Entry| own.window.kind != WindowKind::Popup;
        // A menu may outlast the one that it belongs to, and no compositor can focus a menu.
        let front_of_app =
            || self.entries.iter().filter(is_window).rfind(|own| own.listed && own.window.pid == entry.window.pid);
        self.with_owners(entry).find(is_window).or_else(front_of_app).ok_or_else(window_gone)
    }

    pub fn has_menu(&self, pid: u32) -> bool {
        self.entries
            .iter()
            .any(|entry| entry.listed && entry.window.pid == pid && entry.window.kind == WindowKind::Popup)
    }

    /// Whether a pointer there would be over this window.
    pub fn is_under(&self, id: WindowId, point: Point) -> bool {
        let front = self.entries.iter().rfind(|entry| entry.visible && entry.cover.contains(point));
        self.keyboard != Keyboard::Shell
            && front.is_some_and(|front| front.window.id == id && front.placed && front.window.bounds.contains(point))
    }
}
