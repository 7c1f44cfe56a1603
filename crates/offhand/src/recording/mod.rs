//! Turning what a client or the person does into a flow.

pub(crate) mod command_line;
pub(crate) mod draft;
pub(crate) mod line;
pub(crate) mod program;
pub(crate) mod proof;
pub(crate) mod recorder;
pub(crate) mod script;
pub(crate) mod state;
pub(crate) mod transcript;
pub(crate) mod variables;
pub(crate) mod waits;
