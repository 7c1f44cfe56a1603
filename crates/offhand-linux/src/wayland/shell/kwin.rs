//! KWin, which tells of its windows only to scripts that run inside it. A script can call out and cannot be called, so
//! offhand's holds one call open, and is given its next order as the answer.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use offhand_core::{Error, LogError, Rect, Result, WindowOp};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::Handle;
use zbus::fdo::DBusProxy;
use zbus::{Connection, Message, MessageStream};

use crate::wayland::errors::{TIMEOUT, USE_PRIVATE_DESKTOP};
use crate::wayland::surface::{Keyboard, Scene, Surface, SurfaceKind, scaled};
use crate::wayland::window_list::Entry;
use crate::{host, process, wait};

const PLUGIN: &str = "offhand";
/// KWin gives up on a call after 25 seconds, and the script ends with it.
const CALL_TIME: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
struct Report {
    windows: Vec<ReportedWindow>,
    /// Whether something of KWin's own has the keyboard.
    busy: bool,
}

#[derive(Deserialize)]
struct ReportedWindow {
    key: String,
    pid: u32,
    title: String,
    app_id: String,
    sort: String,
    area: Rect,
    cover: Rect,
    visible: bool,
    active: bool,
    minimized: bool,
    maximized: bool,
    pinned: bool,
    modal: bool,
    parent: Option<String>,
}

/// The script, waiting for an order.
struct Script {
    bus: Connection,
    /// KWin's own name on the bus. Nobody else's report counts.
    owner: String,
    /// KWin's process.
    pid: u32,
    calls: MessageStream,
    open: Option<(Message, Instant)>,
}

pub(in crate::wayland) struct KWin {
    runtime: Handle,
    /// The bus to use instead of the session's.
    address: Option<String>,
    /// Where the script is written.
    folder: PathBuf,
    script: Mutex<Option<Script>>,
    /// The windows in the order in which they were first seen.
    seen: Mutex<Vec<String>>,
}

type Failure = Box<dyn std::error::Error>;

async fn scripting<B>(bus: &Connection, method: &str, body: &B) -> zbus::Result<Message>
where
    B: serde::Serialize + zbus::zvariant::DynamicType,
{
    bus.call_method(Some("org.kde.KWin"), "/Scripting", Some("org.kde.kwin.Scripting"), method, body).await
}

impl Script {
    async fn load(bus: Connection, folder: &Path) -> Result<Self, Failure> {
        let file = folder.join("kwin.js");
        let name = bus.unique_name().ok_or("no name on the bus")?;
        std::fs::write(&file, format!("const SERVICE = \"{name}\";\n{}", include_str!("kwin.js")))?;
        let calls = MessageStream::for_match_rule("type='method_call',interface='offhand.KWin'", &bus, None).await?;
        // One that an earlier service has left goes only once KWin is idle, and until then its name is taken.
        scripting(&bus, "unloadScript", &PLUGIN).await?;
        while scripting(&bus, "loadScript", &(file.to_string_lossy(), PLUGIN)).await?.body().deserialize::<i32>()? < 0 {
            tokio::time::sleep(wait::INTERVAL).await;
        }
        let owner = scripting(&bus, "start", &()).await?.header().sender().ok_or("no sender")?.to_string();
        let pid = DBusProxy::new(&bus).await?.get_connection_unix_process_id(owner.as_str().try_into()?).await?;
        let mut script = Self { bus, owner, pid, calls, open: None };
        script.next_report().await?;
        Ok(script)
    }

    async fn next_report(&mut self) -> Result<Report, Failure> {
        loop {
            let call = self.calls.next().await.ok_or("the bus has ended")??;
            if call.header().sender().is_some_and(|sender| sender.as_str() == self.owner) {
                let report = serde_json::from_str(&call.body().deserialize::<String>()?)?;
                self.open = Some((call, Instant::now()));
                return Ok(report);
            }
        }
    }

    /// A script cannot see that, and keys would go to the field for the password.
    async fn is_locked(&self) -> bool {
        let saver = Some("org.freedesktop.ScreenSaver");
        let reply = self.bus.call_method(Some("org.kde.KWin"), "/ScreenSaver", saver, "GetActive", &()).await;
        // KWin can be run without a lock screen.
        reply
            .and_then(|reply| reply.body().deserialize())
            .or_log("ask whether the screen is locked")
            .unwrap_or_default()
    }

    async fn order(&mut self, order: &Value) -> Result<Report, Failure> {
        let (call, _) = self.open.take().ok_or("the script has ended")?;
        self.bus.reply(&call.header(), &order.to_string()).await?;
        self.next_report().await
    }
}

impl KWin {
    pub fn new(runtime: Handle, address: Option<String>, folder: PathBuf) -> Self {
        Self { runtime, address, folder, script: Mutex::default(), seen: Mutex::default() }
    }

    fn ask(&self, order: &Value) -> Result<Report> {
        let mut slot = self.script.lock();
        let work = async {
            let waiting =
                slot.take().filter(|script| script.open.as_ref().is_some_and(|(_, since)| since.elapsed() < CALL_TIME));
            let mut script = match waiting {
                Some(script) => script,
                None => Script::load(host::bus(self.address.as_deref()).await?, &self.folder).await?,
            };
            let mut report = script.order(order).await?;
            report.busy |= script.is_locked().await;
            // The lock screen and the keyboard on the screen pass for KWin's own, since it has made their sockets.
            for own in report.windows.iter_mut().filter(|window| window.pid == script.pid) {
                own.sort = "chrome".into();
            }
            *slot = Some(script);
            Ok::<_, Failure>(report)
        };
        let report = self.runtime.block_on(async { tokio::time::timeout(TIMEOUT, work).await? });
        report.map_err(|cause| {
            Error::unsupported(format!("KWin does not run the script that lists windows: {cause}"), USE_PRIVATE_DESKTOP)
        })
    }

