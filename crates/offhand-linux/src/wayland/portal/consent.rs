//! Asking for the keyboard and pointer, and remembering the answer.

use std::sync::Arc;

use ashpd::desktop::remote_desktop::{DeviceType, RemoteDesktop, SelectDevicesOptions, SelectedDevices};
use ashpd::desktop::screencast::{Screencast, SelectSourcesOptions, SourceType, Stream};
use ashpd::desktop::{PersistMode, ResponseError, Session};
use futures_util::StreamExt;
use offhand_core::{Code, Deadline, Error, LogError, Rect, Result};

use super::answers;
use super::client::{Portal, Shared};
use super::errors::{INSTALL, denied, failure, unanswered};
use super::grant::{Consent, Grant, InRuntime};
use super::remote::Remote;
use crate::wayland::errors::{TIMEOUT, timed_out};
use crate::wayland::protocol::Client;

fn stream_area(stream: &Stream) -> Option<Rect> {
    let (x, y) = stream.position()?;
    let (width, height) = stream.size()?;
    Some(Rect::new(x, y, width, height))
}

/// Puts the question, unless the token answers it.
async fn start_session(
    portal: &RemoteDesktop,
    screens: Option<Screencast>,
    session: &Session<RemoteDesktop>,
    token: Option<&str>,
) -> ashpd::Result<SelectedDevices> {
    let wanted = DeviceType::Keyboard | DeviceType::Pointer;
    let mut devices = SelectDevicesOptions::default().set_devices(wanted);
    if portal.version() >= 2 {
        devices = devices.set_persist_mode(PersistMode::ExplicitlyRevoked).set_restore_token(token);
    }
    portal.select_devices(session, devices).await?.response()?;
    if let Some(screens) = screens {
        let monitors = SelectSourcesOptions::default().set_sources(Some(SourceType::Monitor.into())).set_multiple(true);
        screens.select_sources(session, monitors).await?.response()?;
    }
    let given = portal.start(session, None, Default::default()).await?.response()?;
    // The dialog lets the person share the screen alone.
    if !given.devices().contains(wanted) {
        return Err(ashpd::Error::Response(ResponseError::Cancelled));
    }
    Ok(given)
}

async fn ask(shared: &Shared, token: Option<String>) -> ashpd::Result<Grant> {
    let nameless = shared.bus().await?;
    let bus = shared.named_bus().await.unwrap_or(nameless);
    let _question = shared.question.clone();
    let portal = RemoteDesktop::with_connection(bus.clone()).await?;
    let mut screens = None;
    if !shared.desktop.points_without_screens(&bus, portal.version()).await {
        screens = Some(Screencast::with_connection(bus).await?);
    }
    let session = portal.create_session(Default::default()).await?;
    let given = start_session(&portal, screens, &session, token.as_deref()).await;
    // A fault of the portal's is no answer, and leaves the token for the next try.
    if matches!(given, Ok(_) | Err(ashpd::Error::Response(ResponseError::Cancelled))) {
        answers::set_token(&shared.places.data, given.as_ref().ok().and_then(SelectedDevices::restore_token));
    }
    if given.is_err() {
        session.close().await.or_log("close the portal's session");
    }
    let streams = given?.streams().iter().map(|stream| (stream.pipe_wire_node_id(), stream_area(stream))).collect();
    let mut socket = None;
    if portal.version() >= 2 {
        socket = portal.connect_to_eis(&session, Default::default()).await.or_log("get libei's socket");
    }
    Ok(Grant {
        portal: InRuntime::new(portal),
        session: InRuntime::new(session),
        streams,
        socket: socket.into(),
        ended: tokio::sync::watch::Sender::new(false),
    })
}

/// Whether the desktop takes no session from anybody. GNOME ends them all as the screen locks, and then takes none.
async fn is_closed_to_all(portal: &RemoteDesktop) -> bool {
    match tokio::time::timeout(TIMEOUT, portal.create_session(Default::default())).await {
        Ok(Ok(session)) => {
            session.close().await.or_log("close the portal's session");
            false
        }
        Ok(Err(ashpd::Error::Response(ResponseError::Other))) => true,
        _ => false,
    }
}

