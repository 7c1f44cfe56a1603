//! One command's access to the desktop: the parts of the engine, wired together for its call.

use std::sync::{Arc, Weak};

use offhand_core::{Error, Result};
use parking_lot::Mutex;
use serde_json::Value;

use crate::action::actor::Actor;
use crate::action::clipboard::ClipboardWriter;
use crate::action::hit_test::HitTester;
use crate::action::notifications::NotificationTray;
use crate::action::pending_edits::PendingEdits;
use crate::action::virtual_lists::VirtualLists;
use crate::behaviour::Behaviour;
use crate::desktop::apps::InstalledApps;
use crate::desktop::call::{Call, Caller, Invocation};
use crate::desktop::camera::Camera;
use crate::desktop::clipboard::ClipboardReader;
use crate::desktop::exits::Exits;
use crate::desktop::fetcher::Fetcher;
use crate::desktop::idle::Idle;
use crate::desktop::memory::recall::Recall;
use crate::desktop::ocr::Ocr;
use crate::desktop::places::Places;
use crate::desktop::presenter::Presenter;
use crate::desktop::privacy::Privacy;
use crate::desktop::reader::Reader;
use crate::desktop::resolver::Resolver;
use crate::desktop::tracer::Tracer;
use crate::desktop::trails::Trails;
use crate::desktop::turns::Turns;
use crate::desktop::windows::WindowFinder;
use crate::engine::{Engine, RecentErrors};
use crate::guard::approval::Approver;
use crate::guard::confirmation::Inspector;
use crate::guard::gate::Gate;
use crate::guard::restrictions::Restrictions;
use crate::input::held::HeldInput;
use crate::ipc::options::{DEFAULT_TIMEOUT, Options};
use crate::recording::recorder::Recorder;
use crate::recording::state::Demonstration;
use crate::runs::baselines::Baselines;
use crate::runs::claims::Claims;
use crate::runs::ending::RowEnd;
use crate::runs::leftovers::RowStart;
use crate::runs::output::Outputs;

/// Each part has one job, and names in its fields the parts that it uses.
pub(crate) struct Context<'a> {
    pub call: &'a Call<'a>,
    pub held: &'a HeldInput,
    pub recent_errors: &'a RecentErrors,
    pub privacy: &'a Privacy<'a>,
    pub presenter: &'a Presenter<'a>,
    pub windows: &'a WindowFinder<'a>,
    pub exits: &'a Exits<'a>,
    pub apps: &'a InstalledApps<'a>,
    pub clipboard: &'a ClipboardReader<'a>,
    pub trails: &'a Trails<'a>,
    pub ocr: &'a Ocr<'a>,
    pub idle: &'a Idle<'a>,
    pub reader: &'a Reader<'a>,
    pub camera: &'a Camera<'a>,
    pub memory: &'a Recall<'a>,
    pub tracer: &'a Tracer<'a>,
    pub resolver: &'a Resolver<'a>,
    pub claims: &'a Claims<'a>,
    pub row_end: &'a RowEnd<'a>,
    pub outputs: &'a Outputs<'a>,
    pub baselines: &'a Baselines<'a>,
    pub gate: &'a Gate<'a>,
    pub approver: &'a Approver<'a>,
    pub inspector: &'a Inspector<'a>,
    pub edits: &'a PendingEdits<'a>,
    pub hit_tester: &'a HitTester<'a>,
    pub lists: &'a VirtualLists<'a>,
    pub clipboard_writer: &'a ClipboardWriter<'a>,
    pub notifications: &'a NotificationTray<'a>,
    pub actor: &'a Actor<'a>,
    pub recorder: &'a Recorder<'a>,
    pub demonstration: &'a Mutex<Option<Demonstration>>,
    engine: &'a Weak<Engine>,
}

/// Goes on looking after its call has ended. It sees what that call could, and is a client of its own.
pub(crate) struct Onlooker {
    pub engine: Arc<Engine>,
    command: &'static str,
    options: Options,
    is_confined: bool,
}

impl Onlooker {
    pub fn of(cx: &Context, command: &'static str) -> Result<Self> {
        Ok(Self {
            engine: cx.engine.upgrade().ok_or_else(|| Error::internal("the service is ending"))?,
            command,
            options: Options { profile: cx.call.options.profile.clone(), ..Options::default() },
            is_confined: cx.call.is_confined,
        })
    }

