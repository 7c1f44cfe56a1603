//! The arguments of `find`, its reply and its definition.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use offhand_core::{Error, Result, Role, quote};
use offhand_vision::{Bitmap, COLORS, SHAPES};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::appearance::{Appearance, known_word, sheet};
use super::ranking::{SearchedWindow, ranked_matches, with_details};
use crate::behaviour::Behaviour;
use crate::commands::arguments::{check_png, parse_sector};
use crate::commands::definition::Define;
use crate::commands::snapshot::Source;
use crate::context::Context;
use crate::files;
use crate::ipc::link::Link;
use crate::ipc::options::LONG_TIMEOUT;
use crate::reply::element::Element;
use crate::text::names;
use crate::tree::view::ElementRef;

const DEFAULT_LIMIT: usize = 20;

/// Find elements by any part of their name or value, best first
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Find {
    /// What to look for, in any case
    pub text: Option<String>,
    /// Only this role, such as button
    #[arg(long)]
    pub role: Option<String>,
    /// The most matches to list (20)
    #[arg(long, value_name = "N")]
    pub limit: Option<usize>,
    /// Where to read elements from
    #[arg(long, value_enum, default_value_t)]
    pub source: Source,
    /// Only this colour, such as green
    #[arg(long, alias = "colour")]
    pub color: Option<String>,
    /// Only this shape in pixels, such as circle
    #[arg(long)]
    pub shape: Option<String>,
    /// Only in this ninth of the window, A1 to C3
    #[arg(long)]
    pub sector: Option<String>,
    /// Also show the matches in this PNG file
    #[arg(long, value_name = "FILE")]
    pub sheet: Option<PathBuf>,
}

impl Find {
    /// Looks for this text.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    fn role(&self) -> Result<Option<Role>> {
        let unknown = |name| {
            let all = Role::ALL.iter().map(|role| role.name()).collect::<Vec<_>>().join(", ");
            Error::invalid(format!("{} is no role", quote(name)), format!("the roles are {all}"))
        };
        self.role.as_deref().map(|name| Role::from_name(name).ok_or_else(|| unknown(name))).transpose()
    }

    fn appearance(&self) -> Result<Appearance> {
        Ok(Appearance {
            color: self.color.as_deref().map(|color| known_word(color, COLORS, "colour")).transpose()?,
            shape: self.shape.as_deref().map(|shape| known_word(shape, SHAPES, "shape")).transpose()?,
            sector: self.sector.as_deref().map(parse_sector).transpose()?,
        })
    }
}

/// The reply to [`Find`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Found {
    /// The matches, best first. Each one's `note` says which row or group it is in.
    pub elements: Vec<Element>,
    /// How many matches there are, listed or not.
    pub total: usize,
    /// False if some rows could not be searched.
    pub complete: bool,
    /// The cells of a spreadsheet that were searched. No app tells whether there is more data beyond a wide gap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub range: Option<String>,
    /// The file that shows the matches, if one was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<PathBuf>,
    /// That file on its way from the service, in Base64.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    #[schemars(skip)]
    png: String,
}

impl Define for Find {
    const BEHAVIOUR: Behaviour = Behaviour::LOOK;
    const EXAMPLES: &[&str] =
        &["find save", "find --role checkbox", "find 'Buyer 1999' --limit 1", "find --color green --shape circle"];

    fn check(&self) -> Result<()> {
        self.role()?;
        self.appearance()?;
        check_png(self.sheet.as_ref())
    }

    fn confine(&mut self) -> Result<()> {
        self.sheet = self.sheet.as_deref().map(files::in_output_folder).transpose()?;
        Ok(())
    }

    fn call(self, link: &Link) -> Result<Found> {
        let mut found = self.send(link)?;
        let png = BASE64_STANDARD.decode(std::mem::take(&mut found.png)).map_err(Error::internal)?;
        let keep = |path| files::keep_picture(Some(path), "", &png, link.is_confined);
        Ok(Found { sheet: self.sheet.as_deref().map(keep).transpose()?, ..found })
    }

    fn timeout(&self) -> Duration {
        LONG_TIMEOUT
    }

    fn picture(reply: &Found) -> Option<&Path> {
        reply.sheet.as_deref()
    }

    fn run(&self, cx: &Context) -> Result<Found> {
        let role = self.role()?;
        let wanted = names::normal(self.text.as_deref().unwrap_or_default());
        let window = cx.windows.scope()?;
        let appearance = self.appearance()?;
        // Only pixels have shapes, and a canvas may be too small to be read unasked.
        let source = if self.source == Source::Auto && appearance.shape.is_some() { Source::All } else { self.source };
        let mut searched = SearchedWindow::read(cx, window, source.into(), &wanted, role)?;
        if role.map_or_else(|| !searched.has_control_named(&wanted), |role| role == Role::Cell) {
            searched.search_sheet(cx, &wanted)?;
        }

        let front = searched.front();
        let needs_picture = appearance.color.is_some() || self.sheet.is_some();
        let picture = if needs_picture { cx.camera.compose(&front)? } else { Bitmap::default() };
        let has_role = |element: &ElementRef| match role {
            Some(role) => element.role == role,
            // A row's name is its cells', so only one of the two is listed.
            None => element.role != Role::Row && !element.is_top(),
        };
        let suits = |element: &ElementRef| has_role(element) && appearance.fits(element, &front, &picture);
        let mut matches = ranked_matches(cx, &searched, &wanted, suits)?;
        let total = matches.len().max(searched.scanned_matches);
        matches.truncate(self.limit.unwrap_or(DEFAULT_LIMIT));
        searched.add_selectors(cx, &mut matches);
        let matches = with_details(cx, &searched, matches)?;

        let elements = matches.iter().map(|found| found.describe(cx, &searched.window)).collect();
        let mut png = String::new();
        if self.sheet.is_some() {
            png = sheet(cx, matches.iter().map(|found| &found.element), &front, &picture)?;
        }
        let complete = searched.is_complete();
        Ok(Found { elements, total, complete, range: searched.searched_range, sheet: None, png })
    }
}

impl Display for Found {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.elements.iter().try_for_each(|element| writeln!(f, "{element}"))?;
        match self.total - self.elements.len() {
            0 if self.total == 0 && self.complete => writeln!(f, "no match")?,
            0 if self.total == 0 => writeln!(f, "no match so far")?,
            0 => {}
            more => writeln!(f, "… {more} more: raise --limit")?,
        }
        if let Some(path) = &self.sheet {
            writeln!(f, "sheet: {}", quote(&path.to_string_lossy()))?;
        }
        if self.complete {
            Ok(())
        } else if let Some(range) = &self.range {
            writeln!(f, "… of the sheet, {range} was searched")
        } else {
            writeln!(
                f,
                "… part of the window was not searched: long lists need --role or a longer --timeout, and `snapshot` marks what has no tree"
            )
        }
    }
}
