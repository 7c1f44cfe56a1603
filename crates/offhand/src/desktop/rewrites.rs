//! Messages that an app sets again. No reading tells that, if the text ends as it began.

use offhand_core::{Code, Deadline, Error, Limits, Result};

use super::reader::Reader;
use crate::tree::ambient::TICK_TIME;
use crate::tree::view::ElementRef;

/// How many unasked rewrites show a timer. One may be the answer's own second.
const TIMER_REWRITES: usize = 2;

fn was_set_since(reader: &Reader, message: &ElementRef, mark: u64) -> bool {
    let pulse = reader.call.platform().pulse();
    pulse.is_rewritten(&message.id, mark) || pulse.is_rewritten(message.receiver(), mark)
}

/// The same message in a new reading.
fn read_again(reader: &Reader, message: &ElementRef) -> Result<Option<ElementRef>> {
    match reader.read(&message.view.root, Limits::recalling()) {
        Ok(view) => Ok(view.get(&message.id)),
        Err(error) if error.code == Code::WindowNotFound => Ok(None),
        Err(error) => Err(error),
    }
}

/// A message as the app has set it since the pulse's `mark`. None if it has not, or if that is known to be a clock.
pub(crate) fn rewritten(reader: &Reader, message: &ElementRef, mark: u64) -> Result<Option<ElementRef>> {
    let is_clock = reader.call.desktop.tickers.lock().ticks(message) == Some(true);
    if is_clock || !was_set_since(reader, message, mark) {
        return Ok(None);
    }
    // Its reading may be older than the writing, which may have given another text.
    if was_set_since(reader, message, message.view.mark) {
        return read_again(reader, message);
    }
    Ok(Some(message.clone()))
}

/// Whether the app has answered with the text that a message had already, since the pulse's `mark`.
pub(crate) fn is_written_again(reader: &Reader, message: &ElementRef, mark: u64) -> Result<bool> {
    let has_same_text = rewritten(reader, message, mark)?.is_some_and(|now| now.text() == message.text());
    Ok(has_same_text && !is_refreshed(reader, message)?)
}

/// Whether a timer keeps setting a message to the text that it has. Each message is watched for that once.
fn is_refreshed(reader: &Reader, message: &ElementRef) -> Result<bool> {
    let tickers = &reader.call.desktop.tickers;
    if let Some(known) = tickers.lock().is_refreshed(message) {
        return Ok(known);
    }
    let mut rewrites = 0;
    while rewrites < TIMER_REWRITES && await_same_text(reader, message)? {
        rewrites += 1;
    }
    let is_refreshed = rewrites == TIMER_REWRITES;
    tickers.lock().learn_refreshing(message, is_refreshed);
    Ok(is_refreshed)
}

/// Waits for the app to set a message. False if it has not within a clock's tick, or has given another text.
fn await_same_text(reader: &Reader, message: &ElementRef) -> Result<bool> {
    let call = reader.call;
    let mark = call.platform().pulse().mark();
    let waited = call.retry(Deadline::after(TICK_TIME), || {
        let not_yet = (Error::internal("it stands still"), message.view.root.pid);
        Ok(if was_set_since(reader, message, mark) { Ok(()) } else { Err(not_yet) })
    });
    call.check_cancelled()?;
    Ok(waited.is_ok() && read_again(reader, message)?.is_some_and(|now| now.text() == message.text()))
}
