//! Which top-level windows a person would count, what each is for and whom it belongs to.

use offhand_core::{Window, WindowId, WindowKind};

use crate::api::{Hwnd, Shell, WS_CAPTION, WS_DISABLED, WS_MINIMIZE, WS_POPUP, WS_VISIBLE, WindowInfo};
use crate::classes::{MENU_CLASS, is_tip};

const WS_MAXIMIZE: u32 = 0x0100_0000;
const WS_EX_TOPMOST: u32 = 0x8;
const WS_EX_DLGMODALFRAME: u32 = 0x1;
const WS_EX_TRANSPARENT: u32 = 0x20;
const WS_EX_TOOLWINDOW: u32 = 0x80;
const DIALOG_CLASS: &str = "#32770";
/// The class of offhand's own panels.
pub const OVERLAY_CLASS: &str = "offhand overlay";
/// The desktop's background, shadows, and the picture that Windows shows in place of a hung window.
const DECORATIONS: &[&str] = &["Progman", "WorkerW", "SysShadow", "Ghost", "IME", OVERLAY_CLASS];

/// A handle holds a count of its reuses, and the process tells apart the few that would still be the same.
pub fn id(info: &WindowInfo) -> WindowId {
    WindowId(u64::from(info.pid) << 32 | u64::from(info.hwnd))
}

pub fn hwnd(id: WindowId) -> Hwnd {
    id.0 as Hwnd
}

/// Whether it has pixels on the screen, or would have if it were not minimized.
pub fn is_shown(info: &WindowInfo) -> bool {
    info.has(WS_VISIBLE) && !info.cloaked && (info.has(WS_MINIMIZE) || info.bounds.width.min(info.bounds.height) > 1)
}

pub fn is_decoration(info: &WindowInfo) -> bool {
    info.ex_style & WS_EX_TRANSPARENT != 0 || DECORATIONS.contains(&info.class.as_str())
}

fn is_listed(info: &WindowInfo) -> bool {
    is_shown(info) && !is_decoration(info) && !is_tip(info)
}

/// The process whose content a window shows. A Store app's frame belongs to a host that all of them share. Where its
/// app cannot be told it stays the host's, which no profile opens.
pub fn content_pid(shell: &dyn Shell, info: &WindowInfo) -> u32 {
    if info.class != "ApplicationFrameWindow" {
        return info.pid;
    }
    let contents_in = |parent| {
        let children = shell.children(parent).into_iter().filter_map(|child| shell.window_info(child));
        children.filter(|child| child.class == "Windows.UI.Core.CoreWindow")
    };
    if let Some(content) = contents_in(info.hwnd).next() {
        return content.pid;
    }
    // While the frame is minimized, its content is a hidden window of its own.
    let Some(app) = shell.store_app_of_frame(info.hwnd) else { return info.pid };
    let detached = contents_in(0).filter_map(|content| Some((shell.store_app_of_process(content.pid)?, content)));
    owner_of_frame(&app, &info.title, detached).unwrap_or(info.pid)
}

/// The process behind a frame of this app and title. `detached` are the contents without a frame, each with its app.
fn owner_of_frame(app: &str, title: &str, detached: impl Iterator<Item = (String, WindowInfo)>) -> Option<u32> {
    let own: Vec<WindowInfo> =
        detached.filter(|(id, _)| id.eq_ignore_ascii_case(app)).map(|(_, content)| content).collect();
    let only_process = |fits: &dyn Fn(&WindowInfo) -> bool| {
        let mut pids = own.iter().filter(|content| fits(content)).map(|content| content.pid);
        pids.next().filter(|first| pids.all(|other| other == *first))
    };
    // A few apps run a process for each window.
    only_process(&|_| true).or_else(|| only_process(&|content| content.title == title))
}

fn is_panel(window: &WindowInfo) -> bool {
    window.class.starts_with("Shell_") && window.class.ends_with("TrayWnd")
}

/// Whether it has neither a frame nor a title.
fn is_bare(window: &WindowInfo) -> bool {
    !is_panel(window) && window.has(WS_POPUP) && !window.has(WS_CAPTION) && window.title.is_empty()
}

fn is_list(window: &WindowInfo) -> bool {
    window.class == MENU_CLASS || window.base_class.eq_ignore_ascii_case("ComboLBox")
}

fn is_tool(window: &WindowInfo) -> bool {
    window.ex_style & WS_EX_TOOLWINDOW != 0
}

fn is_blocked(window: &WindowInfo) -> bool {
    window.has(WS_DISABLED)
}

/// What a window is for, and whom it belongs to.
struct Purpose {
    kind: WindowKind,
    owner: Option<WindowId>,
    modal: bool,
}

