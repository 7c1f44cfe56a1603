//! Talking to a desktop's service, and starting it when it does not run.

use std::io::{BufReader, ErrorKind, Read};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use interprocess::local_socket::Stream;
use interprocess::local_socket::traits::Stream as _;
use offhand_core::{Code, Deadline, Error, Result};
use serde_json::Value;

use crate::commands::{self, Class, Command, Entry, Options, Outcome};
use crate::protocol::{self, Reply, Request};
use crate::system::{self, Desktop};

/// How long a service gets to start.
const START_TIME: Duration = Duration::from_secs(10);
/// A service that sends no heartbeat for this long has stopped running.
const SILENCE: Duration = Duration::from_secs(10);

/// A client of one desktop's service.
///
/// It remembers the window that it last used, so only its first call has to name one.
///
/// ```no_run
/// use offhand::Client;
/// use offhand::commands::{Click, Launch, Type};
///
/// let client = Client::new();
/// client.call(&Launch::new("mousepad", ["notes.txt"]))?;
/// client.call(&Type::new("textbox:", "Hello"))?;
/// println!("{}", client.call(&Click::new("Save"))?);
/// # Ok::<(), offhand::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Client {
    name: String,
    desktop: Option<String>,
    program: PathBuf,
}

impl Default for Client {
    fn default() -> Self {
        Self::new()
    }
}

impl Client {
    /// A new client of the desktop that `OFFHAND_DESKTOP` names, or else of the one that this process is on.
    pub fn new() -> Self {
        let unique = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id());
        let desktop = std::env::var("OFFHAND_DESKTOP").ok().filter(|name| !name.is_empty());
        Self { name: format!("client-{unique:016x}"), desktop, program: "offhand".into() }
    }

    /// Works on this private desktop, which has to be running.
    #[must_use]
    pub fn on_desktop(self, name: impl Into<String>) -> Self {
        Self { desktop: Some(name.into()), ..self }
    }

    /// Shares its current window with the other clients of this name, as `OFFHAND_CLIENT` does for the CLI.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Starts the service, when that is needed, from this `offhand` executable instead of the one on the path.
    #[must_use]
    pub fn with_program(self, program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..self }
    }

    /// Runs a command in the window that this client last used.
    pub fn call<C: Command>(&self, command: &C) -> Result<C::Reply> {
        self.call_with(command, &Options::default())
    }

    /// Runs a command with a window, a timeout or other options.
    pub fn call_with<C: Command>(&self, command: &C, options: &Options) -> Result<C::Reply> {
        let args = serde_json::to_value(command).map_err(Error::internal)?;
        serde_json::from_value(self.run(commands::lookup(C::NAME)?, args, options)?.data).map_err(Error::internal)
    }

    pub(crate) fn run(&self, entry: &Entry, args: Value, options: &Options) -> Result<Outcome> {
        let starts = entry.name != commands::Status::NAME;
        (entry.call)(args, &mut |args| {
            self.exchange(&self.request(entry.name, args, options), starts, entry.class == Class::Act)
        })
    }

    /// Starts the service unless it runs.
    pub(crate) fn start(&self) -> Result<()> {
        self.exchange(&self.request(commands::Status::NAME, serde_json::json!({}), &Options::default()), true, false)
            .map(drop)
    }

    /// Stops the service, and returns once it has ended. False if it did not run.
    pub(crate) fn stop(&self) -> Result<bool> {
        let Some(stream) = self.connect(false)? else { return Ok(false) };
        let request = self.request(protocol::STOP, Value::Null, &Options::default());
        protocol::send(&stream, &request)
            .and_then(|()| (&stream).read_to_end(&mut Vec::new()))
            .map_err(Error::internal)?;
        Ok(true)
    }

    fn request(&self, command: &str, args: Value, options: &Options) -> Request {
        Request {
            version: protocol::version(),
            client: self.name.clone(),
            command: command.into(),
            args,
            options: options.clone(),
        }
    }

    fn exchange(&self, request: &Request, starts: bool, acts: bool) -> Result<Value> {
        for _ in 0..3 {
            let stream = self.connect(starts)?.ok_or_else(|| {
                Error::new(
                    Code::NotRunning,
                    "the service is not running",
                    "any command starts it, as does `offhand start`",
                )
            })?;
            let sent = protocol::send(&stream, request);
            let mut replies = BufReader::new(&stream);
            let reply = loop {
                if let Some(reply) = protocol::receive(&mut replies, protocol::REPLY_BYTES).transpose() {
                    break reply;
                }
            };
            match reply {
                Ok(Reply::Data(data)) => return Ok(data),
                Ok(Reply::Error(error)) => return Err(error),
                Ok(Reply::Outdated) => drop(replies.read_to_end(&mut Vec::new())),
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                    let error = Error::new(
                        Code::Timeout,
                        "the service does not answer",
                        "end its process; the next command starts another",
                    );
                    return Err(if acts { error.after_sending() } else { error });
                }
                // A reset means that the service ended without reading the request. A look is safe to repeat anyway.
                Err(cause) if !acts || sent.is_err() || cause.kind() == ErrorKind::ConnectionReset => {}
                Err(_) => return Err(Error::internal("the service ended in the middle of the action")),
            }
        }
        Err(Error::internal("the service keeps ending"))
    }

    fn connect(&self, starts: bool) -> Result<Option<Stream>> {
        let desktop = self.desktop.as_deref().map(system::desktop::find).transpose()?;
        let folder = system::service_folder(desktop.as_ref())?;
        let deadline = Deadline::after(START_TIME);
        loop {
            if let Ok(stream) = protocol::socket(&folder).and_then(Stream::connect) {
                stream
                    .set_recv_timeout(Some(SILENCE))
                    .and(stream.set_send_timeout(Some(SILENCE)))
                    .map_err(Error::internal)?;
                return Ok(Some(stream));
            }
            if !starts {
                return Ok(None);
            }
            if deadline.passed() {
                return Err(Error::new(
                    Code::NotRunning,
                    "the service did not start",
                    "run `offhand serve` to see why",
                ));
            }
            self.spawn(desktop.as_ref(), deadline)?;
        }
    }

    /// Starts a service, and returns once it answers or has found that another has the desktop.
    fn spawn(&self, desktop: Option<&Desktop>, deadline: Deadline) -> Result<()> {
        let mut command = std::process::Command::new(&self.program);
        if let Some(desktop) = desktop {
            desktop.host(&mut command);
        }
        command
            .args(["serve", "--json"])
            .current_dir("/")
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut child = system::detach(&mut command).spawn().map_err(|cause| {
            Error::new(
                Code::NotRunning,
                format!("cannot start {}: {cause}", self.program.display()),
                "install offhand on the path",
            )
        })?;
        let line = system::first_line(&mut child, deadline);
        system::reap(child);
        match line.and_then(|line| serde_json::from_str::<Value>(&line).ok()) {
            Some(mut said) if said["ok"] == false => {
                Err(serde_json::from_value(said["error"].take()).map_err(Error::internal)?)
            }
            Some(_) => Ok(()),
            None => {
                // The other one is still starting.
                std::thread::sleep(Duration::from_millis(10));
                Ok(())
            }
        }
    }
}
