//! All that the service keeps between calls, and how it heeds the person.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, ThreadId};

use offhand_core::{Chord, Key, LogError, Person, Result};
use parking_lot::Mutex;

use crate::action::app_locks::AppLocks;
use crate::action::pending_edits::PendingEdit;
use crate::desktop::state::DesktopState;
use crate::guard::approval::Approvals;
use crate::input::held::HeldInput;
use crate::ipc::protocol::TurnRequest;
use crate::overlay::note::Note;
use crate::overlay::relay::Overlay;
use crate::per_client::PerClient;
use crate::policy::audit::Log;
use crate::policy::pause::{self, PauseShortcut};
use crate::recording::state::{Demonstration, Recording};
use crate::runs::leftovers::Leftovers;
use crate::runs::output::OutputFiles;

const MAX_RECENT_ERRORS: usize = 10;

/// Each field belongs to one part of the [context](crate::context).
pub(crate) struct Engine {
    pub desktop: DesktopState,
    pub held: Arc<HeldInput>,
    pub leftovers: Leftovers,
    pub output_files: OutputFiles,
    pub log: Log,
    pub overlay: Overlay,
    pub pause_shortcut: PauseShortcut,
    pub approvals: Approvals,
    pub app_locks: AppLocks,
    pub foreground_uses: Arc<AtomicU64>,
    pub pending_edits: Mutex<HashMap<u32, PendingEdit>>,
    pub recordings: PerClient<Recording>,
    pub demonstration: Mutex<Option<Demonstration>>,
    pub recent_errors: RecentErrors,
    /// For work that outlasts its call.
    pub this: Weak<Self>,
    /// For each thread that carries out a command, whether its client has gone.
    calls: Mutex<HashMap<ThreadId, Arc<AtomicBool>>>,
}

/// The last failures, each as a command and a code. Their messages may quote what is on screen, so they are not kept.
#[derive(Default)]
pub(crate) struct RecentErrors(Mutex<VecDeque<String>>);

impl RecentErrors {
    pub fn newest_first(&self) -> Vec<String> {
        self.0.lock().iter().cloned().collect()
    }
}

/// Lets the back end ask, until this is dropped, whether this thread's command has been cancelled.
pub(crate) struct RegisteredCall<'a>(&'a Engine);

impl Drop for RegisteredCall<'_> {
    fn drop(&mut self) {
        self.0.calls.lock().remove(&thread::current().id());
    }
}

impl Engine {
    pub fn new(desktop: DesktopState) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            held: HeldInput::new(desktop.platform.clone(), desktop.home.clone()),
            leftovers: Leftovers::default(),
            output_files: OutputFiles::default(),
            log: Log::new(&desktop.home),
            overlay: Overlay::new(),
            pause_shortcut: PauseShortcut::default(),
            approvals: Approvals::default(),
            app_locks: AppLocks::default(),
            foreground_uses: Arc::default(),
            pending_edits: Mutex::default(),
            recordings: PerClient::default(),
            demonstration: Mutex::default(),
            recent_errors: RecentErrors::default(),
            this: this.clone(),
            calls: Mutex::default(),
            desktop,
        })
    }

    pub fn register_call(&self, cancelled: &Arc<AtomicBool>) -> RegisteredCall<'_> {
        self.calls.lock().insert(thread::current().id(), cancelled.clone());
        RegisteredCall(self)
    }

    /// Notes how a command has ended, and saves the numbers that its reply gives out.
    pub fn conclude<T>(&self, command: &str, outcome: Result<T>) -> Result<T> {
        if let Err(error) = &outcome {
            let mut errors = self.recent_errors.0.lock();
            errors.truncate(MAX_RECENT_ERRORS - 1);
            errors.push_front(format!("{command}: {}", error.code));
        }
        self.desktop.refs.lock().save()?;
        outcome
    }

    pub fn open_turn(&self, request: TurnRequest) {
        self.desktop.turns.open_turn(request);
        self.output_files.trim();
    }

    pub fn close_turn(&self, id: &str) {
        self.desktop.turns.close_turn(id, |turn| self.leftovers.note(turn));
    }
}

impl Person for Engine {
    fn pressed(&self, meanings: &[Chord], foreground_is_held: bool) {
        // The chord has to work also while the profile is broken.
        let policy = self.desktop.policies.policy().unwrap_or_default();
        let home = &self.desktop.home;
        let (_, chord) = policy.pause_chord();
        let is_paused = if meanings.iter().any(|meaning| meaning.is_like(chord)) {
            !pause::is_paused(home)
        } else if foreground_is_held && meanings.iter().any(|meaning| meaning.key == Key::Escape) {
            true
        } else {
            return;
        };
        if pause::switch_pause(home, is_paused).or_log("pause or resume").is_some() {
            let way_to_resume = is_paused.then(|| self.pause_shortcut.chord_name(&policy));
            self.overlay.show(policy.overlay(), self.desktop.is_private, Note::Paused(way_to_resume));
        }
    }

    fn stops_input(&self) -> bool {
        let cancelled = self.calls.lock().get(&thread::current().id()).cloned();
        cancelled.is_some_and(|flag| flag.load(Ordering::Relaxed)) || pause::is_paused(&self.desktop.home)
    }

    fn pause_chord(&self) -> Chord {
        self.desktop.policies.policy().unwrap_or_default().pause_chord().1
    }

    fn set_pause_shortcut(&self, shortcut: Option<&str>) {
        self.pause_shortcut.set(shortcut);
    }
}
