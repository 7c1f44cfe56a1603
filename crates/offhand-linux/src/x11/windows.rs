//! The list of windows, and who has the focus. Only the server is asked, never an app.

use offhand_core::{Point, Rect, Result, UserState, Window, WindowKind};
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt, GetPropertyReply, MapState, WindowClass};

use super::{Failure, X11, Xid, requests, window_id, xid};
use crate::process;

/// A child of the root that is on screen.
pub(super) struct Layer {
    pub xid: Xid,
    pub area: Rect,
    /// No window manager handles it, as with a menu.
    pub unmanaged: bool,
}

fn numbers(reply: &GetPropertyReply) -> Vec<u32> {
    reply.value32().map(Iterator::collect).unwrap_or_default()
}

impl X11 {
    /// What is on screen, back to front.
    pub(super) fn layers(&self) -> Result<Vec<Layer>, Failure> {
        let mut asked = Vec::new();
        for xid in self.link.query_tree(self.root)?.reply()?.children {
            asked.push((xid, self.link.get_window_attributes(xid)?, self.link.get_geometry(xid)?));
        }
        let layers = asked.into_iter().filter_map(|(xid, attributes, geometry)| {
            let (attributes, at) = (attributes.reply().ok()?, geometry.reply().ok()?);
            let border = 2 * i32::from(at.border_width);
            let area = Rect::new(at.x.into(), at.y.into(), i32::from(at.width) + border, i32::from(at.height) + border);
            let drawn = attributes.map_state == MapState::VIEWABLE && attributes.class == WindowClass::INPUT_OUTPUT;
            drawn.then_some(Layer { xid, area, unmanaged: attributes.override_redirect })
        });
        Ok(layers.collect())
    }

    /// The window and its ancestors below the root. Empty once it has gone.
    fn ancestry(&self, window: Xid) -> Vec<Xid> {
        let mut chain = Vec::new();
        let mut next = window;
        while next > 1 && next != self.root && chain.len() < 32 {
            let Some(tree) = self.link.query_tree(next).ok().and_then(|cookie| cookie.reply().ok()) else { break };
            chain.push(next);
            next = tree.parent;
        }
        chain
    }

    /// The window manager's frame around a window, or the window itself if it has none.
    pub fn frame(&self, window: Xid) -> Option<Xid> {
        self.ancestry(window).pop()
    }

    /// The whole X window on the desktop, shadows included.
    pub(super) fn area(&self, window: Xid) -> Result<Rect, Failure> {
        let (size, at) = (self.link.get_geometry(window)?, self.link.translate_coordinates(window, self.root, 0, 0)?);
        let (size, at) = (size.reply()?, at.reply()?);
        Ok(Rect::new(at.dst_x.into(), at.dst_y.into(), size.width.into(), size.height.into()))
    }

    /// The whole display.
    pub fn screen(&self) -> Result<Rect> {
        Ok(self.area(self.root)?)
    }

    /// Whether a pointer at this point would be over the window.
    pub fn is_under(&self, window: Xid, point: Point) -> bool {
        let (Ok(x), Ok(y)) = (point.x.try_into(), point.y.try_into()) else { return false };
        let top = self.link.translate_coordinates(self.root, self.root, x, y).ok().and_then(|top| top.reply().ok());
        self.area(self.root).is_ok_and(|screen| screen.contains(point))
            && top.map(|top| top.child) == self.frame(window)
    }

    /// The managed window that gets the person's keys.
    pub fn focused(&self) -> Option<Xid> {
        let focus = self.link.get_input_focus().ok()?.reply().ok()?.focus;
        let managed = self.numbers(self.root, self.atoms._NET_CLIENT_LIST);
        self.ancestry(focus).into_iter().find(|window| managed.contains(window))
    }

    /// The window that the window manager believes to have the focus.
    pub(super) fn active(&self) -> Option<Xid> {
        self.numbers(self.root, self.atoms._NET_ACTIVE_WINDOW).first().copied().filter(|window| *window != 0)
    }

    pub fn user_state(&self) -> Result<UserState> {
        let at = requests(|| Ok(self.link.query_pointer(self.root)?.reply()?))?;
        let focus = self.focused().map(|xid| window_id(xid, self.pid(xid)));
        Ok(UserState { pointer: Point { x: at.root_x.into(), y: at.root_y.into() }, focus })
    }

