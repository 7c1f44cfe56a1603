//! Talking to a desktop's service, and starting it when it does not run.

use std::io::Read;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, LogError, Result};
use parking_lot::Mutex;
use serde_json::Value;

use super::options::Options;
use super::protocol::{self, Reply, Request};
use crate::home::Home;
use crate::random::unique_name;
use crate::system::{self, Desktop, Stream};
use crate::{diagnostics, models};

/// How long a service gets to start.
const START_TIME: Duration = Duration::from_secs(10);
/// A service that sends no heartbeat for this long has stopped running.
const SILENCE: Duration = Duration::from_secs(10);

/// How often to look for a service that another client is starting.
const START_POLL: Duration = Duration::from_millis(10);

/// The way to one desktop's service, under one client's name.
#[derive(Clone, Debug)]
pub(crate) struct Connection {
    name: String,
    place: Place,
    program: PathBuf,
    /// The connection whose closing releases what this client holds. None for a client that ends after each command.
    pub anchor: Option<Arc<Mutex<Option<Stream>>>>,
    /// The connection of the last call, which spares the next one the search for the desktop and its socket.
    idle: Arc<Mutex<Option<Stream>>>,
}

/// Which desktop a client works on.
#[derive(Clone, Debug)]
enum Place {
    /// The one that the environment names.
    Own,
    Private(String),
    /// A private one that is started if need be.
    OnDemand(String),
    /// The user's, which is looked for until it is found and then kept.
    Discovered(Arc<OnceLock<Desktop>>),
}

impl Connection {
    /// A new client of the desktop that `OFFHAND_DESKTOP` names, or else of the one that this process is on.
    pub fn new() -> Self {
        let desktop = std::env::var("OFFHAND_DESKTOP").ok().filter(|name| !name.is_empty());
        Self {
            name: format!("library-{}", &unique_name()[..8]),
            place: desktop.map_or(Place::Own, Place::Private),
            program: "offhand".into(),
            anchor: Some(Arc::default()),
            idle: Arc::default(),
        }
    }

    /// Works on this private desktop, which has to be running.
    pub fn on_desktop(self, name: impl Into<String>) -> Self {
        Self { place: Place::Private(name.into()), idle: Arc::default(), ..self }
    }

    /// Another client like this one, on a private desktop.
    pub fn clone_on_desktop(&self, desktop: &str) -> Self {
        Self { anchor: Some(Arc::default()), ..self.clone().on_desktop(desktop) }
    }

    /// The `offhand` that it starts.
    pub fn program(&self) -> std::process::Command {
        std::process::Command::new(&self.program)
    }

    /// Keeps what it holds beyond its own end, since its next command is another process.
    pub fn without_anchor(self) -> Self {
        Self { anchor: None, ..self }
    }

    /// The same client, whose held keys are released once this copy and its own copies have gone.
    pub fn with_anchor(&self) -> Self {
        Self { anchor: Some(self.anchor.clone().unwrap_or_default()), ..self.clone() }
    }

    /// Starts its private desktop, or looks for the user's, where another client would fail.
    pub fn finding_desktop(self) -> Self {
        let place = match self.place {
            Place::Private(name) => Place::OnDemand(name),
            _ => Place::Discovered(Arc::default()),
        };
        Self { place, idle: Arc::default(), ..self }
    }

