//! Flows: files of commands, and running them once or for each row of a table. All of this is the client's side.
//!
//! Each step is a call of its own to the service, so none can skip a check.

mod batch;
mod calls;
mod command;
mod digest;
mod dry_run;
mod each;
mod evidence;
mod flows;
mod formats;
pub(crate) mod function;
mod input;
pub(crate) mod jobs;
mod journal;
mod journal_paths;
mod learned;
mod line;
mod parts;
mod play;
mod played;
pub(crate) mod program;
mod progress;
mod reports;
mod resume;
mod row;
mod secrecy;
pub(crate) mod settings;
mod single;
mod spellings;
mod syntax;
mod terminal;
mod turn;
mod variables;
mod worker;

pub(crate) use self::command::MAX_JOBS;
