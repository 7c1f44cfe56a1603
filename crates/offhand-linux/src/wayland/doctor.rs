//! What this Wayland desktop allows.

use offhand_core::{Capability, Deadline, Error, LogError, Result};

use super::compositor::Wayland;
use super::errors::{TIMEOUT, USE_PRIVATE_DESKTOP};
use super::portal::INSTALL;
use super::protocol::Layers;
use super::shell::Shell;

fn lacks(what: &str) -> Result<String> {
    Err(Error::unsupported(what, USE_PRIVATE_DESKTOP))
}

impl Wayland {
    fn check_places(&self, deadline: Deadline) -> Result<String> {
        match &self.shell {
            Shell::Sway(_) => Ok("from sway's socket".into()),
            Shell::KWin(_) => self.list().map(|_| "from a script in KWin".into()),
            Shell::Gnome => {
                match self.atspi.shell_scene(self.compositor.pid, false, deadline).or_log("read GNOME Shell's tree") {
                    Some(_) => Ok("from the shell's tree; a Wayland app without a tree is not listed".into()),
                    None => lacks(
                        "GNOME Shell is not on the accessibility bus, so keys, the pointer and shots cannot be used",
                    ),
                }
            }
            Shell::Other => lacks("not told, so the pointer cannot be used"),
        }
    }

    fn check_managing(&self) -> Result<String> {
        match self.shell {
            Shell::Gnome => lacks("GNOME lets no program move or size a Wayland window; the focus moves by Alt+Escape"),
            _ if self.can_manage => Ok("through the compositor".into()),
            _ => lacks("the compositor lets no program focus or close a window"),
        }
    }

    fn check_input(&self, repair: bool, deadline: Deadline) -> Result<String> {
        if self.virtual_input.is_some() {
            return Ok("virtual devices, in the foreground only".into());
        }
        if repair {
            self.portal.forget_refusal();
            self.devices(&mut self.lock_input(deadline)?.devices, true, deadline)?;
        }
        self.portal.consent()
    }

    fn check_shots(&self) -> Result<String> {
        match (&self.screen_copy, &self.shell) {
            (Some(copy), _) if copy.copies_windows() => Ok("of a window's own pixels, also while it is covered".into()),
            (_, Shell::Other) => lacks("the compositor neither copies one window nor tells where it is"),
            (Some(_), _) => Ok("of uncovered windows, by screencopy".into()),
            (None, _) if self.portal.has_screenshots() => Ok("of uncovered windows, by the Screenshot portal".into()),
            (None, _) => Err(Error::unsupported("no Screenshot portal runs", INSTALL)),
        }
    }

    /// For a job that has a protocol of its own, and that Xwayland can do otherwise.
    fn check_protocol(&self, is_offered: bool, means: &str, lack: &str) -> Result<String> {
        if is_offered {
            Ok(means.into())
        } else if self.xwayland.get().is_some() {
            Ok("through Xwayland".into())
        } else {
            lacks(lack)
        }
    }

    fn check_pause_chord(&self, deadline: Deadline) -> Result<String> {
        let bind = match self.shell {
            Shell::Sway(_) => "add `bindsym Ctrl+Alt+period exec offhand pause` to sway's config",
            Shell::Gnome => "in Settings > Keyboard > Custom Shortcuts, bind a key to `offhand pause`",
            Shell::KWin(_) => "in System Settings > Shortcuts, add the command `offhand pause`",
            Shell::Other => "bind a key to `offhand pause` in the compositor's configuration",
        };
        let hint = format!("{bind}, and another to `offhand resume`");
        self.portal
            .shortcut(deadline)
            .unwrap_or_else(|| Err(Error::unsupported("no GlobalShortcuts portal reports it", hint)))
    }

    /// What the desktop is.
    pub fn describe(&self) -> Vec<Capability> {
        let display = format!("Wayland on {}, {}", self.name().display(), self.shell.name());
        let x11 = if self.xwayland.get().is_some() { "through Xwayland" } else { "Xwayland is not reached" };
        vec![Capability::checked("display", Ok(display)), Capability::checked("X11 apps", Ok(x11.into()))]
    }

    /// What it allows. A `repair` asks for the person's consent to input and to the pause chord.
    pub fn abilities(&self, repair: bool, deadline: Deadline) -> Vec<Capability> {
        if repair {
            self.portal.offer_shortcut();
        }
        let clipboard =
            self.check_protocol(self.data_control.is_some(), "by data control", "no data control and no Xwayland");
        let has_layers = Layers::on(&self.client).is_some();
        let overlay = self.check_protocol(has_layers, "by the layer shell", "no layer shell and no Xwayland");
        vec![
            Capability::checked("places of windows", self.check_places(deadline)),
            Capability::checked("managing windows", self.check_managing()),
            Capability::checked("keyboard and pointer", self.check_input(repair, deadline)),
            Capability::checked("shots", self.check_shots()),
            Capability::checked("clipboard", clipboard),
            Capability::checked("overlay", overlay),
            Capability::checked(
                "pause chord",
                self.check_pause_chord(if repair { deadline } else { deadline.at_most(TIMEOUT / 2) }),
            ),
        ]
    }
}
