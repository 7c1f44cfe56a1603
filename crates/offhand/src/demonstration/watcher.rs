//! The thread that follows the person in their app: it hears, reads, and has each act written down.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::time::{Duration, Instant};

use offhand_core::{
    Code, Deadline, Error, Exit, Gesture, Heard, Hearing, Limits, LogError, Pixels, Result, Window, escape, quote,
};

use super::deed::Deed;
use super::interpreter::Interpreter;
use super::reading::Reading;
use super::timeline::{Episode, Timeline};
use super::wording::{HiddenValues, Writer, missing, setting_of, target_of};
use crate::context::{Context, Onlooker};
use crate::desktop::call::POLL;
use crate::desktop::persons_turn::TakenTurn;
use crate::overlay::note::{Note, RENEWAL_TIME};
use crate::recording::state::Recording;
use crate::recording::transcript::Transcript;
use crate::tree::view::{ElementRef, View};

/// A recording that was forgotten stops listening after this long.
const MAX_TIME: Duration = Duration::from_secs(3600);
/// How often to look whether there is cause for a reading.
const TICK: Duration = Duration::from_millis(5);
/// How long after a gesture the app is read although it sends no events.
const ATTENTION_TIME: Duration = Duration::from_secs(3);
const IDLE_POLL: Duration = Duration::from_secs(1);
/// How long a request waits for the app to answer and the person to let go.
const CATCH_UP_TIME: Duration = Duration::from_secs(15);

type Reply = Sender<Result<Recording>>;

/// What lasts only while the person is heard.
struct Listening {
    hearing: Hearing,
    until: Deadline,
    _turn: TakenTurn,
}

/// Turns gestures and readings into the recording.
struct Scribe {
    pid: u32,
    timeline: Timeline,
    interpreter: Interpreter,
    transcript: Transcript,
    hidden: HiddenValues,
    /// When the last reading began that the transcript has had.
    seen: Option<Instant>,
}

pub(super) struct Watcher {
    onlooker: Arc<Onlooker>,
    app: String,
    listening: Option<Listening>,
    scribe: Scribe,
    requests: Receiver<Reply>,
    /// The request that waits, and when it came.
    request: Option<(Reply, Instant)>,
    last_gesture: Instant,
    /// Set from a look that was refused until the next one.
    is_paused: bool,
    /// When the overlay was last told that the person is heard.
    announced: Option<Instant>,
}

impl Scribe {
    fn read(&mut self, cx: &Context) -> Result<()> {
        let began = Instant::now();
        let mark = cx.call.platform().pulse().mark();
        let mut views = Vec::new();
        for window in cx.windows.main_windows(self.pid)? {
            match cx.reader.read(&window, Limits { pixels: Pixels::Never, ..Limits::recalling() }) {
                Err(error) if error.code == Code::WindowNotFound => {}
                view => views.push(view?),
            }
        }
        self.timeline.add(Reading { began, ended: Instant::now(), mark, outdated: None, views });
        Ok(())
    }

    /// Gives the transcript the readings up to this one.
    fn pass_readings(&mut self, last: Instant) {
        let is_due = |reading: &&Reading| Some(reading.began) > self.seen && reading.began <= last;
        let views: Vec<Arc<View>> =
            self.timeline.readings().filter(is_due).flat_map(|reading| reading.views.clone()).collect();
        for view in views {
            self.transcript.see(&view);
            if let Some(other) = view.windows.iter().find(|window| window.pid != self.pid) {
                let what = format!("what was done in {}, which another program shows", quote(&other.title));
                self.transcript.add_comment(missing(&what));
            }
        }
        self.seen = self.seen.max(Some(last));
    }

    fn write_episode(&mut self, cx: &Context, episode: &Episode) {
        self.pass_readings(episode.before.began);
        if let Some(view) = episode.before.view_of(episode.window).filter(|_| !self.interpreter.is_in_list()) {
            self.transcript.note_beginning(view);
        }
        let deeds = self.interpreter.interpret(episode);
        tracing::debug!(since = ?episode.since, episode.is_settled, deeds = deeds.len(), "an act of the person");
        for deed in &deeds {
            self.write(cx, deed, episode.before.mark);
        }
        let root = episode.before.view_of(episode.window).map(|view| view.root.id);
        self.transcript.note_outcome(episode.settled().zip(root).and_then(|(after, root)| after.view_of(root)));
    }

