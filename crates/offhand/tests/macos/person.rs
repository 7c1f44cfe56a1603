//! A window that stands in for the person: it has their focus, and sees whatever would disturb them.

use std::sync::Arc;

use serde_json::Value;

use crate::desk::{Desk, Stage, until};
use crate::home::OFFHAND;

/// The colour of the person's window, which no shot of another may hold.
pub const COLOUR: [u8; 3] = [0xff, 0x00, 0xfe];

pub struct Person {
    stage: Arc<Stage>,
    pointer: Value,
    env: std::collections::HashMap<String, String>,
}

impl Person {
    /// Works in a window that covers the whole screen.
    pub fn in_front(desk: &Desk) -> Self {
        Self::sit(desk, "cover")
    }

    /// Works in a corner, and leaves the apps uncovered.
    pub fn aside(desk: &Desk) -> Self {
        Self::sit(desk, "aside")
    }

    fn sit(desk: &Desk, place: &str) -> Self {
        desk.stage.tell(place);
        let state = until("the person's window to get the focus", || {
            Some(desk.stage.tell("state")).filter(|state| state["focused"] == true)
        });
        desk.stage.tell("forget");
        let env = desk.env.clone();
        Self { stage: desk.stage.clone(), pointer: state["pointer"].clone(), env }
    }

    /// What has happened to the window since the last call.
    pub fn disturbances(&self) -> Vec<&'static str> {
        let known = |what: &Value| ["key", "click", "focus lost"].into_iter().find(|own| what == own).unwrap();
        self.stage.tell("forget")["seen"].as_array().unwrap().iter().map(known).collect()
    }

    /// Their pointer and focus are as they were.
    #[track_caller]
    pub fn assert_in_place(&self) {
        let state = until("the person to have the focus", || {
            Some(self.stage.tell("state")).filter(|state| state["focused"] == true)
        });
        assert_eq!(state["pointer"], self.pointer, "the pointer has moved");
        assert_eq!(state["held"], false, "a key or button is still down");
    }

    /// A Mac has no window manager to ask, so this goes through offhand, which reads the result back.
    fn manage_app(&self, words: &[&str]) {
        let output =
            std::process::Command::new(OFFHAND).env_clear().envs(&self.env).args(["window", "w1"]).args(words).output();
        assert!(output.as_ref().unwrap().status.success(), "{output:?}");
    }

    pub fn move_app(&self, left: i32, top: i32) {
        self.manage_app(&["move", &format!("{left},{top}")]);
    }

    pub fn minimize_app(&self) {
        self.manage_app(&["minimize"]);
    }

    /// Presses keys on their own keyboard, by virtual key code, and waits until their window has them.
    pub fn press(&self, codes: &[u8]) {
        codes.iter().for_each(|code| drop(self.stage.tell(&format!("press {code}"))));
        until("the key to arrive", || {
            self.stage.tell("state")["seen"].as_array()?.contains(&"key".into()).then_some(())
        });
    }
}
