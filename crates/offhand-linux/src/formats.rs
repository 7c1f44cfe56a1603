//! The formats of the clipboard, which have the same names on X11 and Wayland.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

use offhand_core::{Clip, ClipKind, Clipboard, Error, Result, quote};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

pub(crate) const MOST_BYTES: usize = 64 << 20;
pub(crate) const MOST_FORMATS: usize = 100;
/// Best first.
const TEXTS: &[&str] = &["UTF8_STRING", "text/plain;charset=utf-8", "STRING", "text/plain"];
const IMAGE: &str = "image/png";
const FILES: &str = "text/uri-list";
const IN_URL: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn too_large() -> Error {
    Error::unsupported("the clipboard holds over 64 MB or 100 formats", "copy less")
}

pub(crate) fn files_in(list: &str) -> Vec<PathBuf> {
    let path = |line: &str| {
        Some(line.strip_prefix("file://")?.trim_start_matches("localhost").trim_end_matches('\0').to_owned())
    };
    list.lines().filter_map(path).map(|path| OsString::from_vec(percent_decode_str(&path).collect()).into()).collect()
}

pub(crate) fn formats_of(clip: &Clip) -> Vec<(String, Vec<u8>)> {
    // The older text formats are Latin-1 or ASCII.
    let texts = |text: &str| {
        TEXTS[..if text.is_ascii() { 4 } else { 2 }]
            .iter()
            .map(|name| (name.to_string(), text.into()))
            .collect::<Vec<_>>()
    };
    match clip {
        Clip::Text(text) => texts(text),
        Clip::Image(png) => vec![(IMAGE.into(), png.clone())],
        Clip::Files(files) => {
            let urls: Vec<String> = files
                .iter()
                .map(|file| format!("file://{}", percent_encode(file.as_os_str().as_bytes(), IN_URL)))
                .collect();
            let paths = files.iter().map(|file| file.to_string_lossy()).collect::<Vec<_>>().join("\n");
            let lists = [
                (FILES, urls.join("\r\n") + "\r\n"),
                ("x-special/gnome-copied-files", format!("copy\n{}", urls.join("\n"))),
            ];
            lists.into_iter().map(|(name, list)| (name.into(), list.into())).chain(texts(&paths)).collect()
        }
        Clip::Native(formats) => formats.clone(),
    }
}

/// A clipboard that is offered in these formats, or is empty.
pub(crate) fn describe(formats: Option<&[String]>, from: Option<String>) -> Clipboard {
    let has = |names: &[&str]| formats.into_iter().flatten().any(|format| names.contains(&format.as_str()));
    let kinds = [
        (ClipKind::Files, has(&[FILES])),
        (ClipKind::Text, has(TEXTS)),
        (ClipKind::Image, has(&[IMAGE])),
        (ClipKind::Native, formats.is_some()),
    ];
    let kinds = kinds.into_iter().filter_map(|(kind, has)| has.then_some(kind)).collect();
    Clipboard { from, secret: has(&["x-kde-passwordManagerHint"]), kinds }
}

/// One form of the clipboard. `get` gives None for a format that the owner refuses.
pub(crate) fn read(kind: ClipKind, formats: &[String], get: impl Fn(&str) -> Result<Option<Vec<u8>>>) -> Result<Clip> {
    let refused = |format: &str| {
        Error::unsupported(format!("the clipboard's owner does not hand over {}", quote(format)), "copy it again")
    };
    let get = |format: &str| get(format)?.ok_or_else(|| refused(format));
    let text = TEXTS.iter().find(|name| formats.iter().any(|format| format == *name));
    Ok(match kind {
        ClipKind::Text => Clip::Text(match *text.ok_or_else(|| refused("text"))? {
            "STRING" => get("STRING")?.into_iter().map(char::from).collect(),
            format => String::from_utf8_lossy(&get(format)?).into_owned(),
        }),
        ClipKind::Image => Clip::Image(get(IMAGE)?),
        ClipKind::Files => Clip::Files(files_in(&String::from_utf8_lossy(&get(FILES)?))),
        ClipKind::Native if formats.is_empty() => return Err(refused("its formats")),
        ClipKind::Native => {
            let mut all: Vec<(String, Vec<u8>)> = Vec::new();
            for format in formats {
                all.push((format.clone(), get(format)?));
                if all.iter().map(|(_, bytes)| bytes.len()).sum::<usize>() > MOST_BYTES {
                    return Err(too_large());
                }
            }
            Clip::Native(all)
        }
    })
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
