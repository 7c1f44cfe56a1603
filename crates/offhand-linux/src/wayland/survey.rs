//! One list of windows from three sources: the compositor's surfaces, the apps' top levels, and Xwayland.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use offhand_core::{NodeId, Point, Rect, Result, Window, WindowId, WindowKind};

use crate::atspi::{Anchor, Top, short_name};
use crate::process;

/// What a compositor has on the screen, as far as it tells. Areas are in pixels of the desktop.
#[derive(Clone, Debug, Default)]
pub(super) struct Surface {
    /// Its name to the compositor, which no other gets.
    pub key: String,
    /// Rises with the time at which it was made.
    pub serial: u64,
    pub sort: Sort,
    pub pid: u32,
    pub title: String,
    pub app_id: String,
    /// Its name in the `ext` list of top levels.
    pub identifier: Option<String>,
    /// Its content. None if that is not told.
    pub area: Option<Rect>,
    /// The same with its frame.
    pub cover: Option<Rect>,
    /// How far `area` may be off.
    pub rim: i32,
    pub visible: bool,
    pub active: bool,
    pub minimized: bool,
    pub maximized: bool,
    pub pinned: bool,
    pub modal: bool,
    pub parent: Option<String>,
    pub top: Option<Top>,
    /// Set if it is an X11 window.
    pub x11: Option<Window>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Sort {
    #[default]
    Window,
    Popup,
    /// A window of which only the place is known.
    Nameless,
    /// A bar or notification of the desktop's own.
    Chrome,
    Wallpaper,
}

/// A surface, as the engine and the checks for cover need it.
#[derive(Clone, Debug)]
pub(super) struct Place {
    pub window: Window,
    pub key: String,
    pub app_id: String,
    pub identifier: Option<String>,
    pub x11: bool,
    pub top: Option<Top>,
    pub anchor: Anchor,
    /// Whether the engine is told of it.
    pub listed: bool,
    pub chrome: bool,
    pub wallpaper: bool,
    /// Whether its bounds are its true place, and not only its size.
    pub placed: bool,
    pub visible: bool,
    pub cover: Rect,
    pub rim: i32,
}

#[derive(Default)]
pub(super) struct Survey {
    /// Back to front.
    pub places: Vec<Place>,
    /// Whether something that is no window has the keyboard.
    pub busy: bool,
    /// Whether the shell did not answer, so that `busy` is not known and no key may be sent.
    pub blind: bool,
    /// A menu that has opened while another app had the focus. On sway it pins the keyboard to that other app, whichever
    /// window is said to have the focus afterwards.
    pub stray: Option<WindowId>,
}

/// What has been worked out before, and stands for as long as the windows do.
#[derive(Default)]
pub(super) struct Memory {
    /// The top level of each surface.
    pub tops: HashMap<String, NodeId>,
    /// When each top level was first seen.
    pub born: HashMap<NodeId, Instant>,
    owners: HashMap<WindowId, WindowId>,
    strays: HashSet<WindowId>,
    /// The windows that have had the focus, the latest last.
    recent: Vec<WindowId>,
}

/// X11's ids hold a process in their upper half, which never has the highest bit.
fn id_of(key: &str) -> WindowId {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    WindowId(hasher.finish() | 1 << 63)
}

fn is_near(units: i32, pixels: i32, scale: f64) -> bool {
    (f64::from(units) * scale - f64::from(pixels)).abs() <= 2.0 * scale
}

fn has_size(own: Rect, area: Rect, scale: f64) -> bool {
    is_near(own.width, area.width, scale) && is_near(own.height, area.height, scale)
}

/// Gives each surface the top level of its process that it is. Twins are told apart by age, as on X11.
pub(super) fn pair(surfaces: &mut [Surface], tops: &mut Vec<Top>, scale: f64, memory: &mut Memory) {
    let mut pairs = Vec::new();
    for (index, surface) in surfaces.iter().enumerate().filter(|(_, surface)| surface.x11.is_none()) {
        let is_popup = surface.sort == Sort::Popup;
        let alike = |other: &&Surface| other.pid == surface.pid && other.sort == surface.sort;
        let own = |top: &&Top| top.pid == surface.pid && (top.kind == WindowKind::Popup) == is_popup;
        let alone = surfaces.iter().filter(alike).count() == 1 && tops.iter().filter(own).count() == 1;
        for (age, top) in tops.iter().filter(own).enumerate().filter(|_| is_popup || surface.sort == Sort::Window) {
            let titled = !top.name.is_empty() && top.name == surface.title;
            let sized = surface
                .area
                .is_some_and(|area| [top.extents, top.content].iter().any(|own| has_size(*own, area, scale)));
            let known = memory.tops.get(&surface.key) == Some(&top.id);
            if titled || known || sized || alone {
                pairs.push(((!titled, !known, !sized, surface.serial, age), index, top.id.clone()));
            }
        }
    }
    pairs.sort_by_key(|(rank, ..)| *rank);
    for (_, index, id) in pairs {
        if let (None, Some(free)) = (&surfaces[index].top, tops.iter().position(|top| top.id == id)) {
            surfaces[index].top = Some(tops.remove(free));
        }
    }
    let tops = surfaces.iter().filter_map(|surface| Some((surface.key.clone(), surface.top.as_ref()?.id.clone())));
    memory.tops = tops.collect();
}

/// Lays a top level on the area that its window has.
fn anchor(top: &Top, area: Rect, scale: f64) -> Anchor {
    // An app may scale by more than the compositor does.
    let own_scale = |own: Rect| {
        let ratio = (f64::from(area.width) / f64::from(own.width.max(1)) * 20.0).round() / 20.0;
        [scale, ratio].into_iter().find(|ratio| *ratio >= 1.0 && has_size(own, area, *ratio)).map(|ratio| (own, ratio))
    };
    let (own, scale) = own_scale(top.extents).or_else(|| own_scale(top.content)).unwrap_or_else(|| {
        // The two disagree while a window is being resized, or where a browser counts its shadow in.
        let margin = ((f64::from(top.content.width) - f64::from(area.width) / scale) / 2.0) as i32;
        let margin = if top.toolkit.is_browser() { margin.clamp(0, 64) } else { 0 };
        (top.content.grown(-margin), scale)
    });
    let back = |at: i32, own: i32| at.saturating_sub((f64::from(own) * scale).round() as i32);
    Anchor { top: Some(top.id.clone()), origin: Point { x: back(area.x, own.x), y: back(area.y, own.y) }, scale }
}

fn place(surface: Surface, scale: f64) -> Place {
    let top = surface.top.as_ref();
    let size = top.map(|top| super::link::scaled(Rect { x: 0, y: 0, ..top.content }, scale));
    let bounds = surface.area.or(size).unwrap_or_default();
    let kind = match surface.sort {
        Sort::Popup => WindowKind::Popup,
        _ if surface.modal || surface.parent.is_some() => WindowKind::Dialog,
        _ => top.map_or(WindowKind::Normal, |top| top.kind),
    };
    let app = || top.map(|top| top.app.clone()).or_else(|| process::app_name(surface.pid));
    let native = || Window {
        id: id_of(&surface.key),
        kind,
        owner: surface.parent.as_deref().map(id_of),
        title: if kind == WindowKind::Popup { String::new() } else { surface.title.clone() },
        app: app().unwrap_or_else(|| short_name(&surface.app_id)),
        pid: surface.pid,
        bounds,
        modal: surface.modal || top.is_some_and(|top| top.modal),
        minimized: surface.minimized,
        active: surface.active,
        maximized: surface.maximized,
        pinned: surface.pinned,
        panel: false,
    };
    let window = surface.x11.clone().map_or_else(native, |window| Window {
        active: surface.active,
        minimized: window.minimized && !surface.visible || surface.minimized,
        ..window
    });
    Place {
        anchor: top.map_or(Anchor { top: None, origin: Point::default(), scale }, |top| anchor(top, bounds, scale)),
        listed: matches!(surface.sort, Sort::Window | Sort::Popup),
        chrome: surface.sort == Sort::Chrome,
        wallpaper: surface.sort == Sort::Wallpaper,
        placed: surface.area.is_some(),
        cover: surface.cover.or(surface.area).unwrap_or_default(),
        x11: surface.x11.is_some(),
        window,
        key: surface.key,
        app_id: surface.app_id,
        identifier: surface.identifier,
        top: surface.top,
        visible: surface.visible,
        rim: surface.rim,
    }
}

impl Memory {
    /// Nobody tells whose dialog or menu it is, so it goes to the window of its app that had the focus last.
    fn owner(&mut self, window: &Window, all: &[Place]) -> Option<WindowId> {
        let may_own = |other: &&Window| {
            other.pid == window.pid
                && other.id != window.id
                && other.kind != WindowKind::Popup
                && self.owners.get(&other.id) != Some(&window.id)
                && (other.kind == WindowKind::Normal || window.kind == WindowKind::Popup || other.modal && window.modal)
        };
        let others = || all.iter().filter(|other| other.listed).map(|other| &other.window).filter(may_own);
        let known = self.owners.get(&window.id).filter(|known| others().any(|other| other.id == **known)).copied();
        let lately = |other: &&Window| self.recent.iter().position(|id| *id == other.id);
        let owner = known.or_else(|| others().max_by_key(lately).map(|owner| owner.id))?;
        self.owners.insert(window.id, owner);
        Some(owner)
    }
}

impl Survey {
    /// `loose` are the top levels that are no surface's. Its menus are placed by their windows, as their apps place them.
    pub fn of(surfaces: Vec<Surface>, loose: Vec<Top>, scale: f64, memory: &mut Memory) -> Self {
        let menus = loose.into_iter().filter(|top| top.kind == WindowKind::Popup).map(|top| Surface {
            key: top.id.0.to_string(),
            sort: Sort::Popup,
            pid: top.pid,
            top: Some(top),
            ..Surface::default()
        });
        let mut places: Vec<Place> = surfaces.into_iter().chain(menus).map(|one| place(one, scale)).collect();
        let is_open = |id: &WindowId| places.iter().any(|place| place.window.id == *id);
        let active = places.iter().find(|place| place.window.active).map(|place| place.window.id);
        memory.owners.retain(|id, _| is_open(id));
        memory.recent.retain(|id| is_open(id) && Some(*id) != active);
        memory.recent.extend(active);
        memory.strays.retain(is_open);
        let in_front = places.iter().find(|place| place.window.active).map(|place| place.window.pid);
        for index in 0..places.len() {
            let own = &places[index];
            if !own.listed || own.x11 || own.window.kind == WindowKind::Normal {
                continue;
            }
            let is_new = own.window.kind == WindowKind::Popup && !memory.owners.contains_key(&own.window.id);
            if is_new && !own.placed && in_front.is_some_and(|pid| pid != own.window.pid) {
                memory.strays.insert(own.window.id);
            }
            let owner = own.window.owner.or_else(|| memory.owner(&own.window, &places));
            let under = places.iter().find(|other| Some(other.window.id) == owner).cloned();
            let own = &mut places[index];
            own.window.owner = owner;
            own.listed = owner.is_some() || own.window.kind != WindowKind::Popup;
            if let (Some(under), Some(top), false, WindowKind::Popup) = (under, &own.top, own.placed, own.window.kind) {
                own.anchor = Anchor { top: Some(top.id.clone()), ..under.anchor };
                own.window.bounds = own.anchor.apply(top.content);
                (own.cover, own.placed, own.visible) = (own.window.bounds, under.placed, under.visible);
            }
        }
        let stray = places
            .iter()
            .filter(|place| place.listed)
            .map(|place| place.window.id)
            .find(|id| memory.strays.contains(id));
        Self { places, busy: false, blind: false, stray }
    }