    fn write(&mut self, cx: &Context, deed: &Deed, mark: u64) {
        let (action, is_missing) = match (deed, target_of(deed)) {
            (_, Some(target)) => {
                let setting = setting_of(deed);
                let typed = self.transcript.typed_before(setting.as_ref());
                self.hidden.begin_step(self.transcript.has_just_set(setting.as_ref()));
                let step = Writer { cx, typed, hidden: &mut self.hidden, remarks: Vec::new() }.step(deed, target);
                let command = step.command.as_ref().map(|command| command.command);
                self.transcript.add(cx.windows, step, mark);
                (feed_text(command, deed, target), command.is_none())
            }
            (Deed::Missing(what), None) => {
                self.transcript.add_comment(missing(what));
                (what.clone(), true)
            }
            (Deed::LeftOut(what), None) => return self.transcript.add_comment(format!("Left out: {what}.")),
            (_, None) => return,
        };
        cx.gate.overlay.insist(Note::Step { action, is_missing });
    }

    /// Looks at the app while the person does nothing.
    fn follow(&mut self, cx: &Context) {
        let Some(last) = self.timeline.readings().next_back().cloned() else { return };
        for deed in self.interpreter.follow(&last) {
            self.write(cx, &deed, last.mark);
        }
        if !self.interpreter.is_in_list() {
            self.pass_readings(last.began);
        }
    }

    fn give_up_gestures(&mut self, why: &str) {
        if self.timeline.drop_gestures() {
            self.transcript.add_comment(missing(&format!("what was done {why}")));
        }
    }
}

/// What the overlay says of a step. It has no value in it.
fn feed_text(command: Option<&str>, deed: &Deed, target: &ElementRef) -> String {
    let object = match deed {
        Deed::Key(_, chord) => chord.to_string(),
        Deed::Menu(path) => path.last().map(|item| quote(&item.name)).unwrap_or_default(),
        _ => format!("{} {}", target.role.name(), quote(&target.name)),
    };
    format!("{} {object}", command.unwrap_or("a step in"))
}

impl Watcher {
    pub fn new(cx: &Context, window: &Window, requests: Receiver<Reply>) -> Result<Self> {
        let turn = cx.call.desktop.persons_turn.take()?;
        let hearing = cx.call.platform().overhear(window.pid)?;
        let scribe = Scribe {
            pid: window.pid,
            timeline: Timeline::default(),
            interpreter: Interpreter::default(),
            transcript: Transcript::default(),
            hidden: HiddenValues::default(),
            seen: None,
        };
        Ok(Self {
            onlooker: Arc::new(Onlooker::of(cx, "record")?),
            app: window.app.clone(),
            listening: Some(Listening { hearing, until: Deadline::after(MAX_TIME), _turn: turn }),
            scribe,
            requests,
            request: None,
            last_gesture: Instant::now(),
            is_paused: false,
            announced: None,
        })
    }

    /// Tells `ready` once the app has been read, and runs until nobody can ask for the recording any more.
    pub fn run(mut self, ready: Sender<Result<()>>) {
        let onlooker = self.onlooker.clone();
        self.announce();
        ready.send(onlooker.look(|cx| self.scribe.read(cx))).or_log("report the start of a recording");
        drop(ready);
        loop {
            if let Err(error) = onlooker.look(|cx| self.work(cx)) {
                self.stand_by(error);
            }
            self.announce();
            if !self.await_cause() {
                break;
            }
        }
        self.listening = None;
        self.announce();
    }

    fn announce(&mut self) {
        if self.listening.is_some() && self.announced.is_some_and(|last| last.elapsed() < RENEWAL_TIME) {
            return;
        }
        self.announced = Some(Instant::now());
        let text = || format!("offhand records what you do in {}. `offhand record stop` ends it.", escape(&self.app));
        self.onlooker.engine.overlay.insist(Note::Listening(self.listening.is_some().then(text)));
    }

    /// Takes in what has been heard. True if there was anything.
    fn hear(&mut self) -> bool {
        let Some(listening) = &self.listening else { return false };
        let first = listening.hearing.heard.try_recv();
        if matches!(first, Err(TryRecvError::Disconnected)) {
            self.listening = None;
            self.scribe.transcript.add_comment(missing("all later steps, since the desktop stopped reporting them"));
            return true;
        }
        let heard: Vec<Heard> = first.into_iter().chain(listening.hearing.heard.try_iter()).collect();
        let Some(last) = heard.last() else { return false };
        self.last_gesture = last.time;
        let (_, pause_chord) = self.onlooker.engine.desktop.policies.policy().unwrap_or_default().pause_chord();
        let is_for_app = |heard: &Heard| !matches!(heard.gesture, Gesture::Key(chord) if chord.is_like(pause_chord));
        heard.into_iter().filter(is_for_app).for_each(|heard| self.scribe.timeline.hear(heard));
        true
    }

