//! Listing and answering notifications.

use offhand_core::{Code, Error, Notification, Result, quote};

use crate::desktop::call::Call;
use crate::desktop::privacy::Privacy;
use crate::guard::approval::Approver;
use crate::guard::gate::Gate;
use crate::policy::apps::AppNames;
use crate::policy::consent::{Dialog, Kind, agrees};

/// Lists and answers notifications, under the profile.
pub(crate) struct NotificationTray<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
    pub gate: &'a Gate<'a>,
    pub approver: &'a Approver<'a>,
}

impl NotificationTray<'_> {
    /// Those that this client may see, masked.
    pub fn list(&self) -> Result<Vec<Notification>> {
        let mut all = self.call.platform().notifications()?;
        all.retain(|notification| {
            notification.apps.iter().any(|app| self.call.may_see(AppNames::only(app)))
                && !notification.apps.iter().any(|app| self.call.policy.denies(AppNames::only(app)))
        });
        let masker = self.privacy.masker();
        for notification in &mut all {
            notification.title = masker.mask(&notification.title).into_owned();
            notification.body = masker.mask(&notification.body).into_owned();
        }
        Ok(all)
    }

    /// Runs an action, by its key and label, or dismisses. True if that was seen to happen.
    pub fn answer(&self, notification: &Notification, action: Option<&(String, String)>) -> Result<bool> {
        {
            let mut audit = self.call.audit.borrow_mut();
            audit.app = notification.apps.first().cloned();
            audit.target = Some(format!("notification {}", quote(&notification.title)));
        }
        let Some((key, label)) = action else {
            self.gate.note_detail("dismiss".into());
            return self.gate.permit()?.answer(notification.id, None);
        };
        self.gate.note_detail(quote(label));
        self.confirm_if_risky(notification, label)?;
        self.gate.permit()?.answer(notification.id, Some(key))
    }

    fn confirm_if_risky(&self, notification: &Notification, label: &str) -> Result<()> {
        let dialog = Dialog { title: String::new(), text: format!("{} {}", notification.title, notification.body) };
        let answered = if agrees(label) { Some(&dialog) } else { None };
        let Some(reason) = self.call.policy.judge(Kind::Command, label, answered) else { return Ok(()) };

        let question = format!("press {} in the notification {}; {reason}", quote(label), quote(dialog.text.trim()));
        self.approver.confirm(&question)?;
        if !self.list()?.contains(notification) {
            let message = "the notification changed while the person was asked";
            return Err(Error::new(Code::StaleRef, message, "list them again"));
        }
        Ok(())
    }
}