fn purpose(window: &WindowInfo, all: &[WindowInfo]) -> Purpose {
    const MAX_OWNERS: usize = 16;
    let by_handle = |hwnd: Hwnd| all.iter().find(|other| other.hwnd == hwnd);
    let is_other = |other: &&WindowInfo| is_listed(other) && other.hwnd != window.hwnd;
    let owners = std::iter::successors(by_handle(window.owner), |owner| by_handle(owner.owner));
    let named_owner = owners.take(MAX_OWNERS).find(is_other);
    let same_thread = || all.iter().filter(|other| other.thread == window.thread).filter(is_other);
    // Menus name no owner, and neither does a dialog that blocks its whole thread.
    let popup_owner = named_owner.or_else(|| same_thread().find(|other| !is_bare(other) && !is_list(other)));
    let floats = is_tool(window) || window.ex_style & WS_EX_TOPMOST != 0;
    if is_list(window) || is_bare(window) && floats && popup_owner.is_some_and(|owner| !is_blocked(owner)) {
        return Purpose { kind: WindowKind::Popup, owner: popup_owner.map(id), modal: false };
    }
    let owner = match named_owner {
        None if !is_blocked(window) => same_thread().find(|other| is_blocked(other)),
        owner => owner,
    };
    // A palette stays enabled beside the dialog that has disabled its owner.
    let is_beside_dialog = is_tool(window) && same_thread().any(|other| !is_tool(other) && !is_blocked(other));
    let modal = owner.is_some_and(is_blocked) && !is_beside_dialog;
    let has_dialog_frame = window.class == DIALOG_CLASS || window.ex_style & WS_EX_DLGMODALFRAME != 0;
    if owner.is_some() && (modal || has_dialog_frame || is_tool(window)) {
        return Purpose { kind: WindowKind::Dialog, owner: owner.map(id), modal };
    }
    Purpose { kind: WindowKind::Normal, owner: None, modal: false }
}

/// The windows among these, which come front to back, back to front. `app` gives a window's process and name.
pub fn windows(all: &[WindowInfo], foreground: Hwnd, mut app: impl FnMut(&WindowInfo) -> (u32, String)) -> Vec<Window> {
    let describe = |info: &WindowInfo| {
        let Purpose { kind, owner, modal } = purpose(info, all);
        let (pid, app) = app(info);
        Window {
            id: id(info),
            kind,
            owner,
            title: info.title.clone(),
            app,
            pid,
            bounds: info.bounds,
            modal,
            minimized: info.has(WS_MINIMIZE),
            active: info.hwnd == foreground,
            maximized: info.has(WS_MAXIMIZE),
            pinned: info.ex_style & WS_EX_TOPMOST != 0,
            panel: is_panel(info),
            package: None,
        }
    };
    all.iter().rev().filter(|info| is_listed(info)).map(describe).collect()
}

#[cfg(test)]
mod tests {
    use offhand_core::Rect;

    use super::*;

    fn window(hwnd: Hwnd, class: &str, style: u32, owner: Hwnd) -> WindowInfo {
        let class = class.to_owned();
        let bounds = Rect::new(-900, 0, 50, 50);
        WindowInfo { hwnd, class, style: style | WS_VISIBLE, owner, bounds, ..WindowInfo::default() }
    }

    fn outline(all: &[WindowInfo]) -> Vec<(u64, WindowKind, Option<u64>, bool)> {
        let listed = windows(all, 0, |_| (1, "app.exe".into()));
        listed.iter().map(|window| (window.id.0, window.kind, window.owner.map(|id| id.0), window.modal)).collect()
    }

    #[test]
    fn a_dialog_is_modal_while_its_owner_is_disabled_and_a_palette_beside_it_is_not() {
        let palette = WindowInfo { ex_style: WS_EX_TOOLWINDOW, ..window(2, "Palette", WS_CAPTION, 1) };
        let all = [palette, window(3, DIALOG_CLASS, WS_CAPTION, 1), window(1, "Main", WS_CAPTION | WS_DISABLED, 0)];
        let normal = WindowKind::Normal;
        let dialog = WindowKind::Dialog;
        assert_eq!(outline(&all), [(1, normal, None, false), (3, dialog, Some(1), true), (2, dialog, Some(1), false)]);
    }

    #[test]
    fn a_minimized_store_app_is_known_by_its_id_and_never_by_its_title_alone() {
        let contents = [("Bank!App", 1, "Notes"), ("Notes!App", 2, "Plans"), ("Notes!App", 2, "Ideas")];
        let twins = [("Paint!App", 3, "Sun"), ("Paint!App", 4, "Moon"), ("Paint!App", 5, "Moon")];
        let owner = |app, title| {
            let content = |(app, pid, title): (&str, u32, &str)| {
                (app.to_owned(), WindowInfo { pid, title: title.into(), ..WindowInfo::default() })
            };
            owner_of_frame(app, title, contents.into_iter().chain(twins).map(content))
        };
        assert_eq!(owner("notes!app", "Notes"), Some(2));
        assert_eq!(owner("Mail!App", "Plans"), None);
        assert_eq!(owner("Paint!App", "Sun"), Some(3));
        assert_eq!(owner("Paint!App", "Moon"), None);
    }

    #[test]
    fn forms_of_a_hidden_owner_find_each_other() {
        let hidden = WindowInfo { bounds: Rect::default(), ..window(9, "TApplication", WS_CAPTION, 0) };
        let all = [window(2, "TAsk", WS_CAPTION, 9), window(1, "TMain", WS_CAPTION | WS_DISABLED, 9), hidden];
        assert_eq!(outline(&all), [(1, WindowKind::Normal, None, false), (2, WindowKind::Dialog, Some(1), true)]);
    }

    #[test]
    fn a_menu_belongs_to_its_threads_front_window_and_what_is_cloaked_is_left_out() {
        let cloaked = WindowInfo { cloaked: true, ..window(4, "ApplicationFrameWindow", WS_CAPTION, 0) };
        let all = [window(2, MENU_CLASS, WS_POPUP, 0), cloaked, window(1, "Main", WS_CAPTION, 0)];
        assert_eq!(outline(&all), [(1, WindowKind::Normal, None, false), (2, WindowKind::Popup, Some(1), false)]);
    }
}
