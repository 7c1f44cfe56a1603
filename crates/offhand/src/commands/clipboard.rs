//! `clipboard`: text, images and lists of files.

use std::fmt::{self, Display};
use std::io::Cursor;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::{Args, ValueEnum};
use offhand_core::{Clip, ClipKind, Code, Error, Result, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::definition::Define;
use crate::behaviour::{ArgumentKind, Behaviour, Consequence, Purpose, Scope};
use crate::context::Context;
use crate::files;
use crate::ipc::link::Link;
use crate::random::unique_name;
use crate::recording::draft::Draft;
use crate::reply::acted::Effect;

/// The most text, and the largest PNG, that is put on the clipboard.
const MAX_BYTES: usize = 5 << 20;
/// The most text that an MCP client is given.
const MAX_MCP_BYTES: usize = 20_000;

/// What to do with the clipboard.
#[derive(ValueEnum, Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ClipboardOp {
    #[default]
    Get,
    Set,
    Clear,
}

/// Read, fill or empty the clipboard
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Clipboard {
    /// What to do
    #[arg(value_enum)]
    pub op: ClipboardOp,
    /// The text to set
    #[arg(allow_negative_numbers = true)]
    pub text: Option<String>,
    /// Take the text from standard input
    #[arg(long, conflicts_with = "text")]
    pub stdin: bool,
    /// A PNG or JPEG file to set
    #[arg(long, value_name = "FILE")]
    pub image: Option<PathBuf>,
    /// Files to set, as a file manager copies them
    #[arg(long, value_name = "FILE", num_args = 1..)]
    pub files: Vec<PathBuf>,
    /// The PNG file to keep an image in
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[arg(skip)]
    #[schemars(skip)]
    png: String,
}

impl Clipboard {
    /// Puts this text on the clipboard. The default reads it.
    pub fn set(text: impl Into<String>) -> Self {
        Self { op: ClipboardOp::Set, text: Some(text.into()), ..Self::default() }
    }

    /// What `set` puts on the clipboard.
    fn clip(&self) -> Result<Clip> {
        if let Some(text) = &self.text {
            return Ok(Clip::Text(text.clone()));
        }
        if self.files.is_empty() {
            return BASE64_STANDARD.decode(&self.png).map(Clip::Image).map_err(Error::internal);
        }
        Ok(Clip::Files(self.files.clone()))
    }
}

/// The reply to [`Clipboard`].
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[non_exhaustive]
pub struct ClipboardContent {
    /// After `set` and `clear`, what was seen of the effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effect: Option<Effect>,
    /// Its text.
    pub text: Option<String>,
    /// Its files.
    pub files: Vec<PathBuf>,
    /// Where its image has been saved.
    pub path: Option<PathBuf>,
    /// What else to know.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schemars(skip)]
    png: String,
}

/// An image file as a PNG in Base64.
fn as_png(path: &Path) -> Result<String> {
    let refuse = |cause: &dyn Display| {
        Error::invalid(
            format!("cannot use {}: {cause}", quote(&path.to_string_lossy())),
            "give a PNG or JPEG of up to 5 MB",
        )
    };
    let reader = image::ImageReader::open(path)
        .and_then(image::ImageReader::with_guessed_format)
        .map_err(|cause| refuse(&cause))?;
    let mut png = Vec::new();
    reader
        .decode()
        .and_then(|image| image.write_to(Cursor::new(&mut png), image::ImageFormat::Png))
        .map_err(|cause| refuse(&cause))?;
    if png.len() > MAX_BYTES { Err(refuse(&"it is too large")) } else { Ok(BASE64_STANDARD.encode(png)) }
}

fn get(cx: &Context) -> Result<ClipboardContent> {
    let kinds = cx.clipboard.state()?.kinds;
    let mut content = ClipboardContent::default();
    // Spreadsheets offer a picture of the cells beside their text.
    let wanted = |kind: &&ClipKind| {
        **kind != ClipKind::Native && (**kind != ClipKind::Image || !kinds.contains(&ClipKind::Text))
    };
    for kind in kinds.iter().filter(wanted) {
        match cx.clipboard.read(*kind)? {
            Clip::Text(text) => content.text = Some(cx.privacy.mask(&text)),
            Clip::Files(files) => {
                content.files = files.iter().map(|file| file.to_string_lossy().into_owned().into()).collect()
            }
            Clip::Image(png) => content.png = BASE64_STANDARD.encode(png),
            Clip::Native(_) => {}
        }
    }
    if cx.call.is_confined
        && let Some(text) = &mut content.text
        && text.len() > MAX_MCP_BYTES
    {
        content.note = Some(format!("the first {MAX_MCP_BYTES} of {} bytes", text.len()));
        text.truncate(text.floor_char_boundary(MAX_MCP_BYTES));
    }
    if kinds == [ClipKind::Native] {
        content.note = Some("it holds something that is no text, image or file".into());
    }
    Ok(content)
}

