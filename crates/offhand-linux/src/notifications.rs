//! Notifications. No daemon lists them in a standard way, so they are monitored on the session bus as they are sent.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use offhand_core::{Deadline, Error, LogError, Notification, Pulse, Result};
use parking_lot::Mutex;
use tokio::sync::Notify;
use zbus::message::Type;
use zbus::zvariant::OwnedValue;
use zbus::{Connection, Message, MessageStream};

use crate::{errors, process};

const NAME: &str = "org.freedesktop.Notifications";
const PATH: &str = "/org/freedesktop/Notifications";
const DBUS: &str = "org.freedesktop.DBus";
const DUNST: &str = "org.dunstproject.cmd0";
/// Older ones are forgotten beyond this many.
const MAX_NOTIFICATIONS: usize = 200;
const MAX_TEXT_BYTES: usize = 4000;
const MAX_ACTIONS: usize = 20;
const CONNECT_TIME: Duration = Duration::from_secs(1);
/// How long the daemon gets to report that it has done what it was asked.
const CONFIRM_TIME: Duration = Duration::from_secs(2);

/// The arguments of `Notify`.
type NotifyBody = (String, u32, String, String, String, Vec<String>, HashMap<String, OwnedValue>, i32);

/// A call by its sender and serial number.
type CallId = (String, u32);

struct Entry {
    notification: Notification,
    urgency: u8,
}

#[derive(Default)]
pub(crate) struct Notifications {
    state: Mutex<State>,
    changed: Notify,
}

#[derive(Default)]
struct State {
    bus: Option<Connection>,
    /// Those that the daemon has yet to give a number.
    unanswered: VecDeque<(CallId, Entry)>,
    showing: BTreeMap<u32, Entry>,
    /// The notification and the action that were last invoked.
    invoked: Option<(u32, String)>,
}

fn no_bus() -> Error {
    Error::unsupported(
        "the session bus cannot be listened to for notifications",
        "start the service in the desktop's session",
    )
}

/// A connection that gets a copy of all that is said about notifications.
async fn monitor() -> zbus::Result<MessageStream> {
    let rules = vec![format!("interface='{NAME}'"), format!("type='method_return',sender='{NAME}'")];
    let monitor = Connection::session().await?;
    let messages = MessageStream::from(&monitor);
    let interface = Some("org.freedesktop.DBus.Monitoring");
    monitor.call_method(Some(DBUS), "/org/freedesktop/DBus", interface, "BecomeMonitor", &(rules, 0_u32)).await?;
    Ok(messages)
}

async fn process_of(bus: &Connection, sender: &str) -> Option<u32> {
    let reply = bus.call_method(Some(DBUS), "/", Some(DBUS), "GetConnectionUnixProcessID", &sender).await;
    reply.or_log("ask who sent a notification")?.body().deserialize().ok().map(process::flatpak::app_behind)
}

async fn describe(bus: &Connection, sender: &str, message: &Message) -> Option<Entry> {
    let (app, _, _, mut title, mut body, actions, mut hints, _): NotifyBody =
        message.body().deserialize().or_log("decode a notification")?;
    let desktop_entry = hints.remove("desktop-entry").and_then(|entry| String::try_from(entry).ok());
    let pid = process_of(bus, sender).await;
    let names = [Some(app), desktop_entry, pid.and_then(process::app_name), pid.and_then(process::package)];
    let apps = names.into_iter().flatten().filter(|name| !name.is_empty()).collect();
    title.truncate(title.floor_char_boundary(MAX_TEXT_BYTES));
    body.truncate(body.floor_char_boundary(MAX_TEXT_BYTES));
    let pairs = actions.as_chunks().0.iter().take(MAX_ACTIONS);
    let actions = pairs.map(|[key, label]| (key.clone(), label.clone())).collect();
    let urgency = hints.remove("urgency").and_then(|level| level.try_into().ok()).unwrap_or(1);
    Some(Entry { notification: Notification { id: 0, apps, title, body, actions }, urgency })
}

impl State {
    /// Takes in a message of the daemon's. Some if that changes what is showing or was invoked.
    fn apply(&mut self, message: &Message) -> Option<()> {
        let header = message.header();
        match (message.message_type(), header.member().map(|member| member.as_str())) {
            (Type::MethodReturn, _) => {
                let call = (header.destination()?.to_string(), header.reply_serial()?.get());
                let index = self.unanswered.iter().position(|(own, _)| *own == call)?;
                let id: u32 = message.body().deserialize().or_log("decode a notification's number")?;
                let (_, mut entry) = self.unanswered.remove(index)?;
                entry.notification.id = id.into();
                self.showing.insert(id, entry);
                if self.showing.len() > MAX_NOTIFICATIONS {
                    self.showing.pop_first();
                }
            }
            (Type::Signal, Some("NotificationClosed")) => {
                let (id, _reason): (u32, u32) = message.body().deserialize().or_log("decode a closed notification")?;
                self.showing.remove(&id);
            }
            (Type::Signal, Some("ActionInvoked")) => {
                self.invoked = message.body().deserialize().or_log("decode an invoked action");
            }
            _ => return None,
        }
        Some(())
    }
}

