//! The pause chord. No program hears the person's keys on Wayland, so the desktop is asked to report it.
//!
//! Binding it brings up a window the first time. So it is offered along with the first question for input, and a
//! service that starts binds it only if the desktop knows it already.

use std::sync::Arc;
use std::time::{Duration, Instant};

use ashpd::desktop::Session;
use ashpd::desktop::global_shortcuts::{GlobalShortcuts, NewShortcut, Shortcut};
use futures_util::{FutureExt, StreamExt};
use offhand_core::{Chord, Deadline, Error, LogError, Modifiers, Person, Result};

use super::answers;
use super::client::{Binding, Portal, Shared};
use super::desktop::{Desktop, kde_restores_shortcuts};
use super::errors::unanswered;
use crate::{keymap, wait};

const ID: &str = "pause";
/// KDE reports a held chord again and again. No keyboard waits longer than this before it repeats.
const REPEAT_TIME: Duration = Duration::from_secs(1);

/// A chord as the shortcuts specification writes it: `CTRL+ALT+period`.
fn trigger(chord: Chord) -> Option<String> {
    let names =
        [(Modifiers::CTRL, "CTRL"), (Modifiers::ALT, "ALT"), (Modifiers::SHIFT, "SHIFT"), (Modifiers::SUPER, "LOGO")];
    let key = xkeysym::Keysym::new(keymap::keysym(chord.key)).name()?.strip_prefix("XK_")?;
    let held = names.into_iter().filter(|(modifier, _)| chord.modifiers.contains(*modifier)).map(|(_, name)| name);
    Some(held.chain([key]).collect::<Vec<_>>().join("+"))
}

/// The name of the keys that the chord is on. GNOME's is a sentence: `Press <Control><Alt>period`.
fn keys_in(shortcuts: &[Shortcut]) -> Option<String> {
    let text = shortcuts.iter().find(|own| own.id() == ID)?.trigger_description();
    let accelerator = text.split(' ').find(|word| word.starts_with('<') && word.contains('>'));
    let keys = accelerator.map_or_else(|| text.into(), |keys| keys.replace('<', "").replace('>', "+"));
    (!keys.is_empty()).then(|| offhand_core::escape(&keys))
}

/// Gives the name of the keys. None if the person has declined.
async fn bind(
    shared: &Shared,
    portal: &GlobalShortcuts,
    session: &Session<GlobalShortcuts>,
    chord: Chord,
) -> ashpd::Result<Option<String>> {
    if shared.desktop == Desktop::Kde && kde_restores_shortcuts(portal.connection()).await {
        let known = portal.list_shortcuts(session, Default::default()).await?.response()?;
        if let Some(keys) = keys_in(known.shortcuts()) {
            return Ok(Some(keys));
        }
    }
    let mut changes = portal.receive_shortcuts_changed().await?;
    let wanted = NewShortcut::new(ID, "Pause or resume offhand").preferred_trigger(trigger(chord).as_deref());
    let _question = shared.question.clone();
    let bound = portal.bind_shortcuts(session, &[wanted], None, Default::default()).await;
    let cause = match bound.and_then(|request| request.response()) {
        Ok(bound) => return Ok(keys_in(bound.shortcuts())),
        Err(cause) => cause,
    };
    // GNOME 48 answers a success with any code, and tells of it beforehand.
    match changes.next().now_or_never().flatten() {
        Some(change) => Ok(keys_in(change.shortcuts())),
        None if matches!(cause, ashpd::Error::Response(_)) => Ok(None),
        None => Err(cause),
    }
}

/// Returns once the person has taken the chord away.
async fn report_presses(
    shared: &Shared,
    portal: &GlobalShortcuts,
    person: &dyn Person,
    keys: String,
) -> ashpd::Result<()> {
    let mut presses = portal.receive_activated().await?;
    let mut releases = portal.receive_deactivated().await?;
    let mut changes = portal.receive_shortcuts_changed().await?;
    let announce = |keys: String| {
        person.set_pause_shortcut(Some(&keys));
        *shared.shortcut.lock() = Binding::Bound(keys);
    };
    announce(keys);
    let mut held_at: Option<Instant> = None;
    loop {
        tokio::select! {
            biased;
            Some(_) = presses.next() => {
                if held_at.replace(Instant::now()).is_none_or(|last| last.elapsed() > REPEAT_TIME) {
                    person.pressed(&[person.pause_chord()], false);
                }
            }
            Some(_) = releases.next() => held_at = None,
            change = changes.next() => match change.and_then(|change| keys_in(change.shortcuts())) {
                Some(keys) => announce(keys),
                None => return Ok(()),
            },
        }
    }
}

async fn hold_shortcut(shared: &Shared, person: &dyn Person) -> ashpd::Result<()> {
    let named = shared.named_bus().await;
    // A desktop forgets the chord of an app without an id, so each service must offer it.
    let is_remembered = named.is_some();
    let portal = GlobalShortcuts::with_connection(named.unwrap_or(shared.bus().await?)).await?;
    let session = portal.create_session(Default::default()).await?;
    let keys = bind(shared, &portal, &session, person.pause_chord()).await?;
    if is_remembered || keys.is_none() {
        answers::set_shortcut_bound(&shared.places.data, keys.is_some());
    } else {
        answers::forget_shortcut(&shared.places.data);
    }
    if let Some(keys) = keys {
        report_presses(shared, &portal, person, keys).await?;
    }
    session.close().await
}

impl Portal {
    /// The keys that the desktop reports as the chord. None if it has no portal for that.
    pub fn shortcut(&self, deadline: Deadline) -> Option<Result<String>> {
        self.version("GlobalShortcuts")?;
        wait::poll(deadline, || *self.shared.shortcut.lock() != Binding::Asking);
        Some(match self.shared.shortcut.lock().clone() {
            Binding::Bound(keys) => Ok(keys),
            Binding::Asking => Err(unanswered("have a shortcut")),
            Binding::Unbound => {
                Err(Error::unsupported("it is not bound", "run `offhand doctor --fix`, which asks the person"))
            }
        })
    }

    /// Has the desktop report the pause chord, once the person has agreed to that.
    pub fn listen_for_pause(&self, person: Arc<dyn Person>) {
        self.shared.person.get_or_init(|| person);
        if answers::is_shortcut_bound(&self.shared.places.data) == Some(true) {
            self.offer_shortcut();
        }
    }

    /// Binds the chord, if the desktop has the portal for that. It may ask the person.
    pub fn offer_shortcut(&self) {
        let Some(person) = self.shared.person.get().cloned() else { return };
        let mut binding = self.shared.shortcut.lock();
        if *binding != Binding::Unbound {
            return;
        }
        *binding = Binding::Asking;
        let shared = self.shared.clone();
        self.runtime.spawn(async move {
            // `doctor` says so if this fails, and the command still pauses.
            if shared.version("GlobalShortcuts").await.is_some() {
                hold_shortcut(&shared, &*person).await.or_log("have the desktop report the pause chord");
            }
            person.set_pause_shortcut(None);
            *shared.shortcut.lock() = Binding::Unbound;
        });
    }
}
