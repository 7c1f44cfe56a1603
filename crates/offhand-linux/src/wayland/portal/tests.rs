//! A stand-in for a current portal and for systemd, with the faults that a real one does not show on request.

use std::collections::HashMap;
use std::fs;
use std::os::fd::AsFd;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};

use futures_util::StreamExt;
use offhand_core::{Button, Chord, Code, Deadline, Held, Person, Point, Result};
use reis::event::DeviceCapability as Can;
use reis::request::{EisRequest, EisRequestConverter};
use reis::{PendingRequestResult, eis};
use rustix::event::{PollFd, PollFlags};
use zbus::zvariant::{Fd, ObjectPath, OwnedValue, Structure, Value};
use zbus::{Connection, Message, MessageStream};

use super::grant::Consent;
use super::layout::tests::GERMAN_AND_RUSSIAN;
use super::remote::Remote;
use super::screenshot::take_picture;
use super::{Places, Portal, answers};
use crate::host;
use crate::wayland::devices::Devices;
use crate::wayland::errors::TIMEOUT;
use crate::wayland::fake::{Bus, compositor};
use crate::wayland::protocol::shared_memory;

const PATH: &str = "/org/freedesktop/portal/desktop";

/// The compositor's end of libei. It tells of each event as a line.
fn serve_ei(socket: UnixStream, told: &Sender<String>) -> Option<()> {
    let context = eis::Context::new(socket).ok()?;
    let mut greeter = reis::handshake::EisHandshaker::new(&context, 1);
    let mut converter = None;
    loop {
        context.flush().ok()?;
        rustix::event::poll(&mut [PollFd::new(&context, PollFlags::IN)], None).ok()?;
        context.read().ok()?;
        while let Some(PendingRequestResult::Request(request)) = context.pending_request() {
            let Some(converter) = &mut converter else {
                converter = greeter
                    .handle_request(request)
                    .ok()?
                    .map(|greeting| EisRequestConverter::new(&context, greeting, 1));
                let _ = converter.as_ref().map(|own| {
                    own.handle().add_seat(None, Can::Keyboard | Can::PointerAbsolute | Can::Button | Can::Scroll)
                });
                continue;
            };
            converter.handle_request(request).ok()?;
            while let Some(request) = converter.next_request() {
                match request {
                    EisRequest::Bind(bind) => {
                        let keymap = shared_memory(GERMAN_AND_RUSSIAN.as_bytes(), GERMAN_AND_RUSSIAN.len()).ok()?;
                        let device =
                            bind.seat.add_device(None, eis::device::DeviceType::Virtual, bind.capabilities, |device| {
                                let keyboard = device.interface::<eis::Keyboard>().unwrap();
                                keyboard.keymap(
                                    eis::keyboard::KeymapType::Xkb,
                                    GERMAN_AND_RUSSIAN.len() as u32,
                                    keymap.as_fd(),
                                );
                                device.device().region(0, 0, 400, 600, 1.0);
                            });
                        // The Russian layout is active.
                        device.interface::<eis::Keyboard>()?.modifiers(converter.handle().last_serial(), 0, 0, 0, 1);
                        device.resumed();
                    }
                    EisRequest::KeyboardKey(key) => told.send(format!("key {} {:?}", key.key, key.state)).ok()?,
                    EisRequest::Button(button) => {
                        told.send(format!("button {} {:?}", button.button, button.state)).ok()?
                    }
                    EisRequest::PointerMotionAbsolute(to) => {
                        told.send(format!("move {} {}", to.dx_absolute, to.dy_absolute)).ok()?
                    }
                    EisRequest::ScrollDiscrete(by) => told.send(format!("wheel {}", by.discrete_dy)).ok()?,
                    _ => {}
                }
            }
        }
    }
}

const AGREES: u32 = 0;
const REFUSES: u32 = 1;
const FAILS: u32 = 2;

#[derive(Clone, Copy)]
struct Conduct {
    /// The response to the question for input.
    input: u32,
    /// The response to the question for the pause chord.
    chord: u32,
    /// A call that gets an error.
    unknown_call: &'static str,
}

const WILLING: Conduct = Conduct { input: AGREES, chord: AGREES, unknown_call: "" };

