//! Getting the approval for what needs confirmation, and what one approval covers.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use offhand_core::{Code, Deadline, Error, NodeId, Result, WindowId};
use parking_lot::Mutex;

use super::question::{Concern, Question, RunStep, StandingApproval};
use crate::desktop::call::Call;
use crate::desktop::privacy::Privacy;
use crate::desktop::turns::Turns;
use crate::ipc::protocol::Answer;
use crate::overlay::note::Prompt;
use crate::overlay::relay::ask;
use crate::per_client::PerClient;
use crate::policy::consent::Harm;
use crate::policy::profile::Approval;
use crate::tree::dialogs::dialogs;
use crate::tree::view::View;

/// How long the person gets to answer, unless the call gives a timeout.
const ANSWER_TIME: Duration = Duration::from_secs(60);
/// How long an approval covers the question that its action opens.
const FOLLOW_UP_TIME: Duration = Duration::from_secs(120);
const MAX_STANDING_APPROVALS: usize = 256;
const UNATTENDED: &str = "an agent that works unattended needs \"approval\": \"agent\" in the profile";

#[derive(Default)]
pub(crate) struct Approvals {
    standing: Mutex<VecDeque<StandingApproval>>,
    follow_ups: PerClient<Option<FollowUp>>,
}

/// What a client's last action was approved to do. Its next one may answer the "are you sure?" about that.
pub(crate) struct FollowUp {
    pid: u32,
    harms: Vec<Harm>,
    root: WindowId,
    /// The dialogs of its window and all windows, as they were before it.
    dialogs: Vec<NodeId>,
    windows: Vec<WindowId>,
    until: Deadline,
}

impl FollowUp {
    /// Whether a concern only answers a dialog that the approved action has opened, about the same harm.
    fn covers(&self, view: &View, concern: &Concern) -> bool {
        let is_in_new_dialog = concern.within.as_ref().is_some_and(|dialog| !self.dialogs.contains(dialog));
        let is_own_window = view.root.id == self.root || !self.windows.contains(&view.root.id);
        concern.dialog.is_some() && is_in_new_dialog && is_own_window && self.harms.contains(&concern.reason.harm)
    }
}

/// Finds out whether the right party has said yes.
pub(crate) struct Approver<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
    pub turns: &'a Turns<'a>,
    pub approvals: &'a Approvals,
}

