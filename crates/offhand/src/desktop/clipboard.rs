//! Reading the clipboard.

use offhand_core::{Clip, ClipKind, Clipboard, Code, Error, Result};

use super::call::Call;
use crate::policy::apps::AppNames;
use crate::policy::rules::denied;

/// Reads the clipboard, under the profile.
pub(crate) struct ClipboardReader<'a> {
    pub call: &'a Call<'a>,
}

impl ClipboardReader<'_> {
    /// What is on the clipboard, unless it is a password or from an app that this client may not see.
    pub fn state(&self) -> Result<Clipboard> {
        let clipboard = self.call.platform().clipboard(self.call.next_deadline())?;
        // An app that cannot be told may be any of those that are denied.
        let is_hidden = |app: &String| {
            !self.call.may_see(AppNames { program: app, package: clipboard.package.as_deref() })
                || self.call.desktop.secrets.was_typed_in(app)
                || app.is_empty() && self.call.policy.denies_any()
        };
        if clipboard.secret || clipboard.from.as_ref().is_some_and(is_hidden) {
            let reason = "the clipboard may hold a secret, or holds something from an app that the profile hides";
            return Err(denied(reason));
        }
        Ok(clipboard)
    }

    pub fn read(&self, kind: ClipKind) -> Result<Clip> {
        let before = self.state()?;
        let clip = self.call.platform().clip(kind, self.call.next_deadline())?;
        if kind == ClipKind::Image && !self.call.policy.patterns.is_empty() {
            return Err(denied("what `redact` masks cannot be found in an image on the clipboard"));
        }
        if self.state()? != before {
            return Err(Error::new(Code::NotActionable, "the clipboard changed while it was read", "try again"));
        }
        Ok(clip)
    }
}
