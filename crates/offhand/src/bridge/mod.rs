//! What the Python and TypeScript libraries talk to: a child process that takes requests as lines of JSON.
//!
//! It is a client like the command line, so sockets, the start of the service and private desktops stay in Rust.

mod calls;
mod request;
mod rows;
mod schema;
mod server;
mod watch;

pub(crate) use self::schema::api_schema;
pub(crate) use self::server::{serve, serve_private};
