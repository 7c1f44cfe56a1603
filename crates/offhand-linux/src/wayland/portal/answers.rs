//! What is kept of the person's answers, in the data folder.

use std::fs::{self, File};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use offhand_core::LogError;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const FORMAT: u32 = 1;
const TOKEN_FILE: &str = "portal.json";
const SHORTCUT_FILE: &str = "shortcut.json";

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u32,
    #[serde(flatten)]
    content: T,
}

#[derive(Serialize, Deserialize)]
struct Token {
    restore_token: String,
}

#[derive(Serialize, Deserialize)]
struct Shortcut {
    bound: bool,
}

fn read<T: DeserializeOwned>(data: &Path, name: &str) -> Option<T> {
    let bytes = fs::read(data.join(name)).or_log("read an earlier answer")?;
    let kept: Versioned<T> = serde_json::from_slice(&bytes).or_log("parse an earlier answer")?;
    (kept.version == FORMAT).then_some(kept.content)
}

/// Without the file the person is asked again next time, and nothing else is lost.
fn write(data: &Path, name: &str, content: impl Serialize) {
    let write = || {
        fs::DirBuilder::new().recursive(true).mode(0o700).create(data)?;
        let mut file = File::options().write(true).create(true).truncate(true).mode(0o600).open(data.join(name))?;
        file.write_all(&serde_json::to_vec(&Versioned { version: FORMAT, content })?)
    };
    write().or_log("keep the person's answer");
}

pub(super) fn token(data: &Path) -> Option<String> {
    read(data, TOKEN_FILE).map(|Token { restore_token }| restore_token)
}

/// A token is good for one use, and each use gives the next.
pub(super) fn set_token(data: &Path, token: Option<&str>) {
    match token {
        Some(token) => write(data, TOKEN_FILE, Token { restore_token: token.into() }),
        None => drop(fs::remove_file(data.join(TOKEN_FILE)).or_log("remove the restore token")),
    }
}

/// Whether the desktop knows the pause chord, or the person has declined it. None if it is to be offered.
pub(super) fn is_shortcut_bound(data: &Path) -> Option<bool> {
    read(data, SHORTCUT_FILE).map(|Shortcut { bound }| bound)
}

pub(super) fn set_shortcut_bound(data: &Path, bound: bool) {
    write(data, SHORTCUT_FILE, Shortcut { bound });
}

pub(super) fn forget_shortcut(data: &Path) {
    fs::remove_file(data.join(SHORTCUT_FILE)).or_log("remove the answer about the pause chord");
}
