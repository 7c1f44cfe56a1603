//! Top levels, menus and positions: how what an app tells is matched with what is on the screen.

use offhand_core::{Role, WindowKind};

/// What the positions of elements are measured from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coordinates {
    Screen,
    /// Nothing is told of where the window itself is.
    Window,
}

/// What an app answers when it is asked which element lies at a point.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum HitTest {
    Unreliable,
    Innermost,
    /// A child, which has to be asked in its turn.
    Child,
}

/// How a menu that is open is found.
#[derive(Clone, Copy)]
pub(crate) enum OpenMenus {
    /// Among the app's top levels.
    TopLevels,
    /// It is in no tree, and is known by its event as it is shown.
    ByOwnEvent,
    /// That of a menu bar or combo box is no top level, and is known by the events of its items.
    ByItemEvents,
    /// It lies inside its window's tree, and this tells it by role and name. It does not tell its place.
    InWindow(fn(Role, &str) -> bool),
}

/// How far inside its surface a top level begins.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Margins {
    pub left: i32,
    pub top: i32,
    /// How far that may be off.
    pub uncertainty: i32,
}

impl Margins {
    /// No toolkit's shadows and frame add more than this to a window's width or height.
    pub const MAX: i32 = 130;
}

pub(crate) struct WindowRules {
    /// Whether an open list has the window type of a tooltip.
    pub lists_are_tooltips: bool,
    pub coordinates: Coordinates,
    /// Whether it scales by whole numbers only.
    pub scales_by_integers: bool,
    /// Whether only the first child of a top level tells the true place.
    pub content_tells_place: bool,
    /// Whether a top level's extents have its shadow in them, and those of its children do not.
    pub children_exclude_shadow: bool,
    /// Whether the extents may have a shadow in them that nothing tells of.
    pub has_untold_shadow: bool,
    /// The margins of a top level whose Wayland surface is larger by this width and height. None if it cannot be.
    pub margins: fn(WindowKind, i32, i32) -> Option<Margins>,
    /// Whether those margins are a frame that hides what is behind it, and no shadow.
    pub margins_are_opaque: bool,
    /// Whether a top level of the role `window` is a popup.
    pub plain_window_is_popup: bool,
    /// Whether a dialog tells that it is modal.
    pub tells_modality: bool,
    /// Whether a top level tells when it has the keyboard.
    pub tells_activation: bool,
    pub open_menus: OpenMenus,
    pub hit_test: HitTest,
}

impl WindowRules {
    pub const DEFAULT: Self = Self {
        lists_are_tooltips: false,
        coordinates: Coordinates::Screen,
        scales_by_integers: false,
        content_tells_place: false,
        children_exclude_shadow: false,
        has_untold_shadow: false,
        margins: no_margins,
        margins_are_opaque: false,
        plain_window_is_popup: false,
        tells_modality: true,
        tells_activation: false,
        open_menus: OpenMenus::TopLevels,
        hit_test: HitTest::Unreliable,
    };
}

pub(in crate::toolkits) fn no_margins(_: WindowKind, extra_width: i32, extra_height: i32) -> Option<Margins> {
    (extra_width == 0 && extra_height == 0).then_some(Margins::default())
}
