//! The windows of one app.

use offhand_core::{LogError, Rect, Window, WindowId, WindowKind};

use super::entry::{AxWindow, Entry, panel_id};
use super::pairing::{Pairs, find_by_hit, pair};
use crate::api::{Call, Element, Process, Surface, Value, unless_gone};
use crate::ax::Ax;
use crate::scale::Scale;
use crate::text::plain;

const DOCK: &str = "com.apple.dock";
const MENU_LEVEL: i32 = 101;
/// The levels from that of a document to that of a modal panel.
const WINDOW_LEVELS: std::ops::RangeInclusive<i32> = 0..=8;
const MAX_WINDOWS: usize = 200;
/// In points. Smaller surfaces are no windows.
const MIN_SIDE: f64 = 20.0;

#[derive(Clone, Default)]
pub struct App {
    pub process: Process,
    pub surfaces: Vec<Surface>,
    /// Those in which the system draws Open and Save panels, any of which may be this app's.
    pub panel_surfaces: Vec<Surface>,
    /// Whether it failed to answer the last time, so that what it said before may be old.
    pub is_silent: bool,
    windows: Pairs,
    /// The Dock's list, or the menu extras of an app that has no menu bar.
    panel: Option<AxWindow>,
    focused: Option<Element>,
}

fn may_be_window(surface: &Surface) -> bool {
    let level_fits = WINDOW_LEVELS.contains(&surface.level) || surface.level == MENU_LEVEL;
    surface.on_screen && level_fits && !surface.transparent && surface.area.size.iter().all(|side| *side >= MIN_SIDE)
}

impl App {
    /// Asks the app for its windows. If it does not answer, its last answer stands.
    pub fn ask(&mut self, ax: Ax, pid: u32) {
        self.is_silent = self.read(ax, pid).or_log("ask an app for its windows").is_none();
    }

    pub fn forget_windows(&mut self) {
        self.windows.clear();
        self.panel = None;
    }

    fn read(&mut self, ax: Ax, pid: u32) -> Call<()> {
        let root = ax.system.app(pid);
        let [focused, extras] = ax.read(root, ["AXFocusedWindow", "AXExtrasMenuBar"])?;
        let mut listed = Vec::new();
        for element in ax.list(root, "AXWindows", MAX_WINDOWS)? {
            listed.extend(unless_gone(AxWindow::read(ax, element))?);
        }
        let panels: Vec<AxWindow> = listed.iter().filter(|window| window.is_file_panel).cloned().collect();
        let mut windows = pair(&self.surfaces, listed, &self.windows);
        for surface in self.surfaces.iter().filter(|surface| may_be_window(surface)) {
            if !windows.contains_key(&surface.number)
                && let Some(found) = self.find_unlisted(ax, surface)?
                && windows.values().all(|other| other.element != found.element)
            {
                windows.insert(surface.number, found);
            }
        }
        for surface in &self.panel_surfaces {
            let found = match panels.iter().find(|panel| panel.area.is_like(surface.area)) {
                Some(listed) => Some(listed.clone()),
                None => self.find_unlisted(ax, &Surface { pid, ..surface.clone() })?,
            };
            if let Some(found) = found.filter(|found| found.is_file_panel)
                && windows.values().all(|other| other.element != found.element)
            {
                windows.insert(surface.number, found);
            }
        }
        self.panel = self.read_panel(ax, root, &extras)?;
        self.windows = windows;
        self.focused = focused.element();
        Ok(())
    }

    fn find_unlisted(&self, ax: Ax, surface: &Surface) -> Call<Option<AxWindow>> {
        // What lies over a sheet hides it from a second search.
        if let Some(old) = self.windows.get(&surface.number)
            && old.parent.is_some()
            && let Some(again) = AxWindow::read(ax, old.element).or_log("read a sheet again")
        {
            return Ok(Some(AxWindow {
                parent: old.parent,
                in_bar: old.in_bar,
                is_file_panel: old.is_file_panel,
                ..again
            }));
        }
        Ok(unless_gone(find_by_hit(ax, surface))?.flatten())
    }

