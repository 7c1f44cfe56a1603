//! Other processes: what `/proc` says of them, what to call them, whether they are idle, and how they ended.

mod exits;
pub(crate) mod flatpak;
mod idle;
mod info;
mod name;

pub(crate) use self::exits::Exits;
pub(crate) use self::idle::{is_idle, is_still, is_working};
pub(crate) use self::info::{
    age, all, arguments, executable, executable_name, is_own_user, is_running, lineage, mapped_files, open, session,
    variable, variables,
};
pub(crate) use self::name::{app_name, file_name, is_interpreter, package, short_name};
