//! The desktop as a test sees it: it opens apps, plays the person, and asks what has reached an app.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, Weak};

use offhand_core::{Chord, Exit, Held, InstalledApp, Notification, Person, Pulse};
use parking_lot::{Condvar, Mutex};

use super::app::App;
use super::keyboard;
use super::state::State;
use super::ui::Ui;

/// Makes an app from the arguments of its launch.
pub(super) type Factory = Box<dyn Fn(&[String]) -> App + Send + Sync>;

/// A [`offhand_core::Platform`] without a system behind it.
pub struct MemoryDesktop {
    /// Where apps write their logs.
    folder: PathBuf,
    pub(super) state: Mutex<State>,
    /// Wakes the calls that wait for a hung app.
    pub(super) changed: Condvar,
    pub(super) pulse: Pulse,
    pub(super) installed: Mutex<Vec<(InstalledApp, Factory)>>,
    pub(super) person: OnceLock<Arc<dyn Person>>,
    this: Weak<Self>,
}

/// An app that has been opened.
#[derive(Clone)]
pub struct Process {
    desktop: Arc<MemoryDesktop>,
    /// Its process id.
    pub pid: u32,
}

impl MemoryDesktop {
    /// An empty one, whose apps write their logs into this folder.
    pub fn new(folder: &Path) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            folder: folder.into(),
            state: Mutex::default(),
            changed: Condvar::new(),
            pulse: Pulse::default(),
            installed: Mutex::default(),
            person: OnceLock::new(),
            this: this.clone(),
        })
    }

    /// Opens an app as the person would. It logs to the file `log`.
    pub fn open(&self, app: App) -> Process {
        self.open_with_log(app, "log")
    }

    /// The same with another file.
    pub fn open_with_log(&self, App(mut ui): App, log: &str) -> Process {
        let pid = ui.pid;
        ui.log_file = self.folder.join(log);
        self.change(pid, |state| state.apps.insert(pid, ui));
        Process { desktop: self.this.upgrade().unwrap(), pid }
    }

    /// Lets `launch` start an app by this name. Its first argument names its log.
    pub fn install(&self, name: &str, factory: impl Fn(&[String]) -> App + Send + Sync + 'static) {
        let entry = InstalledApp {
            name: name.into(),
            id: name.into(),
            program: name.into(),
            args: Vec::new(),
            folder: None,
            direct: true,
            terminal: false,
            package: None,
        };
        self.installed.lock().push((entry, Box::new(factory)));
    }

    /// The person presses a chord on their own keyboard.
    pub fn press(&self, chord: &str) {
        let chord: Chord = chord.parse().unwrap();
        if let Some(person) = self.person.get() {
            person.pressed(&[chord], false);
        }
        let Some(window) = self.state.lock().windows().into_iter().find(|window| window.active) else { return };
        self.change(window.pid, |state| {
            let ui = state.apps.get_mut(&window.pid).unwrap();
            ui.received.push(format!("person Key {chord}"));
            keyboard::press(ui, window.id, chord, &mut state.clipboard);
        });
    }

    /// The keys and buttons that are down.
    pub fn held(&self) -> Vec<Held> {
        self.state.lock().held.clone()
    }

    /// Shows a notification.
    pub fn notify(&self, notification: Notification) {
        self.state.lock().notifications.push(notification);
        self.pulse.beat(None);
    }

    /// Each notification that has been answered, with the key of its action, or None if it was dismissed.
    pub fn answers(&self) -> Vec<(u64, Option<String>)> {
        self.state.lock().answers.clone()
    }

    /// Makes a change that concerns one app, and then does what its toolkit and the window manager would.
    pub(super) fn change<T>(&self, pid: u32, work: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let windows = state.windows();
        let outcome = work(&mut state);
        state.track_windows();
        let ui = state.apps.get_mut(&pid).unwrap();
        for surface in &mut ui.surfaces {
            surface.lay_out();
        }
        for node in ui.rewritten.drain(..) {
            // A beat first, so that the rewrite is later than any mark that was taken before it.
            self.pulse.beat(Some(pid));
            self.pulse.note_rewrite(node);
        }
        self.start_timers(ui);
        self.pulse.beat(if state.windows() == windows { Some(pid) } else { None });
        self.changed.notify_all();
        outcome
    }

    fn start_timers(&self, ui: &mut Ui) {
        for (delay, work) in ui.timers.drain(..) {
            let process = Process { desktop: self.this.upgrade().unwrap(), pid: ui.pid };
            std::thread::spawn(move || {
                // The delay is the app's behaviour.
                std::thread::sleep(delay);
                process.change(|ui| {
                    if ui.exit == Exit::Running {
                        work(ui);
                    }
                });
            });
        }
    }
}

impl Process {
    /// Has the app do something by itself.
    pub fn change<T>(&self, work: impl FnOnce(&mut Ui) -> T) -> T {
        self.desktop.change(self.pid, |state| work(state.apps.get_mut(&self.pid).unwrap()))
    }

    fn look<T>(&self, read: impl FnOnce(&Ui) -> T) -> T {
        read(&self.desktop.state.lock().apps[&self.pid])
    }

    /// The value or name of a control, as the app has it.
    pub fn text(&self, key: &str) -> String {
        self.look(|ui| ui.text(key))
    }

    /// Whether it has not ended.
    pub fn is_running(&self) -> bool {
        self.look(|ui| ui.exit == Exit::Running)
    }

    /// Whether one of its windows is in front and has the person's focus.
    pub fn has_focus(&self) -> bool {
        self.desktop.state.lock().windows().last().is_some_and(|front| front.active && front.pid == self.pid)
    }

    /// How often it has lost that focus since the last call.
    pub fn focus_losses(&self) -> usize {
        self.desktop.state.lock().focus_losses.extract_if(.., |pid| *pid == self.pid).count()
    }

    /// What has reached it since the last call, each with its route: `semantic Activate Save`, `seat Key ctrl+g`.
    pub fn received(&self) -> Vec<String> {
        std::mem::take(&mut self.desktop.state.lock().apps.get_mut(&self.pid).unwrap().received)
    }
}