/// Answers one call as a portal would.
async fn answer(bus: &Connection, call: &Message, conduct: Conduct, told: &Sender<String>) -> Option<()> {
    let header = call.header();
    let body = call.body();
    let member = header.member()?.as_str();
    let fields = body.deserialize::<Structure>().ok();
    let options = fields
        .iter()
        .flat_map(Structure::fields)
        .rev()
        .find_map(|field| HashMap::<String, OwnedValue>::try_from(field.try_clone().ok()?).ok());
    let option = |name: &str| String::try_from(options.as_ref()?.get(name)?.try_clone().ok()?).ok();
    let own = |kind: &str, token: String| {
        format!("{PATH}/{kind}/{}/{token}", header.sender().unwrap()[1..].replace('.', "_"))
    };
    let mut results = HashMap::<&str, Value>::new();
    if member == conduct.unknown_call {
        return bus.reply_error(&header, "org.freedesktop.DBus.Error.UnknownMethod", &"").await.ok();
    }
    match member {
        "Get" => return bus.reply(&header, &Value::from(2_u32)).await.ok(),
        "GetAll" => return bus.reply(&header, &HashMap::from([("version", Value::from(2_u32))])).await.ok(),
        "Close" | "Register" => return bus.reply(&header, &()).await.ok(),
        "ConnectToEIS" => {
            let (ours, theirs) = UnixStream::pair().ok()?;
            let told = told.clone();
            std::thread::spawn(move || serve_ei(ours, &told));
            return bus.reply(&header, &Fd::from(&theirs)).await.ok();
        }
        "CreateSession" => {
            results.insert("session_handle", own("session", option("session_handle_token")?).into());
        }
        "SelectDevices" => told.send(format!("asked with {:?}", option("restore_token"))).ok()?,
        "Start" => results.extend([("devices", 3_u32.into()), ("restore_token", "next".into())]),
        "Screenshot" => told.send("screenshot".into()).ok()?,
        "BindShortcuts" => {
            told.send(fields.as_ref()?.fields()[1].to_string()).ok()?;
            let bound = vec![(
                "pause",
                HashMap::from([("description", Value::from("")), ("trigger_description", "Ctrl+F9".into())]),
            )];
            results.insert("shortcuts", bound.into());
        }
        _ => {}
    }
    let request = ObjectPath::try_from(own("request", option("handle_token")?)).ok()?;
    bus.reply(&header, &request).await.ok()?;
    let code = match member {
        "Start" => conduct.input,
        "BindShortcuts" => conduct.chord,
        _ => AGREES,
    };
    let response = (code, results);
    bus.emit_signal(None::<&str>, &request, "org.freedesktop.portal.Request", "Response", &response).await.ok()?;
    Some(())
}

/// Answers as systemd does, which moves the process afterwards.
async fn start_unit(bus: &Connection, call: &Message, control_groups: &Path, told: &Sender<String>) {
    let body = call.body();
    assert_eq!(body.signature().to_string_no_parens(), "ssa(sv)a(sa(sv))");
    let unit = String::try_from(&body.deserialize::<Structure>().unwrap().fields()[0]).unwrap();
    bus.reply(&call.header(), &ObjectPath::try_from("/job").unwrap()).await.unwrap();
    fs::write(control_groups, format!("0::/user@1000.service/app.slice/{unit}\n")).unwrap();
    told.send(unit).unwrap();
}

struct Desktop {
    bus: Bus,
    folder: tempfile::TempDir,
    connection: Connection,
    told: (Sender<String>, Receiver<String>),
}

impl Desktop {
    fn start(conduct: Conduct) -> Self {
        let bus = Bus::start();
        let connection = bus.runtime.block_on(host::bus(Some(&bus.address))).unwrap();
        let desktop = Self { bus, connection, folder: tempfile::tempdir().unwrap(), told: channel() };
        let runtime = &desktop.bus.runtime;
        let told = desktop.told.0.clone();
        let bus = desktop.connection.clone();
        let mut calls = MessageStream::from(&bus);
        for name in ["org.freedesktop.portal.Desktop", "org.freedesktop.systemd1"] {
            runtime.block_on(bus.request_name(name)).unwrap();
        }
        let control_groups = desktop.folder.path().join("cgroup");
        runtime.spawn(async move {
            while let Some(Ok(call)) = calls.next().await {
                if call.header().member().is_some_and(|member| member == "StartTransientUnit") {
                    start_unit(&bus, &call, &control_groups, &told).await;
                } else {
                    answer(&bus, &call, conduct, &told).await;
                }
            }
        });
        desktop
    }

