//! The list of windows. Only the server is asked, never an app, and all questions are sent before any answer is read.

use std::time::{Duration, Instant};

use offhand_core::{LogError, Rect, Window, WindowId, WindowKind};
use x11rb::connection::Connection;
use x11rb::cookie::Cookie;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, GetGeometryReply, GetPropertyReply, TranslateCoordinatesReply,
};
use x11rb::rust_connection::RustConnection;

use super::connection::{XResult, Xid, window_id, xid};
use super::queries::{area_from, is_drawn, numbers_in};
use super::server::{PidCookie, X11};
use crate::{process, toolkits};

/// How long a list stands for the reading that follows it.
const LIST_LIFE: Duration = Duration::from_millis(2);

type PropertyCookie<'a> = Cookie<'a, RustConnection, GetPropertyReply>;

/// The requests that describe one window.
struct Requests<'a> {
    xid: Xid,
    is_popup: bool,
    title: PropertyCookie<'a>,
    latin1_title: PropertyCookie<'a>,
    class: PropertyCookie<'a>,
    transient_for: PropertyCookie<'a>,
    state: PropertyCookie<'a>,
    types: PropertyCookie<'a>,
    shadow: PropertyCookie<'a>,
    size: Cookie<'a, RustConnection, GetGeometryReply>,
    place: Cookie<'a, RustConnection, TranslateCoordinatesReply>,
    pid: PidCookie<'a>,
}

/// A window before its owner is known.
struct Described {
    window: Window,
    transient_for: Option<Xid>,
    is_menu: bool,
}

fn without_shadow(area: Rect, shadow: &[u32]) -> Rect {
    let [left, right, top, bottom] = *shadow else { return area };
    let [left, right, top, bottom] = [left, right, top, bottom].map(|side| side.min(1000) as i32);
    Rect::new(area.x + left, area.y + top, area.width - left - right, area.height - top - bottom)
}

fn title_from(utf8: &GetPropertyReply, latin1: &GetPropertyReply) -> String {
    if utf8.value.is_empty() {
        return latin1.value.iter().copied().map(char::from).collect();
    }
    String::from_utf8_lossy(&utf8.value).into_owned()
}

/// The window that it names. A popup or modal dialog that names none blocks the front one of its app.
fn owner_of(own: &Described, all: &[Described]) -> Option<WindowId> {
    let window = &own.window;
    let mut others =
        all.iter().map(|other| &other.window).filter(|other| other.id != window.id && other.kind != WindowKind::Popup);
    let named = others.clone().find(|other| Some(xid(other.id)) == own.transient_for);
    let may_own = |other: &&Window| {
        other.pid == window.pid
            && (window.kind == WindowKind::Popup || window.modal && other.kind == WindowKind::Normal)
    };
    named.or_else(|| others.rfind(may_own)).map(|owner| owner.id)
}