    fn read_panel(&self, ax: Ax, root: Element, extras: &Value) -> Call<Option<AxWindow>> {
        let (element, title) = match self.process.bundle_id.as_str() {
            DOCK => (ax.list(root, "AXChildren", 1)?.pop(), "Dock"),
            _ if self.process.regular => return Ok(None),
            _ => (extras.element(), "Menu extras"),
        };
        let Some(element) = element else { return Ok(None) };
        Ok(Some(AxWindow { title: title.into(), ..AxWindow::read(ax, element)? }))
    }

    /// Its windows, front to back.
    pub fn entries(&self, pid: u32, is_front: bool, scale: Scale) -> Vec<Entry> {
        let claimed = self.panel_surfaces.iter().filter(|surface| self.windows.contains_key(&surface.number));
        let surfaces = claimed.chain(&self.surfaces);
        let mut entries: Vec<Entry> = surfaces.filter_map(|surface| self.entry(pid, surface, scale)).collect();
        if let Some(panel) = &self.panel {
            let window = self.plain_window(pid, panel_id(pid), scale.rect(panel.area), panel.title.clone());
            entries.push(Entry { window: Window { panel: true, ..window }, ax_window: Some(panel.clone()) });
        }
        let focused = id_of(&entries, self.focused).or(first_shown(&entries, |kind| kind != WindowKind::Popup));
        for index in 0..entries.len() {
            entries[index].window.owner = owner(&entries, &entries[index]);
            entries[index].window.active = is_front && Some(entries[index].window.id) == focused;
        }
        entries
    }

    /// None for a leftover, which is neither on screen nor a window by its app's account.
    fn entry(&self, pid: u32, surface: &Surface, scale: Scale) -> Option<Entry> {
        let id = WindowId(surface.number.into());
        let bare = self.plain_window(pid, id, scale.rect(surface.area), plain(&surface.title));
        let described = self.windows.get(&surface.number);
        let window = match described {
            Some(own) if self.is_silent && !surface.on_screen && !own.minimized => return None,
            Some(own) => Window {
                kind: own.kind,
                title: own.title.clone(),
                // Stage Manager shrinks the surface of a window that is set aside.
                bounds: if self.is_silent { bare.bounds } else { scale.rect(own.area) },
                modal: own.modal,
                minimized: own.minimized,
                maximized: own.full_screen,
                pinned: surface.level > 0 && own.kind == WindowKind::Normal,
                ..bare
            },
            None if !may_be_window(surface) => return None,
            None if surface.level == MENU_LEVEL => Window { kind: WindowKind::Popup, ..bare },
            // A game tells of no window, and a hung app of no new one.
            None if self.process.regular && (self.is_silent || self.windows.is_empty()) => bare,
            None => return None,
        };
        Some(Entry { window, ax_window: described.cloned() })
    }

    fn plain_window(&self, pid: u32, id: WindowId, bounds: Rect, title: String) -> Window {
        Window {
            id,
            kind: WindowKind::Normal,
            owner: None,
            title,
            app: self.process.executable.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            pid,
            bounds,
            modal: false,
            minimized: false,
            active: false,
            maximized: false,
            pinned: false,
            panel: false,
            package: None,
        }
    }
}

fn id_of(entries: &[Entry], element: Option<Element>) -> Option<WindowId> {
    let element = element?;
    entries.iter().find(|entry| entry.element() == Some(element)).map(|entry| entry.window.id)
}

fn first_shown(entries: &[Entry], fits: impl Fn(WindowKind) -> bool) -> Option<WindowId> {
    entries.iter().find(|entry| fits(entry.window.kind) && !entry.window.minimized).map(|entry| entry.window.id)
}

fn owner(entries: &[Entry], entry: &Entry) -> Option<WindowId> {
    let parent = id_of(entries, entry.ax_window.as_ref().and_then(|window| window.parent));
    parent.or_else(|| match entry.window.kind {
        WindowKind::Popup => first_shown(entries, |kind| kind != WindowKind::Popup),
        _ if entry.window.modal => first_shown(entries, |kind| kind == WindowKind::Normal),
        _ => None,
    })
}
