//! What this Wayland desktop allows.

use offhand_core::{Capability, Deadline, Error, Result};

use super::shell::Shell;
use super::{Layers, WAY_ROUND, Wayland};

fn lacks<T>(what: &str) -> Result<T> {
    Err(Error::unsupported(what, WAY_ROUND))
}

impl Wayland {
    fn places(&self, deadline: Deadline) -> Result<String> {
        match &self.shell {
            Shell::Sway(_) => Ok("from sway's socket".into()),
            Shell::KWin(_) => self.survey(false).map(|_| "from a script in KWin".into()),
            Shell::Gnome(pid) => match self.atspi.stage(*pid, false, deadline) {
                Ok(_) => Ok("from the shell's tree; a Wayland app without a tree is not listed".into()),
                Err(_) => {
                    lacks("GNOME Shell is not on the accessibility bus, so keys, the pointer and shots cannot be used")
                }
            },
            Shell::Other => lacks("not told, so the pointer cannot be used"),
        }
    }

    fn seat_state(&self, repair: bool, deadline: Deadline) -> Result<String> {
        if self.managers.is_some() {
            return Ok("virtual devices, in the foreground only".into());
        }
        if repair {
            self.portal.forget_refusal();
            let mut input = self.input.try_lock_until(deadline.instant()).ok_or_else(crate::display::busy)?;
            self.devices(&mut input.0, true, deadline)?;
        }
        self.portal.consent()
    }

    fn shots(&self) -> Result<String> {
        match (&self.copier, &self.shell) {
            (Some(copier), _) if copier.copies_windows() => {
                Ok("of a window's own pixels, also while it is covered".into())
            }
            (_, Shell::Other) => lacks("the compositor neither copies one window nor tells where it is"),
            (Some(_), _) => Ok("of uncovered windows, by screencopy".into()),
            (None, _) if self.portal.has_screenshots() => Ok("of uncovered windows, by the Screenshot portal".into()),
            (None, _) => Err(Error::unsupported("no Screenshot portal runs", super::portal::INSTALL)),
        }
    }

    /// What the desktop is, and what it allows. A `repair` asks for the person's consent to input.
    pub fn examine(&self, repair: bool, deadline: Deadline) -> (Vec<Capability>, Vec<Capability>) {
        let through = |own: bool, means: &str, lack: &str| match (own, self.x11.get()) {
            (true, _) => Ok(means.to_owned()),
            (false, Some(_)) => Ok("through Xwayland".to_owned()),
            (false, None) => lacks(lack),
        };
        let bind = match self.shell {
            Shell::Sway(_) => "add `bindsym Ctrl+Alt+period exec offhand pause` to sway's config",
            Shell::Gnome(_) => "in Settings > Keyboard > Custom Shortcuts, bind a key to `offhand pause`",
            Shell::KWin(_) => "in System Settings > Shortcuts, add the command `offhand pause`",
            Shell::Other => "bind a key to `offhand pause` in the compositor's configuration",
        };
        let chord = self.portal.shortcut().ok_or_else(|| {
            Error::unsupported(
                "no GlobalShortcuts portal reports it",
                format!("{bind}, and another to `offhand resume`"),
            )
        });
        let managing = match self.shell {
            Shell::Gnome(_) => {
                lacks("GNOME lets no program move or size a Wayland window; the focus moves by Alt+Escape")
            }
            _ if self.manages => Ok("through the compositor".into()),
            _ => lacks("the compositor lets no program focus or close a window"),
        };
        let display = format!("Wayland on {}, {}", self.name().display(), self.shell.name());
        let x11 = if self.x11.get().is_some() { "through Xwayland" } else { "Xwayland is not reached" };
        let abilities = [
            ("places of windows", self.places(deadline)),
            ("managing windows", managing),
            ("keyboard and pointer", self.seat_state(repair, deadline)),
            ("shots", self.shots()),
            ("clipboard", through(self.data.is_some(), "by data control", "no data control and no Xwayland")),
            (
                "overlay",
                through(Layers::on(&self.link).is_some(), "by the layer shell", "no layer shell and no Xwayland"),
            ),
            ("pause chord", chord),
        ];
        let own = vec![Capability::checked("display", Ok(display)), Capability::checked("X11 apps", Ok(x11.into()))];
        (own, abilities.into_iter().map(|(name, outcome)| Capability::checked(name, outcome)).collect())
    }
}