    /// Takes one look, under the pause and the profile as they are now.
    pub fn look<T>(&self, work: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
        let caller = Caller {
            client: "person",
            options: &self.options,
            is_confined: self.is_confined,
            cancelled: &Arc::default(),
            can_ask: false,
            ask: &|_, _| None,
        };
        let invocation = Invocation { command: self.command, behaviour: Behaviour::LOOK, timeout: DEFAULT_TIMEOUT };
        let call = Call::new(&self.engine.desktop, caller, &invocation);
        with_context(&self.engine, &call, |cx| cx.gate.check_admission().and_then(|()| work(cx)))
    }
}

/// Runs a command behind the gate. Only this and an [`Onlooker`] give a context.
pub(crate) fn run(
    engine: &Engine,
    caller: Caller,
    invocation: &Invocation,
    command: impl FnOnce(&Context) -> Result<Value>,
) -> Result<Value> {
    let call = Call::new(&engine.desktop, caller, invocation);
    let _registered = engine.register_call(caller.cancelled);
    with_context(engine, &call, |cx| {
        cx.gate.admit(|| {
            cx.actor.turns.check_turn()?;
            command(cx)
        })
    })
}

#[expect(clippy::too_many_lines, reason = "a list of the parts")]
fn with_context<T>(engine: &Engine, call: &Call, work: impl FnOnce(&Context) -> T) -> T {
    // Looking.
    let privacy = &Privacy { call };
    let presenter = &Presenter { call };
    let windows = &WindowFinder { call, privacy, presenter };
    let exits = &Exits { call, windows };
    let apps = &InstalledApps { call };
    let clipboard = &ClipboardReader { call };
    let turns = &Turns { call };
    let trails = &Trails { call, turns };
    let ocr = &Ocr { call, privacy };
    let fetcher = &Fetcher { call, privacy, windows, trails, ocr };
    let idle = &Idle { call, windows, fetcher };
    let reader = &Reader { call, privacy, windows, turns, fetcher, idle };
    let camera = &Camera { call, privacy, windows, reader };
    let memory = &Recall { call, presenter, trails, camera };
    let places = &Places { call, trails };
    let tracer = &Tracer { call, reader };
    let resolver = &Resolver { call, presenter, windows, reader, memory, places, tracer };

    // Judging the rows of a run.
    let claims = &Claims { call, presenter, turns, trails, reader, resolver };
    let row_start = &RowStart { call, presenter, turns, leftovers: &engine.leftovers };
    let row_end = &RowEnd { call, windows, exits, turns, trails, reader, claims };
    let outputs = &Outputs { call, privacy, files: &engine.output_files };
    let baselines = &Baselines { call, reader };

    // Permission.
    let gate =
        &Gate { call, privacy, log: &engine.log, overlay: &engine.overlay, pause_shortcut: &engine.pause_shortcut };
    let approver = &Approver { call, privacy, turns, approvals: &engine.approvals };
    let restrictions = &Restrictions { call, apps, reader, gate, approver };
    let inspector = &Inspector { call, clipboard, reader, approver, restrictions, held: &engine.held };

    // Acting.
    let edits = &PendingEdits { call, windows, by_app: &engine.pending_edits };
    let hit_tester = &HitTester { call, presenter };
    let lists = &VirtualLists { call, reader, gate };
    let clipboard_writer = &ClipboardWriter { call, clipboard, gate };
    let notifications = &NotificationTray { call, privacy, gate, approver };
    let actor = &Actor {
        call,
        privacy,
        presenter,
        windows,
        exits,
        turns,
        trails,
        reader,
        camera,
        memory,
        places,
        tracer,
        resolver,
        gate,
        approver,
        restrictions,
        inspector,
        row_start,
        baselines,
        edits,
        held: &engine.held,
        app_locks: &engine.app_locks,
        foreground_uses: &engine.foreground_uses,
    };
    let recorder = &Recorder { call, privacy, windows, trails, reader, claims, recordings: &engine.recordings };

    work(&Context {
        call,
        held: &engine.held,
        recent_errors: &engine.recent_errors,
        privacy,
        presenter,
        windows,
        exits,
        apps,
        clipboard,
        trails,
        ocr,
        idle,
        reader,
        camera,
        memory,
        tracer,
        resolver,
        claims,
        row_end,
        outputs,
        baselines,
        gate,
        approver,
        inspector,
        edits,
        hit_tester,
        lists,
        clipboard_writer,
        notifications,
        actor,
        recorder,
        demonstration: &engine.demonstration,
        engine: &engine.this,
    })
}
