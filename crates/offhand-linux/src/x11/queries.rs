//! Questions about one window, and about who has the focus. Only the server is asked, never an app.
//!
//! Any window may have closed a moment ago, so where an answer is optional an error means just that.

use offhand_core::{LogError, Point, Rect, UserState};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, GetGeometryReply, GetPropertyReply, GetWindowAttributesReply, KeyButMask, MapState,
    TranslateCoordinatesReply, WindowClass,
};

use super::connection::{XResult, Xid, window_id};
use super::server::X11;

const MAX_ANCESTORS: usize = 32;
/// A focus of this number or less is on no window.
pub(super) const POINTER_ROOT: Xid = 1;

/// A child of the root that is on screen.
pub(super) struct RootChild {
    pub xid: Xid,
    pub area: Rect,
    /// No window manager handles it, as with a menu.
    pub unmanaged: bool,
}

pub(super) fn numbers_in(reply: &GetPropertyReply) -> Vec<u32> {
    reply.value32().map(Iterator::collect).unwrap_or_default()
}

pub(super) fn is_drawn(window: &GetWindowAttributesReply) -> bool {
    window.map_state == MapState::VIEWABLE && window.class == WindowClass::INPUT_OUTPUT
}

pub(super) fn area_from(size: &GetGeometryReply, at: &TranslateCoordinatesReply) -> Rect {
    Rect::new(at.dst_x.into(), at.dst_y.into(), size.width.into(), size.height.into())
}

impl X11 {
    fn property(&self, window: Xid, property: Atom, max_words: u32) -> XResult<GetPropertyReply> {
        let reply = self.conn.get_property(false, window, property, AtomEnum::ANY, 0, max_words)?.reply()?;
        Ok(reply)
    }

    /// Empty if the window or the property is not there.
    pub(super) fn numbers(&self, window: Xid, property: Atom) -> Vec<u32> {
        self.property(window, property, 4096)
            .or_log("read a property")
            .map(|reply| numbers_in(&reply))
            .unwrap_or_default()
    }

    pub(super) fn string(&self, window: Xid, property: Atom) -> Option<String> {
        let reply = self.property(window, property, 1024).or_log("read a property")?;
        Some(String::from_utf8_lossy(&reply.value).into_owned()).filter(|text| !text.is_empty())
    }

    pub fn accessibility_bus(&self) -> Option<String> {
        self.string(self.root, self.atoms.AT_SPI_BUS)
    }

    pub fn window_manager(&self) -> Option<String> {
        self.string(*self.numbers(self.root, self.atoms._NET_SUPPORTING_WM_CHECK).first()?, self.atoms._NET_WM_NAME)
    }

    pub fn is_viewable(&self, window: Xid) -> bool {
        let attributes = self.conn.get_window_attributes(window).ok().and_then(|cookie| cookie.reply().ok());
        attributes.is_some_and(|attributes| attributes.map_state == MapState::VIEWABLE)
    }

    /// What is on screen, back to front.
    pub(super) fn root_children(&self) -> XResult<Vec<RootChild>> {
        let mut cookies = Vec::new();
        for xid in self.conn.query_tree(self.root)?.reply()?.children {
            cookies.push((xid, self.conn.get_window_attributes(xid)?, self.conn.get_geometry(xid)?));
        }
        let children = cookies.into_iter().filter_map(|(xid, attributes, geometry)| {
            let attributes = attributes.reply().ok()?;
            let at = geometry.reply().ok()?;
            let border = 2 * i32::from(at.border_width);
            let area = Rect::new(at.x.into(), at.y.into(), i32::from(at.width) + border, i32::from(at.height) + border);
            is_drawn(&attributes).then_some(RootChild { xid, area, unmanaged: attributes.override_redirect })
        });
        Ok(children.collect())
    }

    fn parent(&self, window: Xid) -> Option<Xid> {
        Some(self.conn.query_tree(window).ok()?.reply().ok()?.parent)
    }

    /// The window manager's frame around a window, or the window itself if it has none. None once it has gone.
    pub(super) fn frame(&self, mut window: Xid) -> Option<Xid> {
        for _ in 0..MAX_ANCESTORS {
            match self.parent(window)? {
                parent if parent == self.root => return Some(window),
                parent => window = parent,
            }
        }
        None
    }

    /// The one of these that is the window or has it inside.
    pub(super) fn enclosing(&self, mut window: Xid, candidates: &[Xid]) -> Option<Xid> {
        for _ in 0..MAX_ANCESTORS {
            if window <= POINTER_ROOT || window == self.root {
                break;
            }
            if candidates.contains(&window) {
                return Some(window);
            }
            window = self.parent(window)?;
        }
        None
    }

    /// The whole X window on the desktop, shadows included.
    pub(super) fn area(&self, window: Xid) -> XResult<Rect> {
        let size = self.conn.get_geometry(window)?;
        let at = self.conn.translate_coordinates(window, self.root, 0, 0)?;
        Ok(area_from(&size.reply()?, &at.reply()?))
    }

    /// The whole display.
    pub fn screen(&self) -> XResult<Rect> {
        self.area(self.root)
    }

    /// Whether a pointer at this point would be over the window.
    pub(super) fn is_under(&self, window: Xid, point: Point) -> XResult<bool> {
        if !self.screen()?.contains(point) {
            return Ok(false);
        }
        let top = self.conn.translate_coordinates(self.root, self.root, point.x as i16, point.y as i16)?.reply()?;
        Ok(Some(top.child) == self.frame(window))
    }

    /// The managed window that gets the person's keys.
    pub fn focused(&self) -> Option<Xid> {
        let focus = self.conn.get_input_focus().or_log("ask for the focus")?.reply().or_log("ask for the focus")?.focus;
        self.enclosing(focus, &self.numbers(self.root, self.atoms._NET_CLIENT_LIST))
    }

    /// The window that the window manager believes to have the focus.
    pub(super) fn active(&self) -> Option<Xid> {
        self.numbers(self.root, self.atoms._NET_ACTIVE_WINDOW).first().copied().filter(|window| *window != 0)
    }

    pub fn has_caps_lock(&self) -> XResult<bool> {
        Ok(self.conn.query_pointer(self.root)?.reply()?.mask.contains(KeyButMask::LOCK))
    }

    pub fn user_state(&self) -> XResult<UserState> {
        let at = self.conn.query_pointer(self.root)?.reply()?;
        let focus = self.focused().map(|xid| window_id(xid, self.pid(xid)));
        Ok(UserState { pointer: Point { x: at.root_x.into(), y: at.root_y.into() }, focus })
    }
}
