//! The person who watches a run from a terminal: its progress, their Ctrl-C, and their approval of a step.

use std::collections::HashMap;
use std::io::{IsTerminal, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use offhand_core::{Error, Result, escape};
use parking_lot::Mutex;
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::commands::ran::RowStatus;

pub(crate) struct Terminal<'a> {
    /// False for a run of the library, which prints nothing and takes no signal.
    is_watched: bool,
    bar: ProgressBar,
    is_interrupted: Arc<AtomicBool>,
    /// A library's way to interrupt.
    is_cancelled: Option<&'a AtomicBool>,
    /// What has been answered, so that each desktop need not ask again.
    answers: Mutex<HashMap<String, bool>>,
}

fn say(text: &str) {
    // There is nowhere left to complain to.
    let _ = std::io::stderr().write_all(&crate::system::encoded(&std::io::stderr(), text));
}

/// The first signal sets the flag and lets the row end. The second ends the process.
fn catch_interrupts(is_interrupted: &Arc<AtomicBool>) -> std::io::Result<()> {
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, is_interrupted.clone())?;
        signal_hook::flag::register(signal, is_interrupted.clone())?;
    }
    Ok(())
}

impl<'a> Terminal<'a> {
    pub fn new(is_watched: bool, rows: usize, is_cancelled: Option<&'a AtomicBool>) -> Result<Self> {
        let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} rows, {eta} left").map_err(Error::internal)?;
        let bar = if is_watched { ProgressBar::new(rows as u64) } else { ProgressBar::hidden() }.with_style(style);
        let is_interrupted = Arc::<AtomicBool>::default();
        if is_watched {
            catch_interrupts(&is_interrupted).map_err(Error::internal)?;
        }
        bar.tick();
        Ok(Self { is_watched, bar, is_interrupted, is_cancelled, answers: Mutex::default() })
    }

    pub fn is_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
            || self.is_cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Shows that a row has ended: on the bar, or where there is none in a line.
    pub fn row_ended(&self, row: usize, status: RowStatus) {
        self.bar.inc(1);
        if self.is_watched && self.bar.is_hidden() {
            let done = self.bar.position();
            let all = self.bar.length().unwrap_or(0);
            let left = if done < all { format!(", {} left", HumanDuration(self.bar.eta())) } else { String::new() };
            say(&format!("row {row}: {status} ({done} of {all}{left})\n"));
        } else if status != RowStatus::Ok {
            self.bar.println(format!("row {row}: {status}"));
        }
    }

    pub fn can_ask(&self) -> bool {
        self.is_watched && std::io::stdin().is_terminal() && std::io::stderr().is_terminal()
    }

    pub fn ask(&self, question: &str) -> bool {
        let ask = || {
            say(&format!("{}\nAllow it for this run? [y/N] ", escape(question).replace("\\\\", "\\")));
            let mut answer = String::new();
            std::io::stdin().read_line(&mut answer).is_ok()
                && ["y", "yes"].contains(&answer.trim().to_lowercase().as_str())
        };
        *self.answers.lock().entry(question.into()).or_insert_with(|| self.bar.suspend(ask))
    }

    pub fn finish(&self) {
        self.bar.finish_and_clear();
    }
}