/// Fills the clipboard, or with None empties it, and reads it back.
fn put(cx: &Context, clip: Option<Clip>) -> Result<ClipboardContent> {
    cx.gate.note_detail(match &clip {
        None => "clear".to_owned(),
        Some(Clip::Text(text)) => format!("set {} characters", text.chars().count()),
        Some(Clip::Files(files)) => format!("set {} files", files.len()),
        Some(_) => "set an image".to_owned(),
    });
    cx.clipboard_writer.set(clip.as_ref())?;

    let kinds = cx.clipboard.state().map_err(Error::after_sending)?.kinds;
    let reads_back = |kind: ClipKind, clip: Clip| kinds.contains(&kind) && cx.clipboard.read(kind) == Ok(clip);
    let holds = match clip {
        None => kinds.is_empty(),
        Some(clip @ Clip::Text(_)) => reads_back(ClipKind::Text, clip),
        Some(clip @ Clip::Files(_)) => reads_back(ClipKind::Files, clip),
        // A system may keep an image in another encoding.
        Some(_) => kinds.contains(&ClipKind::Image),
    };
    if !holds {
        let hint = "another program has changed it; look with `clipboard get`";
        return Err(Error::new(Code::Mismatch, "the clipboard holds something else", hint));
    }
    Ok(ClipboardContent { effect: Some(Effect::Verified), ..ClipboardContent::default() })
}

impl Define for Clipboard {
    const BEHAVIOUR: Behaviour = Behaviour {
        scope: Scope::Desktop,
        purpose: Purpose::Reads,
        consequence: Consequence::OutsideApps,
        arguments: &[("text", ArgumentKind::Value)],
        is_tool: false,
        ..Behaviour::ACT
    };
    const EXAMPLES: &[&str] = &[
        "clipboard get",
        "clipboard set 'Ada Lovelace'",
        "clipboard set --image logo.png",
        "clipboard set --files a.pdf b.pdf",
    ];

    fn check(&self) -> Result<()> {
        let sources = [self.text.is_some() || self.stdin, self.image.is_some(), !self.files.is_empty()];
        let given = sources.into_iter().filter(|is_given| *is_given).count();
        let needed = usize::from(self.op == ClipboardOp::Set);
        if given != needed || self.text.as_ref().is_some_and(|text| text.len() > MAX_BYTES) {
            let message = "set takes one of a text of up to 5 MB, --image and --files; get and clear take none";
            return Err(Error::invalid(message, "see `offhand clipboard --help`"));
        }
        Ok(())
    }

    fn confine(&mut self) -> Result<()> {
        for file in self.image.iter_mut().chain(&mut self.files).chain(&mut self.output) {
            *file = files::in_output_folder(file)?;
        }
        Ok(())
    }

    fn call(mut self, link: &Link) -> Result<ClipboardContent> {
        if self.stdin && self.text.is_none() {
            self.text = Some(files::read_text(std::io::stdin().lock(), "standard input", MAX_BYTES)?);
        }
        self.png = self.image.as_deref().map(as_png).transpose()?.unwrap_or_default();
        for file in &mut self.files {
            let absolute = file.metadata().and_then(|_| std::path::absolute(&file));
            *file = absolute.map_err(|cause| files::failure("find", file, &cause))?;
        }

        let mut reply = self.send(link)?;
        let png = BASE64_STANDARD.decode(std::mem::take(&mut reply.png)).map_err(Error::internal)?;
        if !png.is_empty() {
            let name = format!("clipboard-{}", unique_name());
            reply.path = Some(files::keep_picture(self.output.as_deref(), &name, &png, link.is_confined)?);
        }
        Ok(reply)
    }

    fn behaviour(&self) -> Behaviour {
        match self.op {
            ClipboardOp::Get => Behaviour { consequence: Consequence::None, ..Self::BEHAVIOUR },
            ClipboardOp::Set | ClipboardOp::Clear => Behaviour { purpose: Purpose::None, ..Self::BEHAVIOUR },
        }
    }

    fn make_lasting(&mut self, draft: &mut Draft) {
        self.stdin = false;
        if self.op != ClipboardOp::Get {
            draft.note_copied(self.text.clone());
        }
    }

    fn run(&self, cx: &Context) -> Result<ClipboardContent> {
        match self.op {
            ClipboardOp::Get => get(cx),
            ClipboardOp::Set => put(cx, Some(self.clip()?)),
            ClipboardOp::Clear => put(cx, None),
        }
    }
}

impl Display for ClipboardContent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.effect.is_some() {
            return writeln!(f, "changed the clipboard: verified");
        }
        let quoted = |path: &PathBuf| quote(&path.to_string_lossy());
        let mut lines = Vec::new();
        // The text that comes with files is only their names.
        if self.files.is_empty()
            && let Some(text) = &self.text
        {
            lines.extend(text.split('\n').map(quote));
        }
        lines.extend(self.files.iter().map(|file| format!("file {}", quoted(file))));
        if let Some(image) = &self.path {
            lines.push(format!("image {}", quoted(image)));
        }
        if let Some(note) = &self.note {
            lines.push(format!("… {note}"));
        }
        if lines.is_empty() {
            return writeln!(f, "the clipboard is empty");
        }
        writeln!(f, "{}", lines.join("\n"))
    }
}
