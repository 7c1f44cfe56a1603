//! The files that clients read and write.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use offhand_core::{Code, Error, Result, quote};

/// Older shots that were given no name are removed beyond this many.
const KEPT_SHOTS: usize = 200;

pub(crate) fn failure(doing: &str, path: &Path, cause: &std::io::Error) -> Error {
    let code =
        if cause.kind() == std::io::ErrorKind::PermissionDenied { Code::PermissionDenied } else { Code::InvalidArgs };
    Error::new(
        code,
        format!("cannot {doing} {}: {cause}", quote(&path.to_string_lossy())),
        "check the path and its folder",
    )
}

/// Where offhand keeps what it makes.
fn data_folder() -> Result<PathBuf> {
    match std::env::var_os("OFFHAND_HOME").filter(|home| !home.is_empty()) {
        Some(home) => Ok(home.into()),
        None => etcetera::choose_base_strategy()
            .map(|folders| folders.data_dir().join("offhand"))
            .map_err(|_| Error::invalid("there is no home folder", "set HOME or OFFHAND_HOME")),
    }
}

/// The folder for shots that were given no name, with room for one more.
pub(crate) fn shots_folder() -> Result<PathBuf> {
    let (data, folder) = data_folder().map(|data| (data.clone(), data.join("shots")))?;
    fs::create_dir_all(&data).map_err(|cause| failure("make", &data, &cause))?;
    crate::system::private_folder(&folder)?;
    let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
    let mut shots: Vec<_> =
        entries.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    shots.sort_unstable();
    for (_, old) in shots.iter().rev().skip(KEPT_SHOTS) {
        // Another client may have been faster.
        let _ = fs::remove_file(old);
    }
    Ok(folder)
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).map_err(|cause| failure("write", path, &cause))
}

/// Text as editors and shells save it: UTF-8 with or without a byte order mark, or UTF-16 with one.
pub(crate) fn read_text(source: impl Read, name: &str, most: usize) -> Result<String> {
    let mut bytes = Vec::new();
    source.take(most as u64 + 1).read_to_end(&mut bytes).map_err(|cause| failure("read", Path::new(name), &cause))?;
    if bytes.len() > most {
        return Err(Error::invalid(format!("{name} has over {most} bytes"), "split it"));
    }
    let wide = |bytes: &[u8], unit: fn([u8; 2]) -> u16| match bytes.as_chunks() {
        (pairs, []) => String::from_utf16(&pairs.iter().copied().map(unit).collect::<Vec<_>>()).ok(),
        _ => None,
    };
    let text = match &bytes[..] {
        [0xff, 0xfe, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => wide(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => {
            String::from_utf8(rest.to_vec()).ok().filter(|text| !text.contains('\0'))
        }
    };
    text.ok_or_else(|| Error::invalid(format!("{name} is not Unicode text"), "save it as UTF-8"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn text_reads_the_same_however_it_was_saved(text in "[a-zé山🙂\n]{0,20}") {
            let marked = format!("\u{feff}{text}");
            let wide = |bytes: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
            for bytes in [text.clone().into_bytes(), marked.clone().into_bytes(), wide(u16::to_le_bytes), wide(u16::to_be_bytes)] {
                prop_assert_eq!(read_text(&bytes[..], "it", 1000), Ok(text.clone()));
            }
        }
    }

    #[test]
    fn what_is_no_text_or_too_long_is_refused() {
        assert!(read_text(&b"caf\xe9"[..], "it", 10).is_err() && read_text(&b"abc"[..], "it", 2).is_err());
    }
}
