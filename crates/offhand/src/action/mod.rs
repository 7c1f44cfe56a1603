//! The one path of every action: find the target, wait until it is ready, send once, settle, verify, report.

pub(crate) mod acting;
pub(crate) mod actor;
pub(crate) mod app_locks;
pub(crate) mod begin;
pub(crate) mod clipboard;
pub(crate) mod commit;
mod completion;
pub(crate) mod hit_test;
pub(crate) mod notifications;
pub(crate) mod observe;
pub(crate) mod pending_edits;
pub(crate) mod redraw;
pub(crate) mod report;
pub(crate) mod virtual_lists;
mod watch;
pub(crate) mod work;
