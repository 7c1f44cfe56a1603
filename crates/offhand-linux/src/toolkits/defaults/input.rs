//! Keys and clicks: by which route they reach an app, and what it needs to take them as a person's.

use std::time::Duration;

use offhand_backend::input::uses_pointer;
use offhand_core::{Button, Chord, Input, Key, Route};

/// How a window is made to believe that it has the keyboard while the person's focus is elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Activation {
    /// By a focus event that is addressed to it.
    FocusEvent,
    /// By the focus of the second keyboard.
    SecondKeyboard,
    /// By an offer of the focus, which the app takes with a request of its own. The second keyboard is made the one
    /// that such requests move.
    TakeFocus,
}

/// How an element is given its window's focus.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Focusing {
    /// Through the accessibility interface.
    Request,
    /// By a click, or else with the Tab key.
    ClickOrTab,
}

/// Where addressed pointer events go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PointerTarget {
    /// To the top-level window.
    Window,
    /// To the top-level window, after an event that says that the pointer has entered it.
    EnteredWindow,
    /// To the innermost window under the pointer, which is entered too.
    Widget,
}

/// What the choice of a route needs to know of some input.
#[derive(Clone, Copy)]
pub(crate) struct Gesture<'a> {
    pub steps: &'a [Input],
    /// Whether the app has a menu or list open.
    pub in_popup: bool,
}

impl Gesture<'_> {
    pub fn has(&self, is_step: impl Fn(&Input) -> bool) -> bool {
        self.steps.iter().any(is_step)
    }

    /// Whether it is keys and left clicks alone.
    pub fn is_plain(&self) -> bool {
        !self.has(|step| match step {
            Input::Click { button, .. } => *button != Button::Left,
            Input::Move { .. } | Input::Wheel { .. } | Input::Down(_) | Input::Up(_) => true,
            _ => false,
        })
    }
}

/// Whether a step is part of a gesture of the pointer, as each rest is.
pub(crate) fn is_pointing(step: &Input) -> bool {
    uses_pointer(step) || matches!(step, Input::Rest(_))
}

pub(crate) struct InputRules {
    /// Whether this input reaches the app by this background route.
    pub takes: fn(Route, Gesture) -> bool,
    pub activation: Activation,
    /// Whether its window is left believing that it has the keyboard between two actions, as it would be between a
    /// person's. Editors, completers and half-entered values last only while it does.
    pub stays_active: bool,
    /// Whether a minimized window of its takes clicks and editing keys.
    pub listens_while_minimized: bool,
    /// Whether it ignores every keyboard but the newest, and so the person's while there is a second.
    pub takes_only_newest_keyboard: bool,
    /// Whether it takes a wheel only from a device that it has listed, and may crash if that goes with its master.
    pub keeps_list_of_devices: bool,
    pub pointer_target: PointerTarget,

    pub focusing: Focusing,
    /// Whether, despite `ClickOrTab`, it can be asked to focus an element while its window has the person's focus.
    pub focuses_on_request_when_active: bool,
    /// Whether, despite `ClickOrTab`, it can always be asked to focus such an element: by its role as AT-SPI numbers
    /// it, and whether it is a cell that goes by its place.
    pub moves_own_cursor: Option<fn(u32, bool) -> bool>,
    /// The chord that leads to the box for a cell's address, where a cell cannot be asked to take the focus.
    pub name_box_chord: Option<Chord>,
    /// Whether after a menu or a list it denies that a field still has the focus, until its window gets that anew.
    pub loses_track_of_focus: bool,
    /// Whether a menu or a list leaves its window inactive, until that has lost the keyboard and got it anew.
    pub popups_deactivate: bool,
    /// Whether an element reports its focus a while after it has it, and until then another stands in.
    pub reports_focus_late: bool,
    /// Whether a field takes its value when its whole window loses the focus.
    pub commits_with_window: bool,

    /// Whether a list that opens under a field as it is typed into would take the person's keyboard.
    pub completer_takes_keyboard: bool,
    /// Whether it takes an open list for its active window, and asks for the person's focus as that closes.
    pub activates_popups: bool,
    /// For this long after the click that opened a menu, it takes a release for the end of that click.
    pub menu_opening_time: Duration,
    /// The key that opens the first menu of a menu bar which has no actions. Left goes round the others.
    pub menu_bar_key: Option<Key>,

    /// Whether it answers no ping of X11's. Its calls then wait their turn among its events.
    pub pings_by_bus: bool,
    /// Whether it answers a ping ahead of the input that it has read with it.
    pub answers_ping_early: bool,
    /// Whether it may run a shortcut only once it is idle, so that the next key would overtake it.
    pub defers_shortcuts: bool,
    /// Whether its main thread does all that input leads to, and at once. It has then caught up when that sleeps.
    pub works_in_one_thread: bool,
    /// How the names of the threads begin that handle input besides the main one.
    pub input_threads: Option<&'static str>,

    /// Whether a field takes a character by its number without an input method.
    pub takes_characters_by_number: bool,
    /// Whether a page takes text from a DevTools channel, if the app was launched with one.
    pub has_devtools: bool,
}

impl InputRules {
    pub const DEFAULT: Self = Self {
        takes: |route, _| route == Route::Seat,
        activation: Activation::SecondKeyboard,
        stays_active: true,
        listens_while_minimized: true,
        takes_only_newest_keyboard: false,
        keeps_list_of_devices: false,
        pointer_target: PointerTarget::Window,
        focusing: Focusing::Request,
        focuses_on_request_when_active: false,
        moves_own_cursor: None,
        name_box_chord: None,
        loses_track_of_focus: false,
        popups_deactivate: false,
        reports_focus_late: false,
        commits_with_window: true,
        completer_takes_keyboard: false,
        activates_popups: false,
        menu_opening_time: Duration::ZERO,
        menu_bar_key: None,
        pings_by_bus: false,
        answers_ping_early: false,
        defers_shortcuts: false,
        works_in_one_thread: false,
        input_threads: None,
        takes_characters_by_number: false,
        has_devtools: false,
    };
}
