//! What a back end's tests have to supply, so that the contract can run on it.

use std::ops::Deref;

use serde_json::Value;

use crate::home::Home;

/// The colour of the person's window, which no shot of another may hold.
pub const PERSONS_COLOUR: [u8; 3] = [0xff, 0x00, 0xfe];

/// Where the person's window is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seat {
    /// Over the apps.
    InFront,
    /// Beside them.
    Aside,
}

/// A window that stands in for the person: it has their focus, and sees whatever would disturb them.
pub trait StandIn {
    /// What has happened to it since the last call: `key`, `click` or `focus lost`.
    fn disturbances(&self) -> Vec<&'static str>;

    /// Waits for their focus to be back, and checks that their pointer and keys are as they were.
    fn assert_in_place(&self);

    /// Presses a letter on their own keyboard. Their window has it by the next look at its disturbances.
    fn press_letter(&self);
}

/// A desktop of one back end, with the home in which commands run.
pub trait Harness: Deref<Target = Home> + Sized {
    /// Its person.
    type Person: StandIn;

    /// A new one that offhand treats as a person's own.
    fn attended() -> Self;

    /// Launches the order form of a toolkit, which logs to the file `log`. Gives the reply once the form is ready.
    fn launch_orders(&self, toolkit: &str, rows: usize) -> Value;

    /// Opens the person's window, and returns once it has the focus.
    fn seat(&self, seat: Seat) -> Self::Person;

    /// How a toolkit differs here from what the contract asks.
    fn differences(&self, toolkit: &str) -> Differences;

    /// Moves the form's window: as the person would where a test can, else through offhand.
    fn move_form(&self, _: &Self::Person, left: i32, top: i32) {
        self.ok(&format!("window Orders move {left},{top}"));
    }

    /// Minimizes it in the same way.
    fn minimize_form(&self, _: &Self::Person) {
        self.ok("window Orders minimize");
    }
}

/// What `menu` can do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Menus {
    /// It chooses an item without the person noticing.
    Quiet,
    /// It chooses an item, and the focus is handed back.
    TakeFocus,
    /// The system tells no other process of them.
    Unreadable,
}

/// What a toolkit or system cannot do. The contract skips nothing for these: it checks what happens instead.
#[derive(Clone, Copy, Debug)]
pub struct Differences {
    /// Whether a command line works only with `--foreground`.
    pub needs_foreground: fn(&str) -> bool,
    /// A click by position needs that too, while the window is covered.
    pub covered_click_needs_foreground: bool,
    /// The code and retry advice with which a shot of a covered window fails.
    pub covered_shot_error: Option<&'static str>,
    /// No key reaches a minimized window.
    pub minimized_takes_no_keys: bool,
    /// It does not tell which button Enter presses, so Enter in a field needs confirmation.
    pub hides_default_button: bool,
    /// Only reading all rows of a long table tells how many there are.
    pub hides_row_count: bool,
    /// A snapshot has only the rows that are in view.
    pub hides_rows_out_of_view: bool,
    /// Nor does it count those, however few they are.
    pub exposes_only_rows_in_view: bool,
    /// A field's limit on its length does not hold for a value that is set.
    pub limits_only_keys: bool,
    /// The role of the form's field for a number.
    pub number_role: &'static str,
    /// What `menu` can do.
    pub menus: Menus,
    /// The seconds that are sure to be enough for one reading, which a line that has to run out of time gets.
    pub reading_seconds: u32,
}

impl Default for Differences {
    fn default() -> Self {
        Self {
            needs_foreground: |_| false,
            covered_click_needs_foreground: false,
            covered_shot_error: None,
            minimized_takes_no_keys: false,
            hides_default_button: false,
            hides_row_count: false,
            hides_rows_out_of_view: false,
            exposes_only_rows_in_view: false,
            limits_only_keys: false,
            number_role: "spinbutton",
            menus: Menus::Quiet,
            reading_seconds: 2,
        }
    }
}
