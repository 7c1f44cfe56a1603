//! Keeps masked text and secrets out of what commands read and of their pictures.

use offhand_core::{Limits, Result, States};

use super::call::Call;
use crate::policy::apps::AppNames;
use crate::policy::redact::Masker;
use crate::tree::view::ElementRef;

/// Knows what is to be hidden.
pub(crate) struct Privacy<'a> {
    pub call: &'a Call<'a>,
}

impl Privacy<'_> {
    /// What is to be hidden now. A secret that this command types is in it from then on.
    pub fn masker(&self) -> Masker {
        let mut masker = Masker {
            patterns: self.call.policy.patterns.clone(),
            salt: self.call.desktop.salt.clone(),
            ..Masker::default()
        };
        self.call.desktop.secrets.fill(&self.call.desktop.home, &mut masker);
        masker
    }

    pub fn is_masking(&self) -> bool {
        !self.masker().is_empty()
    }

    pub fn mask(&self, text: &str) -> String {
        self.masker().mask(text).into_owned()
    }

    /// Whether this text may be what one of these elements has masked. Its absence then shows nothing.
    pub fn may_hide(&self, text: &str, mut elements: impl Iterator<Item = ElementRef>) -> bool {
        // Of a long text, a reading has only the start.
        self.mask(text) != text && elements.any(|element| element.masked != 0 || element.length > Limits::TEXT)
    }

    /// A secret to type into this element, which is a password field from now on.
    pub fn secret_for(&self, name: &str, element: &ElementRef) -> Result<String> {
        self.call.check_may_act()?;
        let secret = self.call.desktop.secrets.take(&self.call.desktop.home, name, AppNames::of(element.window()))?;
        if !element.is(States::SECRET) {
            self.call.desktop.secrets.mark_app(&element.window().app);
            self.call.desktop.secrets.mark_field(element.receiver(), true);
            if element.ocr.is_some() {
                self.call.desktop.ocr.note_secret(element.window().id, &element.id);
            }
        }
        Ok(secret)
    }

    /// Masks what an app has made of a secret too.
    pub fn hide(&self, text: &str) {
        self.call.desktop.secrets.hide(text);
    }

    /// Shows a field again, whose secret has been seen replaced.
    pub fn unhide_field(&self, element: &ElementRef) {
        self.call.desktop.secrets.mark_field(element.receiver(), false);
    }
}