    pub fn scene(&self, scale: f64) -> Result<Scene> {
        let Report { windows, busy } = self.ask(&json!({}))?;
        let mut seen = self.seen.lock();
        seen.retain(|key| windows.iter().any(|reported| reported.key == *key));
        let own = process::executable(std::process::id());
        let is_overlay = |reported: &ReportedWindow| process::executable(reported.pid) == own;
        let surfaces = windows.into_iter().filter(|reported| !is_overlay(reported)).map(|reported| Surface {
            serial: seen.iter().position(|key| *key == reported.key).unwrap_or_else(|| {
                seen.push(reported.key.clone());
                seen.len() - 1
            }) as u64,
            kind: match reported.sort.as_str() {
                "window" => SurfaceKind::Window,
                "popup" => SurfaceKind::Popup,
                "wallpaper" => SurfaceKind::Wallpaper,
                _ => SurfaceKind::Panel,
            },
            area: Some(scaled(reported.area, scale)),
            cover: Some(scaled(reported.cover, scale)),
            key: reported.key,
            pid: reported.pid,
            title: reported.title,
            app_id: reported.app_id,
            visible: reported.visible,
            active: reported.active,
            minimized: reported.minimized,
            maximized: reported.maximized,
            pinned: reported.pinned,
            modal: reported.modal,
            parent: reported.parent,
            ..Surface::default()
        });
        let keyboard = if busy { Keyboard::Shell } else { Keyboard::Windows };
        Ok(Scene { surfaces: surfaces.collect(), keyboard, ..Scene::default() })
    }

    pub fn manage(&self, entry: &Entry, op: WindowOp, scale: f64) -> Result<()> {
        let inner = entry.window.bounds;
        let outer = entry.cover;
        let placed = |area: Rect| ("place", json!(scaled(area, 1.0 / scale)));
        let (op, to) = match op {
            WindowOp::Focus => ("focus", Value::Null),
            WindowOp::Close | WindowOp::Kill => ("close", Value::Null),
            WindowOp::Minimize => ("minimize", true.into()),
            WindowOp::Restore if entry.window.minimized => ("minimize", false.into()),
            WindowOp::Maximize | WindowOp::Restore => ("maximize", (op == WindowOp::Maximize).into()),
            WindowOp::Pin(on) => ("pin", on.into()),
            WindowOp::Move(to) => placed(Rect { x: to.x + outer.x - inner.x, y: to.y + outer.y - inner.y, ..outer }),
            WindowOp::Resize(width, height) => placed(Rect {
                width: width + outer.width - inner.width,
                height: height + outer.height - inner.height,
                ..outer
            }),
        };
        self.ask(&json!({"key": entry.key, "op": op, "to": to}))?;
        Ok(())
    }

    /// Takes the script out of KWin.
    pub fn release(&self) {
        // Its stream of calls can be dropped only inside the runtime.
        let _inside = self.runtime.enter();
        if let Some(script) = self.script.try_lock_for(TIMEOUT).and_then(|mut script| script.take()) {
            // If this fails it idles until the next service replaces it.
            let unload = tokio::time::timeout(TIMEOUT, scripting(&script.bus, "unloadScript", &PLUGIN));
            if let Some(reply) = self.runtime.block_on(unload).or_log("have KWin answer") {
                reply.or_log("unload the script");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use offhand_core::{Point, WindowKind};

    use super::*;
    use crate::wayland::fake::{Bus, Running};
    use crate::wayland::window_list::WindowList;

    #[test]
    fn the_script_lists_and_manages_the_windows_of_a_stand_in_for_kwin_5_and_6() {
        for version in ["5", "6"] {
            let bus = Bus::start();
            let folder = tempfile::tempdir().unwrap();
            let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/kwin"));
            let _kwin = Running::start(command.arg(version).env("DBUS_SESSION_BUS_ADDRESS", &bus.address));
            let kwin = KWin::new(bus.runtime.handle().clone(), Some(bus.address.clone()), folder.path().into());
            let list = || WindowList::of(kwin.scene(2.0).unwrap(), 2.0, &mut Default::default());
            let windows = list().windows();
            let [editor, question, elsewhere] = &windows[..] else { panic!("{windows:?}") };
            assert_eq!((editor.bounds, editor.active), (Rect::new(200, 260, 800, 600), false));
            assert_eq!((question.kind, question.owner, question.modal), (WindowKind::Dialog, Some(editor.id), true));
            assert!(!list().find(elsewhere.id).unwrap().visible);
            assert!(!list().is_under(editor.id, Point { x: 210, y: 850 }), "a panel lies there");

            for op in [
                WindowOp::Focus,
                WindowOp::Move(Point { x: 20, y: 80 }),
                WindowOp::Resize(600, 400),
                WindowOp::Pin(true),
            ] {
                kwin.manage(list().find(editor.id).unwrap(), op, 2.0).unwrap();
            }
            kwin.manage(list().find(question.id).unwrap(), WindowOp::Close, 2.0).unwrap();
            // The next service replaces the script of one that has crashed.
            bus.runtime.block_on(async { drop(kwin.script.lock().take()) });
            let now = list().windows();
            assert_eq!(
                (now.len(), now[0].bounds, now[0].active, now[0].pinned),
                (2, Rect::new(20, 80, 600, 400), true, true)
            );
            kwin.release();
        }
    }
}
