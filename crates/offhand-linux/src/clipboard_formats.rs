//! The formats of the clipboard, which have the same names on X11 and Wayland.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use offhand_core::{Clip, ClipKind, Clipboard, Error, Result, quote};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

pub(crate) const MAX_BYTES: usize = 64 << 20;
pub(crate) const MAX_FORMATS: usize = 100;
/// Best first.
const TEXTS: &[&str] = &["UTF8_STRING", "text/plain;charset=utf-8", "STRING", "text/plain"];
const IMAGE: &str = "image/png";
const FILES: &str = "text/uri-list";
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn too_large() -> Error {
    Error::unsupported("the clipboard holds over 64 MB or 100 formats", "copy less")
}

/// The paths in a list of URLs.
pub(crate) fn files_in(list: &str) -> Vec<PathBuf> {
    let path_of = |line: &str| {
        let encoded = line.strip_prefix("file://")?.trim_start_matches("localhost").trim_end_matches('\0');
        Some(OsString::from_vec(percent_decode_str(encoded).collect()).into())
    };
    list.lines().filter_map(path_of).collect()
}

/// Each format's name and bytes.
type Formats = Vec<(String, Vec<u8>)>;

fn text_formats(text: &str) -> Formats {
    // The older text formats are Latin-1 or ASCII.
    let names = if text.is_ascii() { TEXTS } else { &TEXTS[..2] };
    names.iter().map(|name| (name.to_string(), text.into())).collect()
}

fn file_formats(files: &[PathBuf]) -> Formats {
    let url_of = |file: &PathBuf| format!("file://{}", percent_encode(file.as_os_str().as_bytes(), IN_URL));
    let urls: Vec<String> = files.iter().map(url_of).collect();
    let paths: Vec<_> = files.iter().map(|file| file.to_string_lossy()).collect();
    let mut formats = vec![
        (FILES.into(), (urls.join("\r\n") + "\r\n").into()),
        ("x-special/gnome-copied-files".into(), format!("copy\n{}", urls.join("\n")).into()),
    ];
    formats.extend(text_formats(&paths.join("\n")));
    formats
}

pub(crate) fn formats_of(clip: &Clip) -> Formats {
    match clip {
        Clip::Text(text) => text_formats(text),
        Clip::Image(png) => vec![(IMAGE.into(), png.clone())],
        Clip::Files(files) => file_formats(files),
        Clip::Native(formats) => formats.clone(),
    }
}

/// A clipboard that is offered in these formats, or is empty.
pub(crate) fn describe(formats: Option<&[String]>, from: Option<String>) -> Clipboard {
    let Some(formats) = formats else { return Clipboard { from, ..Clipboard::default() } };
    let has = |names: &[&str]| formats.iter().any(|format| names.contains(&format.as_str()));
    let mut kinds = Vec::new();
    for (kind, names) in [(ClipKind::Files, &[FILES][..]), (ClipKind::Text, TEXTS), (ClipKind::Image, &[IMAGE])] {
        if has(names) {
            kinds.push(kind);
        }
    }
    kinds.push(ClipKind::Native);
    Clipboard { from, package: None, secret: has(&["x-kde-passwordManagerHint"]), kinds }
}

fn refused(format: &str) -> Error {
    Error::unsupported(format!("the clipboard's owner does not hand over {}", quote(format)), "copy it again")
}

/// One form of the clipboard. `get` gives None for a format that the owner refuses.
pub(crate) fn read(kind: ClipKind, formats: &[String], get: impl Fn(&str) -> Result<Option<Vec<u8>>>) -> Result<Clip> {
    let get = |format: &str| get(format)?.ok_or_else(|| refused(format));
    match kind {
        ClipKind::Text => read_text(formats, get).map(Clip::Text),
        ClipKind::Image => get(IMAGE).map(Clip::Image),
        ClipKind::Files => Ok(Clip::Files(files_in(&String::from_utf8_lossy(&get(FILES)?)))),
        ClipKind::Native => read_all(formats, get).map(Clip::Native),
    }
}

fn read_text(formats: &[String], get: impl Fn(&str) -> Result<Vec<u8>>) -> Result<String> {
    let best = TEXTS.iter().find(|name| formats.iter().any(|format| format == *name));
    match *best.ok_or_else(|| refused("text"))? {
        "STRING" => Ok(get("STRING")?.into_iter().map(char::from).collect()),
        format => Ok(String::from_utf8_lossy(&get(format)?).into_owned()),
    }
}

fn read_all(formats: &[String], get: impl Fn(&str) -> Result<Vec<u8>>) -> Result<Formats> {
    if formats.is_empty() {
        return Err(refused("its formats"));
    }
    let mut all = Vec::new();
    let mut size = 0;
    for format in formats {
        let bytes = get(format)?;
        size += bytes.len();
        if size > MAX_BYTES {
            return Err(too_large());
        }
        all.push((format.clone(), bytes));
    }
    Ok(all)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_list_of_files_reads_back_whatever_they_are_called(names in prop::collection::vec("/[a %#?\n山]{1,6}", 1..4)) {
            let files: Vec<PathBuf> = names.iter().map(PathBuf::from).collect();
            let list = formats_of(&Clip::Files(files.clone())).remove(0).1;
            prop_assert_eq!(files_in(&String::from_utf8(list).unwrap()), files);
        }
    }
}
