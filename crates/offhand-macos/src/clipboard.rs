//! The general pasteboard. It does not tell who filled it, so only offhand's own content has a known source.

use offhand_core::{Clip, ClipKind, Clipboard, Code, Deadline, Error, Result};
use parking_lot::Mutex;

use crate::api::{Item, System};
use crate::launch::file_url;

const TEXT: &str = "public.utf8-plain-text";
const PNG: &str = "public.png";
const TIFF: &str = "public.tiff";
const FILE: &str = "public.file-url";
/// By this convention password managers mark what they copy.
const CONCEALED: &str = "org.nspasteboard.ConcealedType";
const MOST_BYTES: usize = 256 << 20;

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
        let own = self.0.lock().clone().filter(|(own, _)| *own == count);
        Clipboard {
            from: own.map_or(Some(String::new()), |(_, from)| from).filter(|_| !items.is_empty()),
            secret: has(CONCEALED),
            kinds: kinds.into_iter().filter_map(|(kind, there)| there.then_some(kind)).collect(),
        }
    }

    pub fn read(&self, system: &dyn System, kind: ClipKind, deadline: Deadline) -> Result<Clip> {
        let (count, items) = system.pasteboard();
        let all = |kind: &str| -> Option<Vec<Vec<u8>>> {
            let having = items.iter().enumerate().filter(|(_, own)| own.iter().any(|own| own == kind));
            let all: Vec<_> = having.map(|(index, _)| system.pasted(index, kind, deadline)).collect::<Option<_>>()?;
            Some(all).filter(|all| !all.is_empty())
        };
        let path = |url: &Vec<u8>| system.file_path(&String::from_utf8_lossy(url));
        let mut size = 0;
        let clip = match kind {
            ClipKind::Text => all(TEXT).map(|texts| Clip::Text(String::from_utf8_lossy(&texts.join(&b'\n')).into())),
            ClipKind::Image => {
                let png = all(PNG).and_then(|all| all.into_iter().next());
                png.or_else(|| system.png_from_tiff(all(TIFF)?.first()?)).map(Clip::Image)
            }
            ClipKind::Files => all(FILE).and_then(|urls| urls.iter().map(path).collect()).map(Clip::Files),
            ClipKind::Native => (items.iter().enumerate())
                .flat_map(|(index, kinds)| kinds.iter().map(move |kind| (index, kind)))
                .map(|(index, kind)| {
                    let bytes = system.pasted(index, kind, deadline)?;
                    size += bytes.len();
                    (size <= MOST_BYTES).then(|| (format!("{index} {kind}"), bytes))
                })
                .collect::<Option<_>>()
                .map(Clip::Native),
        };
        clip.filter(|_| system.pasteboard().0 == count).ok_or_else(|| {
            Error::new(Code::NotFound, "the clipboard does not give its content in that form", "copy it again")
        })
    }

    pub fn fill(&self, system: &dyn System, clip: Option<&Clip>, from: Option<&str>) -> Result<()> {
        let item = |kind: &str, bytes: &[u8]| vec![(kind.to_owned(), bytes.to_vec())];
        let items: Vec<Item> = match clip {
            None => Vec::new(),
            Some(Clip::Text(text)) => vec![item(TEXT, text.as_bytes())],
            Some(Clip::Image(png)) => vec![item(PNG, png)],
            Some(Clip::Files(files)) => files.iter().map(|file| item(FILE, file_url(file).as_bytes())).collect(),
            Some(Clip::Native(forms)) => {
                let forms: Vec<_> =
                    forms.iter().filter_map(|(name, bytes)| Some((name.split_once(' ')?, bytes))).collect();
                let items = forms.chunk_by(|((a, _), _), ((b, _), _)| a == b);
                items.map(|forms| forms.iter().flat_map(|((_, kind), bytes)| item(kind, bytes)).collect()).collect()
            }
        };
        let count =
            system.fill_pasteboard(&items).ok_or_else(|| Error::internal("macOS did not fill the clipboard"))?;
        *self.0.lock() = Some((count, from.map(String::from)));
        Ok(())
    }
}
