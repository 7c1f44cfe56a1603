//! The window with one control of each kind, and what it records of a job.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::jobs::Job;
use crate::desk::Desk;
use crate::versions;

/// Like `until`, but the jobs that follow one that fails still have to be done.
pub fn awaited<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> Result<T, String> {
    let began = Instant::now();
    while began.elapsed() < Duration::from_secs(20) {
        if let Some(found) = probe() {
            return Ok(found);
        }
        std::thread::park_timeout(Duration::from_millis(10));
    }
    Err(format!("gave up waiting for {what}"))
}

/// What the app made of one job.
pub struct Record {
    pub model: Value,
    /// How often each handler ran, by `"control signal"`.
    handlers: BTreeMap<String, usize>,
}

impl Record {
    pub fn model_differences(&self, by_offhand: &Self) -> Vec<String> {
        let models = [&self.model, &by_offhand.model];
        let keys: BTreeSet<&String> = models.into_iter().flat_map(|model| model.as_object().unwrap().keys()).collect();
        let mut differences = Vec::new();
        for key in keys {
            let real = &self.model[key];
            let other = &by_offhand.model[key];
            if !is_same(real, other) {
                differences.push(format!("model {key}: {real} by hand, {other} by offhand"));
            }
        }
        differences
    }

    pub fn handler_differences(&self, by_offhand: &Self) -> Vec<String> {
        let handlers: BTreeSet<&String> = self.handlers.keys().chain(by_offhand.handlers.keys()).collect();
        let mut differences = Vec::new();
        for handler in handlers {
            let real = self.handlers.get(handler).unwrap_or(&0);
            let other = by_offhand.handlers.get(handler).unwrap_or(&0);
            if real != other {
                differences.push(format!("handler {handler}: {real} by hand, {other} by offhand"));
            }
        }
        differences
    }
}

/// Whether a whole number is written with a fraction depends on the app's language.
pub fn is_same(one: &Value, other: &Value) -> bool {
    if one.is_number() { one.as_f64() == other.as_f64() } else { one == other }
}

pub struct App {
    pub desk: Desk,
    pub toolkit: &'static str,
    /// How many of the log's entries belong to the start and to earlier jobs.
    judged: usize,
}

impl App {
    pub fn launch(desk: Desk, toolkit: &'static str) -> Self {
        desk.ok(&format!("launch env -- {} log", versions::command(&format!("controls-{toolkit}"), toolkit)));
        desk.awaited("log", "ready");
        Self { desk, toolkit, judged: 0 }
    }

    /// Keeps what has been logged so far out of the next record.
    pub fn forget(&mut self) {
        self.judged = self.desk.logged("log").len();
    }

    /// The entries of one kind since the last job.
    pub fn recent(&self, kind: &str) -> Vec<Value> {
        self.desk.logged("log").into_iter().skip(self.judged).filter(|entry| entry["event"] == kind).collect()
    }

    /// Waits for the Save that ends the job.
    pub fn record(&mut self, job: &Job) -> Result<Record, String> {
        let save = awaited("the app to save", || self.recent("save").into_iter().next())?;
        let entries = self.desk.logged("log").split_off(self.judged);
        let length = entries.iter().position(|entry| entry["event"] == "save").unwrap();
        self.judged += length + 1;
        let mut handlers = BTreeMap::new();
        for entry in entries[..length].iter().filter(|entry| entry["event"] == "handler") {
            let signal = entry["signal"].as_str().unwrap();
            let count = handlers.entry(format!("{} {signal}", entry["control"].as_str().unwrap())).or_insert(0);
            *count = if job.repeats(signal) { 1 } else { *count + 1 };
        }
        Ok(Record { model: save["model"].clone(), handlers })
    }
}
