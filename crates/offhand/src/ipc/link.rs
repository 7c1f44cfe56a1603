//! One call's way to the service: a connection with that call's options.

use std::io::{BufReader, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use offhand_core::{Code, Error, LogError, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::connection::{Connection, not_running};
use super::options::Options;
use super::protocol::{self, Reply, Request, TurnRequest};
use crate::behaviour::{Behaviour, Consequence};
use crate::diagnostics;
use crate::system::Stream;

/// How often a request is sent to a service that ends before it has read it.
const ATTEMPTS: usize = 3;

/// How the wait for a reply has ended.
enum Ending {
    Replied(Result<Value>),
    Cancelled,
    Outdated,
}

pub(crate) type Ask<'a> = &'a dyn Fn(&str, Duration) -> Option<protocol::Answer>;

/// A client with the options of one call.
pub(crate) struct Link<'a> {
    pub client: &'a Connection,
    pub options: Options,
    /// Once this is set the call is given up, and the service cancels it.
    pub cancelled: Option<&'a AtomicBool>,
    /// Whether it comes from an MCP client.
    pub is_confined: bool,
    /// Puts a question to the person within a time. None if it could not be put.
    pub ask: Option<Ask<'a>>,
}

/// The turn of a row or a single run.
pub(crate) struct OpenTurn {
    /// Tells the service that has it from any other.
    pub service: Value,
    _connection: Stream,
}

impl<'a> Link<'a> {
    /// For a caller that is no MCP client, and can neither cancel nor ask the person.
    pub fn new(client: &'a Connection, options: Options) -> Self {
        Self { client, options, cancelled: None, is_confined: false, ask: None }
    }

    /// Has the service release what this client holds once the client has gone.
    pub fn anchor(&self) -> Result<()> {
        let Some(anchor) = &self.client.anchor else { return Ok(()) };
        let mut anchor = anchor.lock();
        let is_connected = anchor.as_mut().is_some_and(|stream| stream.write_all(b"\n").is_ok());
        if is_connected {
            return Ok(());
        }
        let stream = anchor.insert(self.client.connect_or_start()?);
        let request = self.client.request(protocol::ANCHOR, Value::Null, &Options::default());
        protocol::send(stream, &request).map_err(Error::internal)
    }

    /// Opens a turn, which lasts as long as what this gives.
    pub fn open_turn(&self, request: &TurnRequest) -> Result<OpenTurn> {
        let args = serde_json::to_value(request).map_err(Error::internal)?;
        let request = self.client.request(protocol::TURN, args, &Options::default());
        // The service may be ending, or be of an older version.
        for _ in 0..ATTEMPTS {
            let stream = self.client.connect_or_start()?;
            match protocol::round_trip(&stream, &request).or_log("open a turn").flatten() {
                Some(Reply::Data(service)) => return Ok(OpenTurn { service, _connection: stream }),
                Some(Reply::Error(error)) => {
                    tracing::debug!(code = %error.code, "the service has refused a turn, and is stopped");
                    self.client.stop()?;
                }
                _ => {
                    (&stream).read_to_end(&mut Vec::new()).or_log("wait for the old service to end");
                }
            }
        }
        Err(Error::internal("the service keeps ending"))
    }

    /// Has the service run a command. One that has a consequence is never sent twice.
    pub fn exchange<Answer: DeserializeOwned>(
        &self,
        command: &str,
        args: &impl Serialize,
        behaviour: &Behaviour,
    ) -> Result<Answer> {
        let args = serde_json::to_value(args).map_err(Error::internal)?;
        let request = self.client.request(command, args, &self.options);
        let request = Request { confined: self.is_confined, can_ask: self.ask.is_some(), ..request };
        let may_repeat = behaviour.consequence == Consequence::None;
        let timeout_error = |message, hint| {
            let error = Error::new(Code::Timeout, message, hint);
            if may_repeat { error } else { error.after_sending() }
        };
        for _ in 0..ATTEMPTS {
            if self.is_cancelled() {
                break;
            }
            let stream = self.connect_for(behaviour)?;
            let sent = protocol::send(&stream, &request);
            match self.await_reply(&stream) {
                Ok(Ending::Replied(reply)) => {
                    let data = reply?;
                    self.client.keep_idle(stream);
                    return serde_json::from_value(data).map_err(Error::internal);
                }
                Ok(Ending::Cancelled) => break,
                Ok(Ending::Outdated) => tracing::debug!("the service is of an older version, and has ended"),
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    let hint = "end its process; the next command starts another";
                    return Err(timeout_error("the service does not answer", hint));
                }
                // A reset means that the service ended without reading the request.
                Err(cause) if may_repeat || sent.is_err() || cause.kind() == ErrorKind::ConnectionReset => {
                    tracing::debug!("the service has ended, so the call is made again: {cause}");
                }
                Err(_) => return Err(Error::internal("the service ended in the middle of the action")),
            }
        }
        if self.is_cancelled() {
            return Err(timeout_error("the call was cancelled", "call again"));
        }
        Err(Error::internal("the service keeps ending"))
    }

    fn connect_for(&self, behaviour: &Behaviour) -> Result<Stream> {
        if let Some(stream) = self.client.take_idle() {
            Ok(stream)
        } else if behaviour.starts_service {
            self.client.connect_or_start()
        } else {
            self.client.connect()?.ok_or_else(not_running)
        }
    }

    fn is_cancelled(&self) -> bool {
        self.cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Reads until the reply comes, and meanwhile passes on questions for the person and lines of the log.
    fn await_reply(&self, stream: &Stream) -> std::io::Result<Ending> {
        let mut replies = BufReader::new(stream);
        loop {
            let received = protocol::receive(&mut replies, protocol::REPLY_BYTES);
            if self.is_cancelled() {
                return Ok(Ending::Cancelled);
            }
            match received? {
                None => {}
                Some(Reply::Data(data)) => return Ok(Ending::Replied(Ok(data))),
                Some(Reply::Error(error)) => return Ok(Ending::Replied(Err(error))),
                Some(Reply::Log(line)) => diagnostics::log::echo(&line),
                Some(Reply::Ask { question, within }) => {
                    let answer = self.ask.and_then(|ask| ask(&question, within));
                    if protocol::send(stream, &answer).is_err() {
                        let error = Error::internal("the service ended while the person was asked");
                        return Ok(Ending::Replied(Err(error)));
                    }
                }
                Some(Reply::Outdated) => {
                    replies.read_to_end(&mut Vec::new()).or_log("wait for the old service to end");
                    return Ok(Ending::Outdated);
                }
            }
        }
    }
}
