//! Flows: files of commands, and running them once or for each row of a table. All of this is the client's side.
//!
//! Each step is a call of its own to the service, so none can skip a check.

pub(crate) mod batch;
pub(crate) mod jobs;
mod journal;
pub(crate) mod plan;
pub(crate) mod play;
pub(crate) mod report;
mod resume;
mod rows;
pub(crate) mod secrecy;
pub(crate) mod words;

/// Begins a recorded flow, and is followed by the version of the format.
pub(crate) const HEADING: &str = "# offhand flow ";
pub(crate) const VERSION: u32 = 1;
/// Begins the comment in the place of steps that could not be recorded. A flow does not run while it has one.
pub(crate) const MISSING: &str = "MISSING:";
/// The arguments that take a target.
pub(crate) const TARGETS: [&str; 5] = ["target", "on", "from", "to", "root"];
pub(crate) const MOST_BYTES: usize = 4 << 20;
pub(crate) const MOST_STEPS: usize = 10_000;

/// A variable's name as it is compared: `Unit price`, `unit-price` and `UNIT_PRICE` are one.
fn key(name: &str) -> String {
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

/// Whether a field or column is called like one that holds a password.
pub(crate) fn sounds_secret(name: &str) -> bool {
    key(name).split('_').any(|word| ["password", "passphrase", "passcode", "pin", "secret"].contains(&word))
}
