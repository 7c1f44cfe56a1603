//! The real desktop, which passes each call on to the module for its part of Windows.

use std::net::SocketAddrV4;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use offhand_backend::devtools::Pipes;
use offhand_core::{
    Deadline, Error, Frame, LaunchSpec, LogError, Monitor, Person, Platform, Point, Pulse, Rect, Result,
    ScrollPosition, WindowOp,
};
use windows::Win32::System::Com::CoIncrementMTAUsage;

use super::{
    arrange, clipboard, com, desktop_object, devtools, events, input, launch, pixels, privilege, process, screen,
    start_menu, uia, user,
};
use crate::api::msaa::Accessible;
use crate::api::uia::Cached;
use crate::api::{
    Call, ClipboardAccess, Dispatch, Fault, Hwnd, InputListener, Memory, MenuEntry, Process, Shell, Shortcut, Source,
    Started, Win32, WindowInfo,
};
use crate::backend::Windows;
use crate::keys::InputEvent;
use crate::rights::Rights;

/// The desktop that this process is on.
pub(super) struct Native {
    pulse: Arc<Pulse>,
    automation: uia::Lazy,
    idle: events::Idle,
}

impl Native {
    pub(super) fn new() -> Result<Self> {
        // SAFETY: no arguments. It is never undone, so every thread is in the one multithreaded apartment.
        unsafe { CoIncrementMTAUsage() }.map_err(Error::internal)?;
        Ok(Self { pulse: Arc::default(), automation: uia::Lazy::default(), idle: events::Idle::default() })
    }
}

/// The back end for the desktop that this process is on.
pub fn connect() -> Result<Arc<dyn Platform>> {
    let native = Native::new()?;
    let pulse = native.pulse.clone();
    let rights = Rights {
        integrity: process::own_integrity(),
        only: privilege::elevated().map(|elevated| elevated.only.clone()),
    };
    Ok(Arc::new(Windows::new(Arc::new(native), rights, pulse)))
}

impl Win32 for Native {
    fn window_info(&self, hwnd: Hwnd) -> Option<WindowInfo> {
        user::window_info(hwnd)
    }

    fn children(&self, hwnd: Hwnd) -> Vec<Hwnd> {
        user::children(hwnd)
    }

    fn visible_windows(&self) -> Vec<Hwnd> {
        user::visible_windows()
    }

    fn send_buffer(&self, hwnd: Hwnd, message: u32, w: usize, buffer: &mut [u16], deadline: Deadline) -> Call<isize> {
        user::send_buffer(hwnd, message, w, buffer, deadline)
    }

    fn post(&self, hwnd: Hwnd, message: u32, w: usize, l: isize) -> Call<()> {
        user::post(hwnd, message, w, l)
    }

    fn selection(&self, hwnd: Hwnd, deadline: Deadline) -> Call<Range<usize>> {
        user::selection(hwnd, deadline)
    }

    fn message(&self, name: &str) -> u32 {
        user::message(name)
    }

    fn memory(&self, pid: u32, bytes: usize) -> Call<Box<dyn Memory>> {
        user::memory(pid, bytes)
    }

    fn scroll_bars(&self, hwnd: Hwnd) -> Option<ScrollPosition> {
        user::scroll_bars(hwnd)
    }

    fn menu_bar(&self, hwnd: Hwnd) -> Option<u32> {
        user::menu_bar(hwnd)
    }

    fn menu(&self, hwnd: Hwnd, menu: u32) -> Call<Vec<MenuEntry>> {
        user::menu(hwnd, menu)
    }

    fn foreground(&self) -> Hwnd {
        user::foreground()
    }

    fn focus(&self, thread: u32) -> Hwnd {
        user::focus(thread)
    }

    fn set_focus(&self, thread: u32, hwnd: Hwnd) -> Call<()> {
        user::set_focus(thread, hwnd)
    }

    fn set_active(&self, thread: u32, hwnd: Hwnd) -> Call<()> {
        user::set_active(thread, hwnd)
    }

    fn send(&self, hwnd: Hwnd, message: u32, w: usize, l: isize, deadline: Deadline) -> Call<isize> {
        // SAFETY: the trait rules out pointers into this process.
        unsafe { user::send(hwnd, message, w, l, deadline) }
    }

    fn takes_input(&self) -> bool {
        desktop_object::takes_input()
    }

    fn accessible(&self, hwnd: Hwnd, stand_in: bool, deadline: Deadline) -> Call<Arc<dyn Accessible>> {
        com::accessible(hwnd, stand_in, deadline)
    }

    fn automation(&self, hwnd: Hwnd, expected: bool) -> Call<Cached> {
        self.automation.window(&self.window_info(hwnd).ok_or(Fault::Gone)?, expected, &self.pulse)
    }

