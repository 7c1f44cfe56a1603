//! While the person shows a job or points at a control, nothing else acts: it would be taken for their doing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use offhand_core::{Code, Error, Result};

#[derive(Default)]
pub(crate) struct PersonsTurn(Arc<AtomicBool>);

/// The turn lasts until this is dropped.
pub(crate) struct TakenTurn(Arc<AtomicBool>);

fn taken() -> Error {
    let hint = "wait until they have done; `record stop` ends a recording";
    Error::new(Code::NotActionable, "the person is showing a job or picking a control on this desktop", hint)
}

impl PersonsTurn {
    pub fn take(&self) -> Result<TakenTurn> {
        if self.0.swap(true, Ordering::Relaxed) { Err(taken()) } else { Ok(TakenTurn(self.0.clone())) }
    }

    pub fn check_free(&self) -> Result<()> {
        if self.0.load(Ordering::Relaxed) { Err(taken()) } else { Ok(()) }
    }
}

impl Drop for TakenTurn {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}