    pub fn windows(&self) -> Vec<Window> {
        self.places.iter().filter(|place| place.listed).map(|place| place.window.clone()).collect()
    }

    pub fn find(&self, id: WindowId) -> Result<(usize, &Place)> {
        self.places.iter().enumerate().find(|(_, place)| place.window.id == id).ok_or_else(crate::window_gone)
    }

    pub fn active(&self) -> Option<&Place> {
        self.places.iter().rfind(|place| place.window.active && place.window.kind != WindowKind::Popup)
    }

    fn owners<'a>(&'a self, window: &'a Window) -> impl Iterator<Item = &'a Window> {
        std::iter::successors(Some(window), |own| Some(&self.find(own.owner?).ok()?.1.window)).take(16)
    }

    /// The window that this one belongs to, or itself.
    pub fn head(&self, window: &Window) -> WindowId {
        self.owners(window).last().map_or(window.id, |head| head.id)
    }

    /// The window that has the keyboard while this one gets keys. A menu shares its window's.
    pub fn keyboard_of(&self, id: WindowId) -> Result<&Place> {
        let window = self.owners(&self.find(id)?.1.window).find(|own| own.kind != WindowKind::Popup);
        Ok(self.find(window.map_or(id, |window| window.id))?.1)
    }

    pub fn has_menu(&self, pid: u32) -> bool {
        self.places
            .iter()
            .any(|place| place.listed && place.window.pid == pid && place.window.kind == WindowKind::Popup)
    }

    /// Whether a pointer there would be over this window.
    pub fn is_under(&self, id: WindowId, point: Point) -> bool {
        let top = self.places.iter().rfind(|place| place.visible && place.cover.contains(point));
        !self.busy && top.is_some_and(|top| top.window.id == id && top.placed && top.window.bounds.contains(point))
    }
}

pub(super) fn is_x11(id: WindowId) -> bool {
    id.0 >> 63 == 0
}