    /// Shares its current window with the other clients of this name, as `OFFHAND_CLIENT` does for the CLI.
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Starts the service, when that is needed, from this `offhand` executable instead of the one on the path.
    pub fn with_program(self, program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..self }
    }

    /// Starts the service unless it runs.
    pub fn start(&self) -> Result<()> {
        self.connect_or_start()?;
        Ok(())
    }

    /// Stops the service, and returns once it has ended. False if it did not run.
    pub fn stop(&self) -> Result<bool> {
        let Some(stream) = self.connect()? else { return Ok(false) };
        let request = self.request(protocol::STOP, Value::Null, &Options::default());
        protocol::send(&stream, &request).map_err(Error::internal)?;
        (&stream).read_to_end(&mut Vec::new()).map_err(Error::internal)?;
        Ok(true)
    }

    /// Has the service that runs pause or resume.
    pub fn switch_pause(&self, paused: bool) -> Result<()> {
        let stream = self.connect()?.ok_or_else(not_running)?;
        let request = self.request(protocol::PAUSE, paused.into(), &Options::default());
        match protocol::round_trip(&stream, &request).or_log("ask the service to pause or resume").flatten() {
            Some(Reply::Data(_)) => Ok(()),
            Some(Reply::Error(error)) => Err(error),
            _ => Err(Error::internal("the service did not answer")),
        }
    }

    pub fn request(&self, command: &str, args: Value, options: &Options) -> Request {
        Request {
            version: protocol::version(),
            client: self.name.clone(),
            command: command.into(),
            args,
            options: options.clone(),
            confined: false,
            can_ask: false,
            log_level: diagnostics::log::level().map(|level| level.to_string()),
            verbose: diagnostics::log::is_verbose(),
        }
    }

    /// None for the one that the environment names.
    fn desktop(&self) -> Result<Option<Desktop>> {
        let desktop = match &self.place {
            Place::Own => return Ok(None),
            Place::Private(name) => system::desktop::find(name)?,
            Place::OnDemand(name) => find_or_start_desktop(name)?,
            Place::Discovered(known) => discover_once(known)?,
        };
        Ok(Some(desktop))
    }

    /// Keeps a connection whose reply has been read.
    pub fn keep_idle(&self, stream: Stream) {
        *self.idle.lock() = Some(stream);
    }

    /// Its service may have ended since. Then nothing can be sent on it.
    pub fn take_idle(&self) -> Option<Stream> {
        self.idle.lock().take()
    }

    /// None if the service does not run.
    pub fn connect(&self) -> Result<Option<Stream>> {
        let folder = system::service_folder(self.desktop()?.as_ref())?;
        system::dial(&folder, SILENCE)
    }

    pub fn connect_or_start(&self) -> Result<Stream> {
        let desktop = self.desktop()?;
        let folder = system::service_folder(desktop.as_ref())?;
        let deadline = Deadline::after(START_TIME);
        loop {
            if let Some(stream) = system::dial(&folder, SILENCE)? {
                return Ok(stream);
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
        tracing::debug!("starting the service");
        let mut command = self.program();
        if let Some(desktop) = desktop {
            desktop.host(&mut command);
        }
        // The service runs in another folder, so it needs absolute paths.
        if std::env::var_os("OFFHAND_HOME").is_some_and(|home| !home.is_empty()) {
            command.env("OFFHAND_HOME", Home::find()?.data);
        }
        if let Some(folder) = models::named_folder() {
            command.env("OFFHAND_MODELS", folder);
        }
        command.args(["serve", "--json"]).current_dir("/");

        let first_line = system::start(&mut command, deadline).map_err(|cause| {
            let message = format!("cannot start {}: {cause}", self.program.display());
            Error::new(Code::NotRunning, message, "install offhand on the path")
        })?;
        let Some(mut status) = first_line.and_then(|line| serde_json::from_str::<Value>(&line).ok()) else {
            tracing::debug!("another service is still starting");
            std::thread::sleep(START_POLL);
            return Ok(());
        };
        if status["ok"] == false {
            let error: Error = serde_json::from_value(status["error"].take()).map_err(Error::internal)?;
            return Err(error);
        }
        Ok(())
    }
}

fn find_or_start_desktop(name: &str) -> Result<Desktop> {
    if let Some(desktop) = system::desktop::find(name).or_log("find the private desktop") {
        return Ok(desktop);
    }
    let (desktop, _) = system::desktop::start(name, system::desktop::SIZE, false)?;
    Ok(desktop)
}

fn discover_once(known: &OnceLock<Desktop>) -> Result<Desktop> {
    if let Some(desktop) = known.get() {
        return Ok(desktop.clone());
    }
    let found = system::discover()?;
    Ok(known.get_or_init(|| found).clone())
}

pub(crate) fn not_running() -> Error {
    Error::new(Code::NotRunning, "the service is not running", "any command starts it, as does `offhand start`")
}
