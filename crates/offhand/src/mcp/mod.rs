//! The MCP server: the command table as tools, on standard input and output.

pub(crate) mod direct;
mod elicit;
mod images;
mod queue;
mod server;
mod stdio;
mod tools;

pub(crate) use self::server::serve;
