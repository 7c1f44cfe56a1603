//! `offhand models`: getting the OCR models.

use clap::Subcommand;
use offhand_core::{Result, quote};
use serde_json::json;

use crate::commands::definition::Outcome;
use crate::models::{self, Script};

pub(crate) const EXAMPLES: &[&str] = &["models fetch", "models fetch --lang korean"];

#[derive(Subcommand)]
pub(crate) enum ModelsCommand {
    /// Download the OCR models (31 MB) from ModelScope or else Hugging Face, unless they are there
    Fetch {
        /// Also the model for this script; Latin, Chinese and Japanese need none
        #[arg(long, value_enum, value_delimiter = ',', ignore_case = true)]
        lang: Vec<Script>,
        /// Use only this hub, or this mirror of either
        #[arg(long, value_name = "URL")]
        from: Option<String>,
    },
}

impl ModelsCommand {
    pub(super) fn run(&self, progress: bool) -> Result<Outcome> {
        let Self::Fetch { lang, from } = self;
        let mut listed = Vec::new();
        let mut text = String::new();
        for (path, fetched) in models::fetch(lang, from.as_deref(), progress)? {
            let verb = if fetched { "fetched" } else { "have" };
            text += &format!("{verb} {}\n", quote(&path.to_string_lossy()));
            listed.push(json!({"path": path, "fetched": fetched}));
        }
        Ok(Outcome::new(json!({"models": listed}), text))
    }
}
