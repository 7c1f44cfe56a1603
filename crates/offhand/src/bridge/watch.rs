//! A library's `watch`: a turn like that of a single run, in which `expect` can tell what is new.

use offhand_core::{Error, Result};
use parking_lot::Mutex;

use crate::ipc::link::{Link, OpenTurn};
use crate::ipc::protocol::TurnRequest;
use crate::random::unique_name;

/// The open turn, with its id.
#[derive(Default)]
pub(super) struct Watch(Mutex<Option<(String, OpenTurn)>>);

impl Watch {
    /// Refuses a second, whose proofs would take the signs of the first for their own.
    pub fn begin(&self, link: &Link) -> Result<()> {
        let mut open = self.0.lock();
        if open.is_some() {
            return Err(Error::invalid("this Desktop is in a watch already", "give each task a Desktop of its own"));
        }
        let request = TurnRequest { id: unique_name(), ..TurnRequest::default() };
        let turn = link.open_turn(&request)?;
        *open = Some((request.id, turn));
        Ok(())
    }

    pub fn end(&self) {
        self.0.lock().take();
    }

    pub fn turn(&self) -> Option<String> {
        self.0.lock().as_ref().map(|(id, _)| id.clone())
    }
}