/// How many notifications dunst has on the screen. None for any other daemon.
async fn count_in_dunst(bus: &Connection) -> Option<u32> {
    let properties = Some("org.freedesktop.DBus.Properties");
    let reply = bus.call_method(Some(NAME), PATH, properties, "Get", &(DUNST, "displayedLength")).await;
    reply.or_log("ask the daemon whether it is dunst")?.body().deserialize::<OwnedValue>().ok()?.try_into().ok()
}

impl Notifications {
    /// Returns once it listens, or has found that it cannot.
    pub async fn listen(self: Arc<Self>, pulse: Arc<Pulse>) {
        let connect = async { Ok::<_, zbus::Error>((Connection::session().await?, monitor().await?)) };
        let Some(connected) = tokio::time::timeout(CONNECT_TIME, connect).await.or_log("join the session bus") else {
            return;
        };
        let Some((bus, mut messages)) = connected.or_log("monitor notifications") else { return };
        self.state.lock().bus = Some(bus.clone());
        tokio::spawn(async move {
            while let Some(Ok(message)) = messages.next().await {
                self.note_request(&bus, &message).await;
                if self.state.lock().apply(&message).is_some() {
                    self.changed.notify_waiters();
                    pulse.beat(None);
                }
            }
            tracing::debug!("the session bus tells of no more notifications");
        });
    }

    /// Keeps what an app asks to be shown, until the daemon answers.
    async fn note_request(&self, bus: &Connection, message: &Message) {
        let header = message.header();
        if message.message_type() == Type::MethodCall
            && header.member().is_some_and(|member| member == "Notify")
            && let Some(sender) = header.sender()
            && let Some(entry) = describe(bus, sender, message).await
        {
            let call = (sender.to_string(), header.primary().serial_num().get());
            let unanswered = &mut self.state.lock().unanswered;
            unanswered.truncate(MAX_NOTIFICATIONS);
            unanswered.push_front((call, entry));
        }
    }

    pub fn showing(&self) -> Result<Vec<Notification>> {
        let state = self.state.lock();
        if state.bus.is_none() {
            return Err(no_bus());
        }
        Ok(state.showing.values().map(|entry| entry.notification.clone()).collect())
    }

    /// Only dunst lets another program run an action: a notification's default or only one, by its place in the stack.
    async fn place_in_dunst(&self, bus: &Connection, id: u32, action: &str) -> Result<u32> {
        let refuse = |why: &str| Error::unsupported(why, "dismiss the others, or do it in the app itself");
        let Some(count) = count_in_dunst(bus).await else {
            return Err(refuse("this desktop's notification daemon lets no other program run an action"));
        };
        let showing = &self.state.lock().showing;
        let entry = showing.get(&id).ok_or_else(|| refuse("the notification has gone"))?;
        if action != "default" && entry.notification.actions.len() > 1 {
            return Err(refuse("dunst runs only a notification's default action, or its only one"));
        }
        // With one urgency the order is that of arrival, however dunst is set to sort.
        if count as usize != showing.len() || showing.values().any(|other| other.urgency != entry.urgency) {
            return Err(refuse("its place among the other notifications cannot be told"));
        }
        Ok(showing.range(..id).count() as u32)
    }

    async fn ask_daemon(&self, id: u32, action: Option<&str>) -> Result<()> {
        let bus = self.state.lock().bus.clone().ok_or_else(no_bus)?;
        let reply = match action {
            Some(action) => {
                self.state.lock().invoked = None;
                let place = self.place_in_dunst(&bus, id, action).await?;
                bus.call_method(Some(NAME), PATH, Some(DUNST), "NotificationAction", &place).await
            }
            None => bus.call_method(Some(NAME), PATH, Some(NAME), "CloseNotification", &id).await,
        };
        // dunst 1.9 takes no place but the first.
        let hint = "dismiss the older notifications first";
        reply.map_err(|cause| Error::unsupported(format!("the daemon refused: {cause}"), hint))?;
        Ok(())
    }

    fn is_done(&self, id: u32, action: Option<&str>) -> bool {
        let state = self.state.lock();
        match action {
            Some(action) => state.invoked == Some((id, action.to_owned())),
            None => !state.showing.contains_key(&id),
        }
    }

    /// Runs an action or dismisses. True if the daemon has reported that.
    pub async fn answer(&self, id: u64, action: Option<&str>, deadline: Deadline) -> Result<bool> {
        let id = id as u32;
        let asked = tokio::time::timeout(deadline.left(), self.ask_daemon(id, action)).await;
        asked.map_err(|_| errors::unresponsive().after_sending())??;
        let limit = deadline.at_most(CONFIRM_TIME);
        loop {
            let change = self.changed.notified();
            if self.is_done(id, action) {
                return Ok(true);
            }
            if tokio::time::timeout(limit.left(), change).await.is_err() {
                return Ok(false);
            }
        }
    }
}
