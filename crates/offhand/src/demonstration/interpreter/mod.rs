//! Telling from an act and the readings around it what was done to which control. It asks no app.

mod evidence;
mod keyboard;
mod lists;
mod pointer;
mod state;

use offhand_core::Button;

pub(super) use self::state::Interpreter;
use self::state::as_choice;
use super::deed::Deed;
use super::reading::Reading;
use super::timeline::{Act, Episode};

impl Interpreter {
    pub(in crate::demonstration) fn interpret(&mut self, episode: &Episode) -> Vec<Deed> {
        self.note_passwords(&episode.before);
        if !self.act_in_list(episode) {
            match &episode.act {
                &Act::Click { at, button, modifiers, count } if modifiers.is_empty() => {
                    self.click(episode, at, button, count);
                }
                &Act::Click { at, button, .. } => self.click_with_keys(episode, at, button == Button::Left),
                &Act::Drag { from, to, .. } => self.drag(episode, from, to),
                &Act::Wheel(at) => self.turn_wheel(episode, at),
                Act::Typing(keys) => self.type_keys(episode, keys),
                &Act::Key(chord) => self.press_key(episode, chord),
            }
        }
        std::mem::take(&mut self.deeds)
    }

    /// The deeds that a reading tells of while the person does nothing: a list has closed, or a slow app has caught up.
    pub(in crate::demonstration) fn follow(&mut self, reading: &Reading) -> Vec<Deed> {
        if let Some(list) = self.list.take_if(|list| !reading.has_opened_list(&list.closed)) {
            self.leave_list(list, reading);
        }
        let completed = self.entry.as_mut().filter(|entry| entry.lags()).and_then(|entry| entry.complete(reading));
        self.deeds.extend(completed.map(as_choice));
        std::mem::take(&mut self.deeds)
    }
}
