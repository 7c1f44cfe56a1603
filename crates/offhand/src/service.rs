//! The service: one per desktop, with a thread for each client.

use std::fs::{self, File};
use std::io::{BufReader, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use offhand_core::{Deadline, Error, LogError, Platform, Result};
use serde_json::Value;

use crate::commands::probe::Probe;
use crate::desktop::call::Caller;
use crate::desktop::state::DesktopState;
use crate::engine::Engine;
use crate::ipc::protocol::{self, Answer, Reply, Request, STACK, TurnRequest};
use crate::policy::pause;
use crate::system::{self, Stream};
use crate::{catalog, diagnostics};

/// After this long without a call, freed memory is given back. By then a back end has dropped its caches.
const IDLE: Duration = Duration::from_secs(11);

/// The longest answer to a question.
const ANSWER_BYTES: u64 = 100;

/// What a command tells the thread that holds its connection.
enum Event {
    Logged(String),
    Done(Result<Value>),
    Question { question: String, within: Duration, answer: Sender<Option<Answer>> },
}

struct Service {
    engine: Arc<Engine>,
    platform: Arc<dyn Platform>,
    folder: PathBuf,
}

/// Serves this process's desktop until it ends or the service is stopped. Calls `ready` once the socket answers, and
/// returns at once if another service has the desktop.
pub(crate) fn serve(ready: impl FnOnce()) -> Result<()> {
    serve_on(system::connect, ready)
}

/// The same with any back end.
pub fn serve_on(connect: impl FnOnce() -> Result<Arc<dyn Platform>>, ready: impl FnOnce()) -> Result<()> {
    let folder = system::service_folder(None)?;
    let existed = folder.exists();
    system::private_folder(&folder)?;
    // The kernel frees the lock however its holder ends, so whoever gets it may replace the socket.
    let lock = File::create(folder.join("lock")).map_err(Error::internal)?;
    if lock.try_lock().is_err() {
        tracing::debug!("another service has this desktop");
        return Ok(());
    }
    diagnostics::log::keep_in_file(&folder.file_name().unwrap_or_default().to_string_lossy());
    let platform = connect().inspect_err(|error| {
        tracing::warn!("cannot connect to the desktop: {error:#}");
        if !existed {
            fs::remove_dir_all(&folder).or_log("remove the service's folder");
        }
    })?;
    let desktop = DesktopState::new(platform.clone(), system::desktop::is_unattended(), &folder.join("numbers"))?;
    let engine = Engine::new(desktop);
    platform.watch_person(engine.clone());
    let clients = system::listen(&folder)?;
    let service = Arc::new(Service { engine, platform, folder });

    service.watch_for_end()?;
    let busy = service.trim_when_idle();
    tracing::info!(version = %env!("CARGO_PKG_VERSION"), "the service has started");
    ready();
    for stream in clients {
        let busy = busy.clone();
        match stream {
            Ok(stream) => service.spawn(move |service| {
                service.converse(&stream, &busy).or_log("talk to a client");
            }),
            // Out of descriptors, most likely; clients that end will free some.
            Err(cause) => {
                tracing::warn!("cannot accept a client: {cause}");
                thread::sleep(protocol::HEARTBEAT);
            }
        }
    }
    Ok(())
}

impl Service {
    fn spawn(self: &Arc<Self>, work: impl FnOnce(&Self) + Send + 'static) {
        let service = self.clone();
        // A client that gets no thread sees its connection close.
        thread::Builder::new().spawn(move || work(&service)).or_log("start a thread");
    }

    /// Ends the process at a signal, or with the desktop.
    fn watch_for_end(self: &Arc<Self>) -> Result<()> {
        let wait_for_signal = system::stop_signal()?;
        self.spawn(move |service| {
            wait_for_signal();
            service.stop();
        });
        self.spawn(|service| {
            service.platform.wait_for_end();
            fs::remove_dir_all(&service.folder).or_log("remove the service's folder");
            std::process::exit(0);
        });
        Ok(())
    }

    /// Gives freed memory back once nothing has been sent on the returned channel for a while.
    fn trim_when_idle(self: &Arc<Self>) -> SyncSender<()> {
        let (busy, calls) = sync_channel(1);
        self.spawn(move |_| {
            while calls.recv().is_ok() {
                while calls.recv_timeout(IDLE).is_ok() {}
                system::trim();
            }
        });
        busy
    }

    /// Leaves the numbers behind, so that the next service does not give them again.
    fn stop(&self) -> ! {
        tracing::info!("the service stops");
        fs::remove_file(self.folder.join("socket")).or_log("remove the socket");
        self.engine.held.release_if(|_| true);
        self.platform.release();
        std::process::exit(0)
    }

    /// Answers the requests of one connection.
    fn converse(&self, stream: &Stream, busy: &SyncSender<()>) -> std::io::Result<()> {
        let mut requests = BufReader::new(stream);
        loop {
            let request: Request = match protocol::receive(&mut requests, protocol::REQUEST_BYTES) {
                Ok(Some(request)) => request,
                Ok(None) => continue,
                Err(cause) if cause.kind() == std::io::ErrorKind::UnexpectedEof => return Ok(()),
                Err(cause) => {
                    let error =
                        Error::invalid(format!("the service cannot read the request: {cause}"), "send less at once");
                    return protocol::send(stream, &Reply::Error(error));
                }
            };
            // If the channel is full, the thread knows already.
            let _ = busy.try_send(());
            if let Some(level) = &request.log_level {
                diagnostics::log::raise_to(level);
            }
            match request.command.as_str() {
                protocol::ANCHOR => return self.hold_anchor(requests, &request),
                protocol::PAUSE => return self.switch_pause(stream, &request),
                // The two above work whatever the client's version. For the others a newer client gets a newer service.
                _ if request.version > protocol::version() => self.reply_and_stop(stream, &Reply::Outdated),
                protocol::STOP => self.reply_and_stop(stream, &Reply::Data(Value::Null)),
                protocol::TURN => return self.hold_turn(stream, requests, request),
                _ => self.answer(stream, &mut requests, &request)?,
            }
        }
    }

    /// Releases what the client holds down once this connection closes.
    fn hold_anchor(&self, requests: BufReader<&Stream>, request: &Request) -> std::io::Result<()> {
        let closed = wait_for_close(requests);
        self.engine.held.release_if(|client| client == request.client);
        closed
    }

    fn switch_pause(&self, stream: &Stream, request: &Request) -> std::io::Result<()> {
        let paused = request.args == true;
        let reply = match pause::switch_pause(&self.engine.desktop.home, paused) {
            Ok(()) => Reply::Data(Value::Null),
            Err(error) => Reply::Error(error),
        };
        protocol::send(stream, &reply)
    }

    fn reply_and_stop(&self, stream: &Stream, reply: &Reply) -> ! {
        protocol::send(stream, reply).or_log("reply before stopping");
        self.stop()
    }

    /// Keeps a run's turn open until this connection closes.
    fn hold_turn(&self, stream: &Stream, requests: BufReader<&Stream>, request: Request) -> std::io::Result<()> {
        let turn: TurnRequest = serde_json::from_value(request.args)?;
        let id = turn.id.clone();
        self.engine.open_turn(turn);
        let opened = protocol::send(stream, &Reply::Data(std::process::id().into()));
        let closed = opened.and_then(|()| wait_for_close(requests));
        self.engine.close_turn(&id);
        closed
    }

    fn answer(&self, stream: &Stream, requests: &mut BufReader<&Stream>, request: &Request) -> std::io::Result<()> {
        let reply = match self.run_and_relay(stream, requests, request) {
            Ok(data) => Reply::Data(data),
            Err(error) => Reply::Error(error),
        };
        protocol::send(stream, &reply)
    }

    /// Runs a command on a thread of its own, and meanwhile keeps the client informed.
    fn run_and_relay(&self, stream: &Stream, requests: &mut BufReader<&Stream>, request: &Request) -> Result<Value> {
        let cancelled = Arc::new(AtomicBool::new(false));
        let (events, incoming) = channel();
        let log_events = events.clone();
        let forward_log = move |line: &str| {
            // Logging this error would come back here.
            let _ = log_events.send(Event::Logged(line.into()));
        };
        let _listening = if request.verbose { Some(diagnostics::log::listen(forward_log)) } else { None };
        let ask = |question: &str, deadline: Deadline| {
            if !request.can_ask {
                return None;
            }
            let (answer, answered) = channel();
            events.send(Event::Question { question: question.to_owned(), within: deadline.left(), answer }).ok()?;
            answered.recv_timeout(deadline.left()).unwrap_or(Some(Answer::Silence))
        };
        let caller = Caller {
            client: &request.client,
            options: &request.options,
            is_confined: request.confined,
            can_ask: request.can_ask,
            cancelled: &cancelled,
            ask: &ask,
        };
        let outcome = thread::scope(|scope| {
            let work = || {
                let outcome = self.run(request, caller);
                events.send(Event::Done(outcome)).or_log("pass the outcome on");
            };
            thread::Builder::new().stack_size(STACK).spawn_scoped(scope, work).map_err(Error::internal)?;
            relay(&incoming, stream, requests, &cancelled)
        });
        self.engine.conclude(&request.command, outcome)
    }

    fn run(&self, request: &Request, caller: Caller) -> Result<Value> {
        let (command, serve) = match request.command.as_str() {
            Probe::NAME => (Probe::NAME, Probe::serve as _),
            name => catalog::lookup(name).map(|entry| (entry.name, entry.serve))?,
        };
        let _span = tracing::info_span!("call", %command).entered();
        let began = Instant::now();
        let outcome = catch_unwind(AssertUnwindSafe(|| serve(request.args.clone(), &self.engine, caller)));
        let outcome = outcome.unwrap_or_else(|_| Err(Error::internal("the command crashed")));
        let ms = began.elapsed().as_millis() as u64;
        match &outcome {
            Ok(reply) => tracing::info!(ms, effect = %reply["effect"].as_str().unwrap_or("none"), "done"),
            // Only the code, since the message may tell what is on the screen.
            Err(error) => tracing::info!(ms, code = %error.code, retry = %error.retry, "failed"),
        }
        outcome
    }
}

fn wait_for_close(mut requests: BufReader<&Stream>) -> std::io::Result<()> {
    std::io::copy(&mut requests, &mut std::io::sink())?;
    Ok(())
}

/// Sends the client heartbeats, questions and lines of the log until the command is done.
fn relay(
    incoming: &Receiver<Event>,
    mut stream: &Stream,
    requests: &mut BufReader<&Stream>,
    cancelled: &AtomicBool,
) -> Result<Value> {
    loop {
        let written = match incoming.recv_timeout(protocol::HEARTBEAT) {
            Ok(Event::Done(outcome)) => return outcome,
            Ok(Event::Question { question, within, answer }) => {
                let asked = protocol::send(stream, &Reply::Ask { question, within });
                let said = asked.and_then(|()| protocol::receive(requests, ANSWER_BYTES));
                let said = said.or_log("ask through the client").flatten();
                answer.send(said.unwrap_or(Some(Answer::Silence))).or_log("pass the person's answer on");
                continue;
            }
            Ok(Event::Logged(line)) => protocol::send(stream, &Reply::Log(line)),
            Err(_) => stream.write_all(b"\n"),
        };
        cancelled.store(written.is_err(), Ordering::Relaxed);
    }
}