    /// Whether the app has sent an event since it was last read.
    fn has_app_changed(&mut self) -> bool {
        let Some(last) = self.scribe.timeline.readings().next_back() else { return false };
        let pulse = self.onlooker.engine.desktop.platform.pulse();
        let has_changed = pulse.wait(self.scribe.pid, last.mark, Deadline::after(Duration::ZERO));
        if has_changed {
            self.scribe.timeline.note_change();
        }
        has_changed
    }

    fn work(&mut self, cx: &Context) -> Result<()> {
        if std::mem::take(&mut self.is_paused) {
            self.drop_paused_gestures();
        }
        self.scribe.read(cx).map_err(|error| error.code).or_log("read the person's app");
        self.has_app_changed();
        self.hear();
        while let Some(episode) = self.scribe.timeline.next_episode() {
            self.scribe.write_episode(cx, &episode);
        }
        if !self.scribe.timeline.has_gestures() {
            self.scribe.follow(cx);
            let sign = self.scribe.transcript.find_sign(cx.windows, cx.claims);
            // A gesture meanwhile may be what has brought it about.
            if let Some(sign) = sign.filter(|_| !self.hear()) {
                self.scribe.transcript.keep_sign(sign);
            }
            self.stop_if_over(cx);
        }
        self.answer(cx);
        self.scribe.timeline.trim();
        Ok(())
    }

    fn stop_if_over(&mut self, cx: &Context) {
        let has_windows = self.scribe.timeline.readings().next_back().is_some_and(|last| !last.views.is_empty());
        let has_ended =
            !has_windows && cx.call.platform().exit(self.scribe.pid, Deadline::after(TICK)) != Exit::Running;
        if let Some(listening) = self.listening.take_if(|listening| has_ended || listening.until.passed())
            && listening.until.passed()
        {
            self.scribe.transcript.add_comment(missing("all that was done after an hour"));
        }
    }

    /// Gives the recording to whoever waits for it, once it has all that was done before they asked.
    fn answer(&mut self, cx: &Context) {
        let timeline = &self.scribe.timeline;
        let is_due = |(_, asked): &mut (Reply, Instant)| {
            !timeline.has_gestures() && timeline.at_rest_after(*asked).is_some() || asked.elapsed() > CATCH_UP_TIME
        };
        let Some((reply, _)) = self.request.take_if(is_due) else { return };
        if self.last_gesture.elapsed() > CATCH_UP_TIME {
            self.scribe.give_up_gestures("while the app did not answer");
        }
        let recording = self.scribe.transcript.recording(cx.windows, cx.claims);
        reply.send(Ok(recording)).map_err(|_| "its client has gone").or_log("hand a recording over");
    }

    fn drop_paused_gestures(&mut self) {
        self.hear();
        self.scribe.give_up_gestures("while offhand was paused");
    }

    /// Nothing is read or kept during a pause, or while the profile is broken.
    fn stand_by(&mut self, error: Error) {
        self.is_paused = true;
        self.drop_paused_gestures();
        if let Some((reply, _)) = self.request.take() {
            reply.send(Err(error)).map_err(|_| "its client has gone").or_log("refuse a recording");
        }
        std::thread::sleep(POLL);
    }

    /// Waits until the app is to be read again. False once the recording has ended.
    fn await_cause(&mut self) -> bool {
        let began = Instant::now();
        let took = self.scribe.timeline.readings().next_back().map(|last| last.ended - last.began).unwrap_or_default();
        loop {
            let is_attentive = self.last_gesture.elapsed() < ATTENTION_TIME || self.request.is_some();
            // An app that floods events is read for at most half of the time, unless the person is at work in it.
            let may_read = is_attentive || began.elapsed() >= took;
            let is_time = began.elapsed() >= if is_attentive { POLL } else { IDLE_POLL.max(took) };
            let has_missed_gesture =
                self.scribe.timeline.readings().next_back().is_some_and(|last| last.began < self.last_gesture);
            let is_heard = self.listening.is_some() || self.request.is_some();
            if self.request.is_none() {
                match self.requests.try_recv() {
                    Ok(reply) => self.request = Some((reply, Instant::now())),
                    Err(TryRecvError::Disconnected) => return false,
                    Err(TryRecvError::Empty) => {}
                }
            }
            std::thread::sleep(if is_heard { TICK } else { POLL });
            if is_heard && (self.hear() || has_missed_gesture || self.has_app_changed() && may_read || is_time) {
                return true;
            }
        }
    }
}