impl Approver<'_> {
    pub fn approval(&self) -> Approval {
        self.call.policy.approval(self.call.is_confined)
    }

    fn step_of_row(&self) -> Option<RunStep> {
        if !self.turns.is_in_row() {
            return None;
        }
        let in_run = &self.call.options.in_run;
        Some(RunStep { run: in_run.run.clone(), line: in_run.line })
    }

    fn note_confirmer(&self, by: &str) {
        tracing::debug!(by, "confirmed");
        self.call.audit.borrow_mut().confirmed = Some(by.into());
    }

    /// Whether `--confirm` or an earlier answer has settled it. If not the person is to be asked, or it is an error.
    pub fn is_confirmed(&self, question: &Question) -> Result<bool> {
        let step = self.step_of_row();
        if self.has_standing_approval(question, step.clone()) {
            self.note_confirmer("person");
            return Ok(true);
        }
        if self.approval() == Approval::Person {
            return Ok(false);
        }
        if self.call.options.confirm {
            self.note_confirmer("agent");
            return Ok(true);
        }
        let hint = match step {
            // A person who watches a run at a terminal.
            Some(_) if self.call.can_ask => return Ok(false),
            Some(step) => format!("ask the person, and pass --confirm-line {} if they agree", step.line),
            None => "ask the person, and repeat it with --confirm if they agree".to_owned(),
        };
        let message = format!("this needs confirmation, since it would {}", question.text);
        Err(Error::new(Code::NeedsConfirmation, message, hint))
    }

    fn has_standing_approval(&self, question: &Question, step: Option<RunStep>) -> bool {
        let standing = self.approvals.standing.lock();
        standing.contains(&question.approval_for_service())
            || step.is_some_and(|step| standing.contains(&question.approval_for_step(step)))
    }

    fn add_standing_approval(&self, approval: StandingApproval) {
        let mut standing = self.approvals.standing.lock();
        standing.truncate(MAX_STANDING_APPROVALS - 1);
        standing.push_front(approval);
    }

    /// Asks the person, through their MCP client or terminal, or else on their desktop. Hold no lock meanwhile.
    pub fn ask_person(&self, question: &Question) -> Result<()> {
        let deadline = Deadline::after(self.call.options.timeout.unwrap_or(ANSWER_TIME));
        self.call.wait_for("the person to answer");
        let step = self.step_of_row();
        let text = match &step {
            Some(step) => format!("In each row of its run, line {} of a flow wants to {}.", step.line, question.text),
            None => format!("An agent wants to {}.", question.text),
        };
        let answer = self.await_answer(&self.privacy.mask(&text), deadline);
        self.call.check_cancelled()?;

        let refusal =
            |what: &str, hint: &str| Error::new(Code::NeedsConfirmation, format!("{what}: {}", question.text), hint);
        let unanswered = |what: &str| refusal(what, &format!("tell them; {UNATTENDED}"));
        match answer {
            None => return Err(unanswered("the person has to approve this, and cannot be asked")),
            Some(Answer::Silence) => return Err(unanswered("the person has not approved this in time")),
            Some(Answer::No) => {
                let hint = "do not seek another way to it; ask them what they want";
                return Err(refusal("the person has not approved this", hint));
            }
            Some(Answer::Once) => {
                if let Some(step) = step {
                    self.add_standing_approval(question.approval_for_step(step));
                }
            }
            Some(Answer::Always) => self.add_standing_approval(question.approval_for_service()),
        }
        self.note_confirmer("person");
        self.call.app_deadline.set(Deadline::after(self.call.timeout));
        Ok(())
    }

    /// None if there is no way to ask.
    fn await_answer(&self, text: &str, deadline: Deadline) -> Option<Answer> {
        // An agent with a shell can answer at a terminal too.
        let trusts_client = self.call.is_confined || self.approval() == Approval::Agent;
        if trusts_client && let Some(answer) = (self.call.ask)(text, deadline) {
            return Some(answer);
        }
        tracing::debug!("asking the person on their desktop");
        self.ask_on_desktop(&Prompt { question: text.into(), offers_always: true }, deadline)
    }

    fn ask_on_desktop(&self, prompt: &Prompt, deadline: Deadline) -> Option<Answer> {
        ask(prompt, self.call.desktop.is_private, deadline, || self.call.check_cancelled().is_err())
    }

    /// Gets a yes that nothing stands in for: no flag, profile, client or earlier answer.
    pub fn require_consent(&self, question: String) -> Result<()> {
        let deadline = Deadline::after(self.call.options.timeout.unwrap_or(ANSWER_TIME));
        self.call.wait_for("the person to answer");
        let answer = self.ask_on_desktop(&Prompt { question, offers_always: false }, deadline);
        self.call.check_cancelled()?;
        let message = match answer {
            Some(Answer::Once) => {
                self.note_confirmer("person");
                return Ok(());
            }
            Some(Answer::Silence) => "the person has not agreed in time",
            Some(Answer::No | Answer::Always) => "the person has not agreed",
            None => "the person has to agree to this, and cannot be asked",
        };
        Err(Error::new(Code::NeedsConfirmation, message, "only their click in the prompt on their desktop allows it"))
    }

    fn require_approval(&self, question: &Question) -> Result<()> {
        self.call.check_may_act()?;
        if self.is_confirmed(question)? { Ok(()) } else { self.ask_person(question) }
    }

    /// Confirms something that involves no element.
    pub fn confirm(&self, text: &str) -> Result<()> {
        self.require_approval(&Question::new(text))
    }

    /// Confirms what an action would do in a window that it does not hold.
    pub fn approve(&self, view: &View, concerns: &[Concern]) -> Result<()> {
        self.require_approval(&Question::about(view, concerns))
    }

    /// Whether these only answer a question that this client's last action has opened, about the same harm.
    pub fn is_follow_up(&self, view: &View, concerns: &[Concern]) -> bool {
        let is_covered = self.approvals.follow_ups.with(self.call.client, |follow_up| {
            follow_up.as_ref().is_some_and(|last| {
                last.pid == view.root.pid
                    && !last.until.passed()
                    && concerns.iter().all(|concern| last.covers(view, concern))
            })
        });
        if is_covered {
            self.note_confirmer("approval of the action before");
        }
        is_covered
    }

    /// Notes what an action that has been sent was approved to do. A covered answer covers nothing further.
    pub fn note_approved(&self, before: &Arc<View>, windows: &[WindowId], concerns: &[Concern]) {
        if concerns.is_empty() {
            self.approvals.follow_ups.with(self.call.client, |last| *last = None);
            return;
        }
        let follow_up = FollowUp {
            pid: before.root.pid,
            harms: concerns.iter().map(|concern| concern.reason.harm).collect(),
            root: before.root.id,
            windows: windows.to_vec(),
            dialogs: dialogs(before).map(|dialog| dialog.id.clone()).collect(),
            until: Deadline::after(FOLLOW_UP_TIME),
        };
        self.approvals.follow_ups.with(self.call.client, |last| *last = Some(follow_up));
    }
}