    /// From the server, because `_NET_WM_PID` is whatever the app says, and wrong in a sandbox.
    pub(super) fn pid(&self, window: Xid) -> u32 {
        let spec = [ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID }];
        let ids = self.link.res_query_client_ids(&spec).ok().and_then(|cookie| cookie.reply().ok());
        ids.and_then(|ids| ids.ids.first()?.value.first().copied()).unwrap_or(0)
    }

    /// None for what is no window to a person, such as a tooltip or a helper of one pixel.
    fn describe(&self, xid: Xid, popup: bool) -> Result<Option<(Window, Option<Xid>)>, Failure> {
        let atoms = &self.atoms;
        let asked = [
            atoms._NET_WM_NAME,
            AtomEnum::WM_NAME.into(),
            AtomEnum::WM_CLASS.into(),
            AtomEnum::WM_TRANSIENT_FOR.into(),
            atoms._NET_WM_STATE,
            atoms._NET_WM_WINDOW_TYPE,
            atoms._GTK_FRAME_EXTENTS,
        ]
        .map(|property| self.link.get_property(false, xid, property, AtomEnum::ANY, 0, 256));
        let [title, old_title, class, transient, state, kind, shadow] = asked.map(|cookie| cookie?.reply());
        let (state, kinds, parent) = (numbers(&state?), numbers(&kind?), numbers(&transient?).first().copied());
        let mut bounds = self.area(xid)?;
        if let [left, right, top, bottom] =
            numbers(&shadow?).iter().map(|side| (*side).min(1000) as i32).collect::<Vec<_>>()[..]
        {
            bounds =
                Rect::new(bounds.x + left, bounds.y + top, bounds.width - left - right, bounds.height - top - bottom);
        }
        let furniture = [
            atoms._NET_WM_WINDOW_TYPE_DESKTOP,
            atoms._NET_WM_WINDOW_TYPE_DND,
            atoms._NET_WM_WINDOW_TYPE_NOTIFICATION,
            atoms._NET_WM_WINDOW_TYPE_SPLASH,
            atoms._NET_WM_WINDOW_TYPE_TOOLTIP,
        ];
        if bounds.width < 4 || bounds.height < 4 || kinds.first().is_some_and(|kind| furniture.contains(kind)) {
            return Ok(None);
        }
        let title = match String::from_utf8_lossy(&title?.value) {
            title if title.is_empty() => old_title?.value.iter().copied().map(char::from).collect(),
            title => title.into_owned(),
        };
        let (pid, class) = (self.pid(xid), class?.value);
        let instance =
            || String::from_utf8_lossy(class.split(|byte| *byte == 0).next().unwrap_or_default()).into_owned();
        let modal = state.contains(&atoms._NET_WM_STATE_MODAL);
        let dialog = modal || parent.is_some() || kinds.contains(&atoms._NET_WM_WINDOW_TYPE_DIALOG);
        let window = Window {
            id: window_id(xid, pid),
            kind: match (popup, dialog) {
                (true, _) => WindowKind::Popup,
                (_, true) => WindowKind::Dialog,
                _ => WindowKind::Normal,
            },
            owner: None,
            title: if popup { String::new() } else { title },
            app: process::app_name(pid).unwrap_or_else(instance),
            pid,
            bounds,
            modal,
            minimized: state.contains(&atoms._NET_WM_STATE_HIDDEN),
            active: false,
            maximized: [atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT]
                .iter()
                .all(|half| state.contains(half)),
            pinned: state.contains(&atoms._NET_WM_STATE_ABOVE),
            panel: kinds.contains(&atoms._NET_WM_WINDOW_TYPE_DOCK),
        };
        Ok(Some((window, parent)))
    }

    pub fn windows(&self) -> Result<Vec<Window>> {
        let managed = self.numbers(self.root, self.atoms._NET_CLIENT_LIST_STACKING);
        let popups = self.layers()?.into_iter().filter(|layer| layer.unmanaged).map(|layer| (layer.xid, true));
        let all = managed.into_iter().map(|xid| (xid, false)).chain(popups);
        // One that fails has closed since it was listed.
        let described: Vec<_> = all.filter_map(|(xid, popup)| self.describe(xid, popup).ok()?).collect();
        let focused = self.focused();
        let windows = described.iter().filter_map(|(window, parent)| {
            let others = || described.iter().map(|(other, _)| other).filter(|other| other.id != window.id);
            let named = others().find(|other| Some(xid(other.id)) == *parent && other.kind != WindowKind::Popup);
            // A popup or modal dialog that names no window blocks the front one of its app.
            let front = others().rfind(|other| {
                other.pid == window.pid
                    && match window.kind {
                        WindowKind::Popup => other.kind != WindowKind::Popup,
                        _ => window.modal && other.kind == WindowKind::Normal,
                    }
            });
            let owner = named.or(front).map(|owner| owner.id);
            let active = focused == Some(xid(window.id));
            if owner.is_none() && window.kind == WindowKind::Popup {
                // The menu of an app that has only an icon in the tray is all the window that there is.
                let kinds = self.numbers(xid(window.id), self.atoms._NET_WM_WINDOW_TYPE);
                return kinds
                    .contains(&self.atoms._NET_WM_WINDOW_TYPE_POPUP_MENU)
                    .then(|| Window { kind: WindowKind::Dialog, ..window.clone() });
            }
            Some(Window { owner, active, ..window.clone() })
        });
        Ok(windows.collect())
    }
}
