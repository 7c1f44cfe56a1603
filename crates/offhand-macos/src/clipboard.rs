//! The general pasteboard. It does not tell who filled it, so only offhand's own content has a known source.

use std::path::PathBuf;

use offhand_core::{Clip, ClipKind, Clipboard, Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::api::{Item, System};
use crate::bundle::file_url;

const TEXT: &str = "public.utf8-plain-text";
const PNG: &str = "public.png";
const TIFF: &str = "public.tiff";
const FILE: &str = "public.file-url";
/// By this convention password managers mark what they copy.
const CONCEALED: &str = "org.nspasteboard.ConcealedType";
/// By the same convention, clipboard managers leave what has this type out of their history.
const TRANSIENT: &str = "org.nspasteboard.TransientType";
const MAX_BYTES: usize = 256 << 20;

/// The count of changes after offhand last filled it, and whose content that was.
#[derive(Default)]
pub struct Pasteboard(Mutex<Option<(isize, Option<String>)>>);

impl Pasteboard {
    pub fn describe(&self, system: &dyn System) -> Clipboard {
        let (count, items) = system.pasteboard();
        let has = |kind: &str| items.iter().flatten().any(|own| own == kind);
        let kinds = [
            (ClipKind::Text, has(TEXT)),
            (ClipKind::Image, has(PNG) || has(TIFF)),
            (ClipKind::Files, has(FILE)),
            (ClipKind::Native, !items.is_empty()),
        ];
        let from = match self.0.lock().clone() {
            _ if items.is_empty() => None,
            Some((filled_at, from)) if filled_at == count => from,
            _ => Some(String::new()),
        };
        let kinds = kinds.into_iter().filter(|(_, is_there)| *is_there).map(|(kind, _)| kind).collect();
        Clipboard { from, package: None, secret: has(CONCEALED), kinds }
    }

    pub fn read(&self, system: &dyn System, kind: ClipKind, deadline: Deadline) -> Result<Clip> {
        let (count, items) = system.pasteboard();
        let content = Content { system, items, deadline };
        let clip = match kind {
            ClipKind::Text => content.text().map(Clip::Text),
            ClipKind::Image => content.png().map(Clip::Image),
            ClipKind::Files => content.files().map(Clip::Files),
            ClipKind::Native => content.everything().map(Clip::Native),
        };
        let (count_now, _) = system.pasteboard();
        match clip {
            Some(clip) if count_now == count => Ok(clip),
            _ => {
                Err(Error::new(Code::NotFound, "the clipboard does not give its content in that form", "copy it again"))
            }
        }
    }

    pub fn fill(&self, system: &dyn System, clip: Option<&Clip>, from: Option<&str>) -> Result<()> {
        let item = |kind: &str, bytes: &[u8]| vec![(kind.to_owned(), bytes.to_vec()), (TRANSIENT.into(), Vec::new())];
        let items: Vec<Item> = match clip {
            None => Vec::new(),
            Some(Clip::Text(text)) => vec![item(TEXT, text.as_bytes())],
            Some(Clip::Image(png)) => vec![item(PNG, png)],
            Some(Clip::Files(files)) => files.iter().map(|file| item(FILE, file_url(file).as_bytes())).collect(),
            Some(Clip::Native(forms)) => items_of(forms),
        };
        // The person's own content goes back as it was.
        let is_local = !matches!(clip, Some(Clip::Native(_)));
        let count = system
            .fill_pasteboard(&items, is_local)
            .ok_or_else(|| Error::internal("macOS did not fill the clipboard"))?;
        *self.0.lock() = Some((count, from.map(String::from)));
        Ok(())
    }
}

/// The items that [`Content::everything`] has read.
fn items_of(forms: &[(String, Vec<u8>)]) -> Vec<Item> {
    let mut items: Vec<Item> = Vec::new();
    let mut last_index = None;
    for (name, bytes) in forms {
        let Some((index, kind)) = name.split_once(' ') else { continue };
        let form = (kind.to_owned(), bytes.clone());
        match items.last_mut() {
            Some(item) if last_index == Some(index) => item.push(form),
            _ => items.push(vec![form]),
        }
        last_index = Some(index);
    }
    items
}

/// What is on the pasteboard during one reading. Each method gives None unless it gets all that it asks for.
struct Content<'a> {
    system: &'a dyn System,
    /// The types of each item.
    items: Vec<Vec<String>>,
    deadline: Deadline,
}

impl Content<'_> {
    /// The data of each item that has this type, if any has.
    fn of_type(&self, kind: &str) -> Option<Vec<Vec<u8>>> {
        let mut all = Vec::new();
        for (index, kinds) in self.items.iter().enumerate() {
            if kinds.iter().any(|own| own == kind) {
                all.push(self.system.pasted(index, kind, self.deadline)?);
            }
        }
        if all.is_empty() { None } else { Some(all) }
    }

    fn text(&self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.of_type(TEXT)?.join(&b'\n')).into())
    }

    fn png(&self) -> Option<Vec<u8>> {
        match self.of_type(PNG) {
            Some(images) => images.into_iter().next(),
            None => self.system.png_from_tiff(self.of_type(TIFF)?.first()?),
        }
    }

    fn files(&self) -> Option<Vec<PathBuf>> {
        self.of_type(FILE)?.iter().map(|url| self.system.file_path(&String::from_utf8_lossy(url))).collect()
    }

    /// Each type of each item, named by the item's index and the type.
    fn everything(&self) -> Option<Vec<(String, Vec<u8>)>> {
        let mut forms = Vec::new();
        let mut size = 0;
        for (index, kinds) in self.items.iter().enumerate() {
            for kind in kinds {
                let bytes = self.system.pasted(index, kind, self.deadline)?;
                size += bytes.len();
                if size > MAX_BYTES {
                    tracing::debug!("the clipboard holds too much to be put back");
                    return None;
                }
                forms.push((format!("{index} {kind}"), bytes));
            }
        }
        Some(forms)
    }
}
