//! The app as it was at one time.

use std::sync::Arc;
use std::time::Instant;

use offhand_core::{Role, States, Traits, WindowId, WindowKind};

use crate::tree::ambient::may_tick;
use crate::tree::diff::{Difference, differences};
use crate::tree::view::{ElementRef, View};

#[derive(Clone)]
pub(super) struct Reading {
    pub began: Instant,
    pub ended: Instant,
    /// That of the pulse as it began.
    pub mark: u64,
    /// When the app was first known to have changed since.
    pub outdated: Option<Instant>,
    /// One for each main window.
    pub views: Vec<Arc<View>>,
}

fn is_open_list(element: &ElementRef) -> bool {
    let drops_down = matches!(element.role, Role::Menu | Role::ComboBox) || element.has(Traits::POPUP);
    drops_down && element.is(States::EXPANDED)
}

/// Whether it is in a popup, or is an entry of a menu or a drop-down list.
pub(super) fn is_in_list(element: &ElementRef) -> bool {
    element.window().kind == WindowKind::Popup
        || element.role.is_menu_item()
        || element.ancestors().any(|above| above.role == Role::Menu || is_open_list(&above))
}

impl Reading {
    pub fn all(&self) -> impl Iterator<Item = ElementRef> {
        self.views.iter().flat_map(View::all)
    }

    /// The same element in this reading.
    pub fn get(&self, element: &ElementRef) -> Option<ElementRef> {
        self.views.iter().find_map(|view| view.get(&element.id)).filter(|own| !own.has(Traits::FOLDED))
    }

    /// The view that has this window, dialog or popup.
    pub fn view_of(&self, window: WindowId) -> Option<&Arc<View>> {
        self.views.iter().find(|view| view.windows.iter().any(|own| own.id == window))
    }

    pub fn top_of(&self, window: WindowId) -> Option<ElementRef> {
        self.view_of(window)?.top_of(window)
    }

    /// The innermost element that has the focus in a window.
    pub fn focus_in(&self, window: WindowId) -> Option<ElementRef> {
        let is_focused = |element: &ElementRef| element.is(States::FOCUSED) && element.window().id == window;
        let focused: Vec<ElementRef> = self.all().filter(|element| is_focused(element) && !element.is_top()).collect();
        let is_innermost = |element: &&ElementRef| focused.iter().all(|other| !other.is_inside(element));
        let mut innermost: Vec<&ElementRef> = focused.iter().filter(is_innermost).collect();
        // A table goes on telling which cell has its cursor.
        if innermost.len() > 1 {
            innermost.retain(|element| element.row().is_none() && !is_in_list(element));
        }
        if let [only] = innermost[..] { Some(only.clone()) } else { None }
    }

    /// The popups that offer something. A tooltip may be a popup too, and is then a blank one.
    fn popups(&self) -> impl Iterator<Item = WindowId> {
        let windows = self.views.iter().flat_map(|view| &view.windows);
        let popups = windows.filter(|window| window.kind == WindowKind::Popup).map(|window| window.id);
        popups.filter(|popup| self.top_of(*popup).is_none_or(|top| top.blank.is_none()))
    }

    pub fn has_popup(&self) -> bool {
        self.popups().next().is_some()
    }

    pub fn is_popup(&self, window: WindowId) -> bool {
        self.views.iter().flat_map(|view| &view.windows).any(|own| own.id == window && own.kind == WindowKind::Popup)
    }

    /// Whether a menu or a list is open that was not in an earlier reading.
    pub fn has_opened_list(&self, earlier: &Self) -> bool {
        let was_closed = |list: ElementRef| earlier.get(&list).is_none_or(|old| !is_open_list(&old));
        self.popups().any(|popup| !earlier.is_popup(popup)) || self.all().filter(is_open_list).any(was_closed)
    }

    /// The entry that has the highlight in the innermost open menu or list.
    pub fn highlighted(&self) -> Option<ElementRef> {
        let is_entry = |element: &ElementRef| element.role.is_item() || element.role.is_menu_item();
        let mut found: Vec<ElementRef> =
            self.all().filter(|element| is_entry(element) && is_in_list(element)).collect();
        found.retain(|entry| entry.is(States::SELECTED | States::FOCUSED));
        if found.len() == 1 { found.pop() } else { None }
    }

    /// Whether the app has done anything since an earlier reading, but for opening and closing lists and changing `ignored`.
    pub fn shows_effect(&self, earlier: &Self, ignored: Option<&ElementRef>) -> bool {
        let counts = |difference: &Difference| match difference {
            (Some(old), Some(new)) if may_tick(old, new) || Some(new) == ignored => false,
            (old, new) => old.iter().chain(new).all(|element| !is_in_list(element) && !is_open_list(element)),
        };
        let has_changed = |view: &Arc<View>| {
            earlier.view_of(view.root.id).is_none_or(|old| differences(old, view).iter().any(counts))
        };
        self.views.len() != earlier.views.len() || self.views.iter().any(has_changed)
    }
}
