//! Every command, each defined once: its arguments, its reply, and how the service runs it.
//!
//! Pass one to [`Client::call`](crate::Client::call). A reply's `Display` is the text that the CLI prints.

pub(crate) mod apps;
pub(crate) mod arguments;
pub(crate) mod check;
pub(crate) mod click;
pub(crate) mod clipboard;
pub(crate) mod definition;
pub(crate) mod displays;
pub(crate) mod do_action;
pub(crate) mod doctor;
pub(crate) mod drag;
pub(crate) mod events;
pub(crate) mod expect;
pub(crate) mod fill;
pub(crate) mod find;
pub(crate) mod framing;
pub(crate) mod hover;
pub(crate) mod js;
pub(crate) mod key;
pub(crate) mod launch;
pub(crate) mod menu;
pub(crate) mod mouse;
pub(crate) mod notes;
pub(crate) mod notifications;
pub(crate) mod pick;
pub(crate) mod pointer;
pub(crate) mod probe;
pub(crate) mod quit;
pub(crate) mod ran;
pub(crate) mod read;
pub(crate) mod record;
pub(crate) mod remember;
pub(crate) mod run;
pub(crate) mod scroll;
pub(crate) mod select;
pub(crate) mod shot;
pub(crate) mod snapshot;
pub(crate) mod status;
pub(crate) mod typing;
pub(crate) mod uncheck;
pub(crate) mod wait;
pub(crate) mod window;
pub(crate) mod windows;

use offhand_core::Result;

pub use self::definition::Command;
use self::definition::{Entry, no_such_command};
pub use self::ran::{PlannedRow, Ran, RowOutcome, RowRead, RowStatus, Step};
pub use self::run::{DateOrder, Run};
pub use crate::ipc::options::Options;
use crate::reply::acted::Acted;

/// Gives each command its name and its reply, exports what its file makes public, and lists it.
macro_rules! table {
    ($($file:ident::$command:ident $name:literal -> $reply:ty,)*) => {
        $(
            pub use self::$file::*;

            impl Command for $command {
                const NAME: &'static str = $name;
                type Reply = $reply;
            }
        )*

        /// Every command but `run`, whose steps they are.
        pub(crate) const TABLE: &[Entry] = &[$(Entry::of::<$command>()),*];
    };
}

table! {
    windows::Windows "windows" -> WindowList,
    apps::Apps "apps" -> AppList,
    displays::Displays "displays" -> MonitorList,
    snapshot::Snapshot "snapshot" -> Tree,
    find::Find "find" -> Found,
    read::Read "read" -> Reading,
    shot::Shot "shot" -> Picture,
    wait::Wait "wait" -> Waited,
    expect::Expect "expect" -> Waited,
    events::Events "events" -> News,
    notes::Notes "notes" -> NotesText,
    click::Click "click" -> Acted,
    typing::Type "type" -> Acted,
    fill::Fill "fill" -> Filled,
    select::Select "select" -> Acted,
    check::Check "check" -> Acted,
    uncheck::Uncheck "uncheck" -> Acted,
    do_action::Do "do" -> Acted,
    key::Key "key" -> Acted,
    menu::Menu "menu" -> MenuReply,
    scroll::Scroll "scroll" -> Acted,
    hover::Hover "hover" -> Hovered,
    drag::Drag "drag" -> Acted,
    mouse::Mouse "mouse" -> Acted,
    window::Window "window" -> Acted,
    launch::Launch "launch" -> Launched,
    quit::Quit "quit" -> Acted,
    clipboard::Clipboard "clipboard" -> ClipboardContent,
    notifications::Notifications "notifications" -> NotificationList,
    js::Js "js" -> Evaluated,
    record::Record "record" -> Recorded,
    pick::Pick "pick" -> Picked,
    remember::Remember "remember" -> Remembered,
    status::Status "status" -> ServiceStatus,
    doctor::Doctor "doctor" -> Health,
}

pub(crate) fn lookup(name: &str) -> Result<&'static Entry> {
    TABLE.iter().find(|entry| entry.name == name).ok_or_else(|| no_such_command(name))
}
