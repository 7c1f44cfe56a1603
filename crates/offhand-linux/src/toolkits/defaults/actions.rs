//! Acting through the accessibility interface, so that the app cannot tell offhand from a person.

use std::time::Duration;

use offhand_core::{Action, Role, Traits};

/// What the choice of a route needs to know of an element.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Control {
    pub role: Role,
    /// Whether it is part of a web page.
    pub in_page: bool,
    /// Whether its text has lines.
    pub multiline: bool,
}

/// How something that is no cell is opened or closed.
#[derive(Clone, Copy)]
pub(crate) enum Expansion {
    Click,
    /// By the action of this name where the element has it, and else by a click.
    ActionOrClick(&'static str),
    ActionOnly(&'static str),
}

/// What has the focus while an element does.
#[derive(Clone, Copy)]
pub(crate) enum FocusHolder {
    Itself,
    /// The first child of its first child.
    InnerField,
    /// The paragraph with the caret.
    Paragraph,
}

pub(in crate::toolkits) const ONLY_KEYS: &str = "its app takes a value only from keys";
pub(in crate::toolkits) const ONLY_A_CLICK: &str = "its app hears of that only from a click or a key";

type Test<T> = fn(&T) -> bool;

pub(crate) struct ActionRules {
    /// Why a call is no way to do this: the app's own handler would not run.
    pub skips_handlers: fn(Control, &Action) -> Option<&'static str>,
    /// What the engine has to know to operate such an element, which lies in one of the second role.
    pub traits: fn(Control, Role) -> Traits,
    /// The names of the actions that are a plain click, best first.
    pub clicks: &'static [&'static str],
    /// How long it shows an element of this role pressed before it clicks it.
    pub press_time: fn(Role) -> Duration,
    /// Whether an item of an open menu would run and leave the menu open, so that it has to be clicked.
    pub leaves_menu_open: bool,
    /// The names of the actions that turn a label into a field.
    pub edits: &'static [&'static str],
    pub expansion: Expansion,
    /// Whether selecting an option of an open list only highlights it.
    pub selection_highlights: bool,
    /// Tells by a list's actions whether selecting a row would leave out what a click on it does.
    pub rows_need_click: Option<Test<[String]>>,
    /// By an element's role as AT-SPI numbers it. None if each element holds its own focus.
    pub focus_holder: Option<fn(u32) -> FocusHolder>,

    /// Whether an element can be told to come into view.
    pub scrolls_to_element: bool,
    /// Whether each scroll bar lies in a box of its own.
    pub boxes_scroll_bars: bool,
    /// Whether a scroll bar's value is in its child.
    pub scroll_value_is_in_child: bool,
    /// Whether a scroll bar's greatest value is the length of all content, and so a page too great.
    pub scroll_range_includes_page: bool,
    /// Whether a table scrolls itself and lists no bars, so that those around it are something else's.
    pub tables_hide_scroll_bars: bool,
    /// How far one notch of the wheel moves a bar of this length. None for three of the bar's own steps.
    pub wheel_step: Option<fn(i32) -> f64>,
}

impl ActionRules {
    pub const DEFAULT: Self = Self {
        skips_handlers: skips_edit_handlers,
        traits: |_, _| Traits::empty(),
        clicks: &["click", "press", "toggle", "check", "uncheck", "jump", "select", "open", "showmenu", "activate"],
        press_time: |_| Duration::ZERO,
        leaves_menu_open: false,
        edits: &[],
        expansion: Expansion::Click,
        selection_highlights: false,
        rows_need_click: None,
        focus_holder: None,
        scrolls_to_element: false,
        boxes_scroll_bars: false,
        scroll_value_is_in_child: false,
        scroll_range_includes_page: false,
        tables_hide_scroll_bars: false,
        wheel_step: None,
    };
}

/// No toolkit tells its app of an edit by the user when a field is set. Text with lines can be added to, as long as
/// the last character is a key.
pub(in crate::toolkits) fn skips_edit_handlers(control: Control, action: &Action) -> Option<&'static str> {
    let skips = match action {
        Action::SetText(_) | Action::Submit | Action::Step { .. } => true,
        Action::InsertText { .. } => !control.multiline,
        Action::SetNumber(_) => control.role == Role::SpinButton,
        _ => false,
    };
    skips.then_some(ONLY_KEYS)
}

/// A browser's click comes without the pointer's events, on which many pages act.
pub(in crate::toolkits) fn skips_page_handlers(control: Control, action: &Action) -> Option<&'static str> {
    match action {
        Action::Activate | Action::SelectChild(_) if control.in_page => Some(ONLY_A_CLICK),
        _ => skips_edit_handlers(control, action),
    }
}