/// Asks, and keeps the session until the person or a failure ends it.
async fn hold_session(shared: Arc<Shared>, token: Option<String>) {
    let outcome = ask(&shared, token).await.map(Arc::new).map_err(failure);
    *shared.consent.lock() = outcome.clone().map_or_else(Consent::Withheld, Consent::Given);
    shared.answered.notify_all();
    let Some(grant) = outcome.or_log("get consent to input") else { return };
    let mut ended = grant.ended.subscribe();
    let closed = async { grant.session.receive_closed().await.or_log("watch the portal's session")?.next().await };
    tokio::select! {
        _ = closed => grant.end(),
        _ = async { ended.wait_for(|ended| *ended).await.is_ok() } => {
            tokio::time::timeout(TIMEOUT, grant.session.close()).await.or_log("close the portal's session");
        }
    }
    // Otherwise the person may have ended it, which the token must not undo.
    if !is_closed_to_all(&grant.portal).await {
        answers::set_token(&shared.places.data, None);
    }
    *shared.consent.lock() = Consent::Unasked;
    shared.answered.notify_all();
}

impl Portal {
    pub fn forget_refusal(&self) {
        let mut consent = self.shared.consent.lock();
        if matches!(*consent, Consent::Withheld(_)) {
            *consent = Consent::Unasked;
        }
    }

    /// How consent to input stands, for `doctor`.
    pub fn consent(&self) -> Result<String> {
        let version =
            self.remote_version().ok_or_else(|| Error::unsupported("no RemoteDesktop portal runs", INSTALL))?;
        let state = match self.shared.consent.lock().clone() {
            Consent::Withheld(error) => return Err(error),
            Consent::Asking => "the person is being asked",
            Consent::Given(grant) if !grant.has_ended() => "allowed",
            Consent::Unasked if version >= 2 && answers::token(&self.shared.places.data).is_some() => "allowed earlier",
            _ => "the person is asked on first use, or by `offhand doctor --fix`",
        };
        Ok(format!("by the RemoteDesktop portal, in the foreground only; {state}"))
    }

    /// Begins to ask, unless an answer stands or is awaited.
    fn ask_if_needed(&self, consent: &mut Consent, may_ask: bool) -> Result<()> {
        match &*consent {
            Consent::Unasked => {}
            Consent::Withheld(error) if error.code != Code::PermissionDenied => {}
            _ => return Ok(()),
        }
        let token = answers::token(&self.shared.places.data);
        if !may_ask && token.is_none() {
            return Err(denied("GNOME moves the focus only by keys, and the person has not yet allowed offhand any"));
        }
        if may_ask && answers::is_shortcut_bound(&self.shared.places.data).is_none() {
            self.offer_shortcut();
        }
        *consent = Consent::Asking;
        self.runtime.spawn(hold_session(self.shared.clone(), token));
        Ok(())
    }

    /// The keyboard and pointer. Only with `may_ask` is the person shown a question.
    pub fn devices(&self, client: &Arc<Client>, may_ask: bool, deadline: Deadline) -> Result<Remote> {
        let mut consent = self.shared.consent.lock();
        let is_ending = |now: &mut Consent| matches!(now, Consent::Given(grant) if grant.has_ended());
        self.shared.answered.wait_while_until(&mut consent, is_ending, deadline.instant());
        self.ask_if_needed(&mut consent, may_ask)?;
        self.shared.answered.wait_while_until(&mut consent, |now| matches!(now, Consent::Asking), deadline.instant());
        let answer = consent.clone();
        drop(consent);
        match answer {
            Consent::Given(grant) if grant.has_ended() => Err(timed_out()),
            Consent::Given(grant) => Remote::new(self.runtime.clone(), self.shared.desktop, client.clone(), grant),
            Consent::Withheld(error) => Err(error),
            _ => Err(unanswered("use the keyboard and pointer")),
        }
    }
}