    fn document(&self, hwnd: Hwnd, deadline: Deadline) -> Call<Arc<dyn Dispatch>> {
        com::document(hwnd, self.message("WM_HTML_GETOBJECT"), deadline)
    }

    fn native_object(&self, hwnd: Hwnd, deadline: Deadline) -> Call<Arc<dyn Dispatch>> {
        com::native_object(hwnd, deadline)
    }

    fn running_object(&self, name: &str) -> Call<Arc<dyn Dispatch>> {
        com::running_object(name)
    }

    fn java(&self, pid: u32) -> Call<Arc<dyn crate::api::java::Bridge>> {
        super::java::bridge(pid, &self.pulse)
    }

    fn leave_java(&self) {
        super::java::close_all();
    }
}

impl Shell for Native {
    fn mouse_capture(&self, thread: u32) -> (Hwnd, bool) {
        input::mouse_capture(thread)
    }

    fn move_pointer(&self, to: Point) {
        input::move_pointer(to)
    }

    fn screen(&self) -> Rect {
        input::screen()
    }

    fn window_at(&self, point: Point) -> Hwnd {
        input::window_at(point)
    }

    fn activate(&self, hwnd: Hwnd) {
        input::activate(hwnd)
    }

    fn inject(&self, events: &[InputEvent]) -> Call<()> {
        input::inject(events)
    }

    fn key_of(&self, thread: u32, character: char) -> Option<(u8, u8)> {
        input::key_of(thread, character)
    }

    fn scan_code(&self, thread: u32, key: u8) -> u8 {
        input::scan_code(thread, key)
    }

    fn with_keys_down(&self, thread: u32, down: &[u8], work: &mut dyn FnMut() -> Call<()>) -> Call<()> {
        input::with_keys_down(thread, down, work)
    }

    fn arrange(&self, window: &WindowInfo, op: WindowOp) -> Call<()> {
        arrange::arrange(window, op)
    }

    fn clipboard(&self, deadline: Deadline) -> Call<Box<dyn ClipboardAccess>> {
        clipboard::clipboard(deadline)
    }

    fn clipboard_format(&self, name: &str) -> u32 {
        clipboard::clipboard_format(name)
    }

    fn clipboard_version(&self) -> u32 {
        clipboard::clipboard_version()
    }

    fn start_menu(&self) -> Vec<Shortcut> {
        start_menu::start_menu()
    }

    fn start(&self, spec: &LaunchSpec, chromium: bool) -> Result<Box<dyn Started>> {
        launch::start(spec, chromium)
    }

    fn registered(&self, name: &str) -> Option<PathBuf> {
        launch::registered(name)
    }

    fn process(&self, pid: u32) -> Process {
        process::describe(pid)
    }

    fn parents(&self) -> Vec<(u32, u32)> {
        process::parents()
    }

    fn store_app_of_process(&self, pid: u32) -> Option<String> {
        super::store_app::of_process(pid)
    }

    fn store_app_of_frame(&self, frame: Hwnd) -> Option<String> {
        super::store_app::of_frame(frame)
    }

    fn kill(&self, pid: u32) -> Call<()> {
        process::kill(pid)
    }

    fn monitors(&self) -> Vec<Monitor> {
        screen::monitors()
    }

    fn shortcut(&self, file: &Path) -> Option<Shortcut> {
        start_menu::shortcut(file).or_log("read a shortcut")
    }

    fn devtools(&self, pid: u32) -> Option<Pipes> {
        devtools::reopen(pid)
    }

    fn sockets(&self, pid: u32) -> Call<Vec<(SocketAddrV4, Option<SocketAddrV4>)>> {
        super::sockets::of_process(pid)
    }

    fn pointer(&self) -> Point {
        screen::pointer()
    }

    fn is_down(&self, key: u8) -> bool {
        events::is_down(key)
    }

    fn pixels(&self, window: &WindowInfo, source: Source, deadline: Deadline) -> Call<Frame> {
        pixels::pixels(window, source, deadline)
    }

    fn check_automation(&self) -> Call<()> {
        self.automation.client()?;
        Ok(())
    }

    fn watch_person(&self, person: Arc<dyn Person>, foreground_is_held: Arc<AtomicBool>) {
        let idle = self.idle.clone();
        std::thread::spawn(move || idle.watch());
        events::listen(self.pulse.clone(), person, foreground_is_held);
    }

    fn hook_input(&self, listener: Box<dyn InputListener>) -> Call<Box<dyn FnOnce() + Send>> {
        super::hooks::install(listener)
    }

    fn note_activity(&self) {
        self.idle.note_activity();
    }
}