    /// As a service that has just started.
    fn portal(&self) -> Portal {
        let folder = self.folder.path();
        let places = Places {
            address: Some(self.bus.address.clone()),
            data: folder.into(),
            entries: folder.join("applications"),
            control_groups: folder.join("cgroup"),
        };
        Portal::new(self.bus.runtime.handle().clone(), super::Desktop::Other, places)
    }

    fn signal(&self, name: &str, body: &(impl serde::Serialize + zbus::zvariant::DynamicType)) {
        let interface = "org.freedesktop.portal.GlobalShortcuts";
        self.bus.runtime.block_on(self.connection.emit_signal(None::<&str>, PATH, interface, name, body)).unwrap();
    }

    fn heard(&self) -> Vec<String> {
        self.told.1.try_iter().collect()
    }
}

fn devices(portal: &Portal, may_ask: bool) -> Result<Remote> {
    portal.devices(&compositor(), may_ask, Deadline::after(12 * TIMEOUT))
}

#[test]
fn consent_is_asked_for_once_and_its_token_is_kept_for_the_next_service() {
    let desktop = Desktop::start(WILLING);
    assert_eq!(devices(&desktop.portal(), false).err().unwrap().code, Code::PermissionDenied);
    devices(&desktop.portal(), true).unwrap();
    devices(&desktop.portal(), false).unwrap();
    assert_eq!(desktop.heard(), ["asked with None", "asked with Some(\"next\")"]);
    let file = desktop.folder.path().join("portal.json");
    assert_eq!(fs::read_to_string(&file).unwrap(), r#"{"version":1,"restore_token":"next"}"#);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0);

    fs::write(file, r#"{"version":2,"restore_token":"from a later offhand"}"#).unwrap();
    devices(&desktop.portal(), true).unwrap();
    assert_eq!(desktop.heard(), ["asked with None"]);
}

#[test]
fn a_refusal_stands_until_it_is_forgotten() {
    let desktop = Desktop::start(Conduct { input: REFUSES, ..WILLING });
    let portal = desktop.portal();
    for (forget, questions) in [(false, 1), (false, 0), (true, 1)] {
        if forget {
            portal.forget_refusal();
        }
        assert_eq!(devices(&portal, true).err().unwrap().code, Code::PermissionDenied);
        assert_eq!(desktop.heard().len(), questions);
    }
    assert!(!desktop.folder.path().join("portal.json").exists());
}

#[test]
fn a_fault_is_no_refusal_and_keeps_the_token() {
    let desktop = Desktop::start(Conduct { input: FAILS, ..WILLING });
    fs::write(desktop.folder.path().join("portal.json"), r#"{"version":1,"restore_token":"kept"}"#).unwrap();
    let portal = desktop.portal();
    for _ in 0..2 {
        assert_eq!(devices(&portal, true).err().unwrap().code, Code::NotActionable);
        assert_eq!(desktop.heard(), ["asked with Some(\"kept\")"]);
    }
}

#[test]
fn the_devices_outlast_their_session_and_the_person_is_asked_again() {
    let desktop = Desktop::start(WILLING);
    let portal = desktop.portal();
    let remote = devices(&portal, true).unwrap();
    let Consent::Given(grant) = portal.shared.consent.lock().clone() else { panic!("no consent") };
    // The session's end is listened for by now, as it is whenever the person stops sharing.
    desktop.bus.runtime.block_on(async { grant.session.receive_closed().await.map(drop) }).unwrap();
    grant.end();
    drop(grant);
    devices(&portal, true).unwrap();
    assert!(!remote.is_alive());
    drop(remote);
    assert_eq!(desktop.heard(), ["asked with None", "asked with None"]);
}

#[test]
fn the_service_leaves_its_clients_unit_before_it_asks_for_a_shot() {
    let desktop = Desktop::start(WILLING);
    fs::write(desktop.folder.path().join("cgroup"), "0::/user@1000.service/app.slice/app-gnome-code-7.scope\n")
        .unwrap();
    assert!(desktop.portal().screenshot(Deadline::after(12 * TIMEOUT)).is_err(), "the stand-in has no picture");
    assert_eq!(desktop.heard(), [&format!("offhand-{}.scope", std::process::id()), "screenshot"]);
}

#[test]
fn a_screenshot_that_cannot_be_read_is_removed_too() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("Screenshot.png");
    fs::write(&file, "no picture").unwrap();
    assert!(take_picture(&format!("file://{}", file.display())).is_err());
    assert!(!file.exists());
}

#[test]
fn libei_gets_keys_by_the_active_layout_and_no_point_outside_its_regions() {
    let desktop = Desktop::start(WILLING);
    let mut remote = devices(&desktop.portal(), true).unwrap();
    remote.read_keyboard(&Default::default).unwrap();
    assert!(!remote.has("q".parse().unwrap()));
    remote.chords(&["Й".parse().unwrap()]).unwrap();
    remote
        .move_to(Point { x: 10, y: 20 })
        .and(remote.hold(Held::Button(Button::Left), true))
        .and(remote.wheel(0, -2))
        .unwrap();
    assert_eq!(remote.move_to(Point { x: 500, y: 20 }).unwrap_err().code, Code::PermissionDenied);
    remote.flush().unwrap();
    let wanted = [
        "key 42 Press",
        "key 16 Press",
        "key 16 Released",
        "key 42 Released",
        "move 10.5 20.5",
        "button 272 Press",
        "wheel -240",
    ];
    assert_eq!(desktop.heard()[1..], wanted);
}

struct Listener(Sender<String>);

impl Person for Listener {
    fn pressed(&self, meanings: &[Chord], _: bool) {
        let _ = self.0.send(format!("pressed {}", meanings[0]));
    }
    fn stops_input(&self) -> bool {
        false
    }
    fn pause_chord(&self) -> Chord {
        "ctrl+alt+period".parse().unwrap()
    }
    fn set_pause_shortcut(&self, shortcut: Option<&str>) {
        let _ = self.0.send(format!("{shortcut:?}"));
    }
}

#[test]
fn the_next_service_has_the_pause_chord_unless_the_person_has_declined_it() {
    // What is stored decides: `Some(true)` binds at the start, `None` at the first input, `Some(false)` never.
    for (conduct, stored) in [
        (WILLING, Some(true)),
        (Conduct { chord: REFUSES, ..WILLING }, Some(false)),
        (Conduct { unknown_call: "BindShortcuts", ..WILLING }, None),
        (Conduct { unknown_call: "Register", ..WILLING }, None),
    ] {
        let desktop = Desktop::start(conduct);
        let portal = desktop.portal();
        portal.listen_for_pause(Arc::new(Listener(desktop.told.0.clone())));
        devices(&portal, true).unwrap();
        portal.shortcut(Deadline::after(12 * TIMEOUT));
        assert_eq!(answers::is_shortcut_bound(desktop.folder.path()), stored, "{}", conduct.unknown_call);
    }
}

#[test]
fn the_pause_chord_is_bound_once_it_is_offered_and_counts_once_while_it_is_held() {
    let desktop = Desktop::start(WILLING);
    let portal = desktop.portal();
    portal.listen_for_pause(Arc::new(Listener(desktop.told.0.clone())));
    let deadline = Deadline::after(12 * TIMEOUT);
    assert!(portal.shortcut(deadline).unwrap().is_err() && desktop.heard().is_empty());
    portal.offer_shortcut();
    assert_eq!(portal.shortcut(deadline).unwrap().unwrap(), "Ctrl+F9");
    let next = || desktop.told.1.recv_timeout(12 * TIMEOUT).unwrap();
    assert!(next().contains("CTRL+ALT+period"));
    assert_eq!(next(), "Some(\"Ctrl+F9\")");

    let session = ObjectPath::try_from("/session").unwrap();
    let press = (&session, "pause", 0_u64, HashMap::<&str, Value>::new());
    desktop.signal("Activated", &press);
    desktop.signal("Activated", &press);
    desktop.signal("ShortcutsChanged", &(&session, Vec::<(&str, HashMap<&str, Value>)>::new()));
    assert_eq!([next(), next()], ["pressed ctrl+alt+.", "None"]);
}
