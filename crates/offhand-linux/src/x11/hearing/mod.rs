//! The person's own keys and clicks: overheard in one app, or caught while they point at a control.

mod catch;
mod keyboard;
mod overhear;
mod stack;

pub(crate) use self::catch::catch_pointer;
pub(crate) use self::overhear::overhear;

use offhand_core::Button;

/// None for the wheel, and for buttons that have no name here.
fn button_of(number: u8) -> Option<Button> {
    match number {
        1 => Some(Button::Left),
        2 => Some(Button::Middle),
        3 => Some(Button::Right),
        _ => None,
    }
}