impl X11 {
    fn request(&self, xid: Xid, is_popup: bool) -> XResult<Requests<'_>> {
        let property = |property: Atom| self.conn.get_property(false, xid, property, AtomEnum::ANY, 0, 256);
        Ok(Requests {
            xid,
            is_popup,
            title: property(self.atoms._NET_WM_NAME)?,
            latin1_title: property(AtomEnum::WM_NAME.into())?,
            class: property(AtomEnum::WM_CLASS.into())?,
            transient_for: property(AtomEnum::WM_TRANSIENT_FOR.into())?,
            state: property(self.atoms._NET_WM_STATE)?,
            types: property(self.atoms._NET_WM_WINDOW_TYPE)?,
            shadow: property(self.atoms._GTK_FRAME_EXTENTS)?,
            size: self.conn.get_geometry(xid)?,
            place: self.conn.translate_coordinates(xid, self.root, 0, 0)?,
            pid: self.request_pid(xid),
        })
    }

    /// Whether this type is of something that is no window to a person, such as a tooltip.
    fn is_decoration(&self, window_type: Atom) -> bool {
        let atoms = &self.atoms;
        [
            atoms._NET_WM_WINDOW_TYPE_DESKTOP,
            atoms._NET_WM_WINDOW_TYPE_DND,
            atoms._NET_WM_WINDOW_TYPE_NOTIFICATION,
            atoms._NET_WM_WINDOW_TYPE_SPLASH,
            atoms._NET_WM_WINDOW_TYPE_TOOLTIP,
        ]
        .contains(&window_type)
    }

    /// Whether it has the type of a tooltip, and is too high for one.
    fn is_disguised_list(&self, window_type: Atom, bounds: Rect, pid: u32) -> bool {
        const MAX_TOOLTIP_HEIGHT: i32 = 36;
        window_type == self.atoms._NET_WM_WINDOW_TYPE_TOOLTIP
            && bounds.height > MAX_TOOLTIP_HEIGHT
            && toolkits::of_process(pid).windows.lists_are_tooltips
    }

    /// Its name and package: as in the last list, else by its process, else by the first part of its class.
    fn app_of(&self, id: WindowId, pid: u32, class: &[u8]) -> (String, Option<String>) {
        if let Some(known) = self.last_list.lock().iter().flat_map(|(_, all)| all).find(|own| own.id == id) {
            return (known.app.clone(), known.package.clone());
        }
        let by_class = || String::from_utf8_lossy(class.split(|byte| *byte == 0).next().unwrap_or_default()).into();
        (process::app_name(pid).unwrap_or_else(by_class), process::package(pid))
    }

    /// None for a decoration, or a helper of one pixel.
    fn describe(&self, requests: Requests) -> XResult<Option<Described>> {
        let atoms = &self.atoms;
        let types = numbers_in(&requests.types.reply()?);
        let area = area_from(&requests.size.reply()?, &requests.place.reply()?);
        let bounds = without_shadow(area, &numbers_in(&requests.shadow.reply()?));
        let pid = requests.pid.reply();
        let is_decoration = |first: &Atom| self.is_decoration(*first) && !self.is_disguised_list(*first, bounds, pid);
        if bounds.width < 4 || bounds.height < 4 || types.first().is_some_and(is_decoration) {
            return Ok(None);
        }
        let state = numbers_in(&requests.state.reply()?);
        let transient_for = numbers_in(&requests.transient_for.reply()?).first().copied();
        let title = title_from(&requests.title.reply()?, &requests.latin1_title.reply()?);
        let modal = state.contains(&atoms._NET_WM_STATE_MODAL);
        let kind = if requests.is_popup {
            WindowKind::Popup
        } else if modal || transient_for.is_some() || types.contains(&atoms._NET_WM_WINDOW_TYPE_DIALOG) {
            WindowKind::Dialog
        } else {
            WindowKind::Normal
        };
        let id = window_id(requests.xid, pid);
        let (app, package) = self.app_of(id, pid, &requests.class.reply()?.value);
        let window = Window {
            id,
            kind,
            owner: None,
            title: if requests.is_popup { String::new() } else { title },
            app,
            package,
            pid,
            bounds,
            modal,
            minimized: state.contains(&atoms._NET_WM_STATE_HIDDEN),
            active: false,
            maximized: state.contains(&atoms._NET_WM_STATE_MAXIMIZED_HORZ)
                && state.contains(&atoms._NET_WM_STATE_MAXIMIZED_VERT),
            pinned: state.contains(&atoms._NET_WM_STATE_ABOVE),
            panel: types.contains(&atoms._NET_WM_WINDOW_TYPE_DOCK),
        };
        Ok(Some(Described { window, transient_for, is_menu: types.contains(&atoms._NET_WM_WINDOW_TYPE_POPUP_MENU) }))
    }

    /// The managed windows, then those among these children of the root that no manager handles.
    fn describe_all(&self, managed: &[Xid], children: &[Xid]) -> XResult<Vec<Described>> {
        let mut requests = managed.iter().map(|xid| self.request(*xid, false)).collect::<XResult<Vec<_>>>()?;
        let attributes =
            children.iter().map(|xid| self.conn.get_window_attributes(*xid)).collect::<Result<Vec<_>, _>>()?;
        for (xid, attributes) in children.iter().zip(attributes) {
            if attributes.reply().is_ok_and(|own| own.override_redirect && is_drawn(&own)) {
                requests.push(self.request(*xid, true)?);
            }
        }
        Ok(requests.into_iter().filter_map(|one| self.describe(one).or_log("describe a window")?).collect())
    }

    pub fn windows(&self) -> XResult<Vec<Window>> {
        // Errors that nobody asked about, and news of the keyboard, would pile up.
        while self.conn.poll_for_event()?.is_some() {}
        let focus = self.conn.get_input_focus()?;
        let tree = self.conn.query_tree(self.root)?;
        let managed = self.numbers(self.root, self.atoms._NET_CLIENT_LIST_STACKING);
        let described = self.describe_all(&managed, &tree.reply()?.children)?;
        let focused = self.enclosing(focus.reply()?.focus, &managed);
        let mut windows = Vec::new();
        for own in &described {
            let window = own.window.clone();
            let owner = owner_of(own, &described);
            if owner.is_some() || window.kind != WindowKind::Popup {
                windows.push(Window { owner, active: focused == Some(xid(window.id)), ..window });
            } else if own.is_menu {
                // The menu of an app that has only an icon in the tray is all the window that there is.
                windows.push(Window { kind: WindowKind::Dialog, ..window });
            }
        }
        *self.last_list.lock() = Some((Instant::now(), windows.clone()));
        Ok(windows)
    }

    /// The windows as they were listed a moment ago, as they are before each reading of this one.
    pub fn recent_windows(&self, wanted: &Window) -> XResult<Vec<Window>> {
        // Another client may have made that list.
        if let Some((made, all)) = &*self.last_list.lock()
            && made.elapsed() < LIST_LIFE
            && all.iter().any(|own| own.id == wanted.id && own.bounds == wanted.bounds)
        {
            return Ok(all.clone());
        }
        self.windows()
    }

    /// The menus and lists that a process has open.
    pub(super) fn popups_of(&self, pid: u32) -> XResult<Vec<Window>> {
        let mut popups = self.windows()?;
        popups.retain(|window| window.pid == pid && window.kind == WindowKind::Popup);
        Ok(popups)
    }
}
