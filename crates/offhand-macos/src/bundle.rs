//! Apps as bundles in the file system.

use std::fs;
use std::path::{Path, PathBuf};

use offhand_core::InstalledApp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};

use crate::api::System;

const MAX_FOLDER_ENTRIES: usize = 5000;

pub fn is_bundle(path: &Path) -> bool {
    path.extension().is_some_and(|kind| kind == "app")
}

/// The app that a file is part of. A helper's bundle lies inside its app's.
pub fn outer_bundle(file: &Path) -> Option<&Path> {
    file.ancestors().filter(|above| is_bundle(above)).last()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_FOLDER_ENTRIES).map(|entry| entry.path())
}

/// Whether a process is Chromium or Electron, which keep this file in a framework of their bundle.
pub fn is_chromium(system: &dyn System, pid: u32) -> bool {
    let Some(process) = system.process(pid) else { return false };
    let Some(bundle) = outer_bundle(&process.executable) else { return false };
    let mut frameworks = children(&bundle.join("Contents/Frameworks"));
    frameworks.any(|framework| framework.join("Resources/chrome_100_percent.pak").exists())
}

pub fn file_url(path: &Path) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    format!("file://{}", percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED))
}

/// Its program is the executable, which is what its windows are known by in a profile.
pub fn app(system: &dyn System, bundle: &Path) -> Option<InstalledApp> {
    if !is_bundle(bundle) {
        return None;
    }
    let program = system.bundle_executable(bundle)?.to_str()?.to_owned();
    let name = bundle.file_stem()?.to_str()?.to_owned();
    // Warp's executable is not called after it.
    let terminal = ["Terminal", "iTerm", "Warp"].contains(&name.as_str());
    Some(InstalledApp {
        id: name.clone(),
        name,
        program,
        args: Vec::new(),
        folder: None,
        direct: true,
        terminal,
        package: None,
    })
}

pub fn installed(system: &dyn System) -> Vec<InstalledApp> {
    let inside = |path: PathBuf| if is_bundle(&path) { vec![path] } else { children(&path).collect() };
    let bundles = system.app_folders().into_iter().flat_map(|folder| children(&folder)).flat_map(inside);
    let mut apps: Vec<InstalledApp> = bundles.filter_map(|bundle| app(system, &bundle)).collect();
    apps.sort_by(|a, b| a.name.cmp(&b.name));
    apps.dedup_by(|next, app| next.name == app.name);
    apps
}
