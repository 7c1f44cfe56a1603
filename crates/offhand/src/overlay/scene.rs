//! What the overlay shows, and for how long.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use offhand_core::{Monitor, Panel, Rect};

use super::note::Note;
use super::paint::{self, FeedLine, Painter};
use crate::policy::audit::{Entry, Stage};

const MAX_FEED_LINES: usize = 5;
const MARK_TIME: Duration = Duration::from_millis(1200);
const FEED_TIME: Duration = Duration::from_secs(5);
/// The border stays this long after the foreground is given back, or a short hold would not be seen.
const BORDER_DELAY: Duration = Duration::from_millis(500);
/// How long it shows that offhand listens, unless that is said again.
const LISTENING_TIME: Duration = Duration::from_secs(20);

fn feed_line(entry: &Entry) -> FeedLine {
    let detail = entry.detail.as_ref().map(|detail| format!("({detail})"));
    let action =
        [Some(entry.command.clone()), entry.target.clone(), detail].into_iter().flatten().collect::<Vec<_>>().join(" ");
    let effect = entry.effect.as_deref().unwrap_or_default();
    let tone = match (entry.stage, effect) {
        (Stage::Ended, "verified" | "changed") => paint::GREEN,
        (Stage::Ended, "sent") => paint::GREY,
        _ => paint::AMBER,
    };
    FeedLine {
        action,
        outcome: format!("{}, {} ms", effect.to_lowercase().replace('_', " "), entry.ms.unwrap_or(0)),
        tone,
    }
}

/// Something on the screen.
struct Timed<T> {
    content: T,
    /// When it goes. None is never.
    end: Option<Instant>,
}

impl<T> Timed<T> {
    fn lasting(time: Duration, content: T) -> Self {
        Self { content, end: Some(Instant::now() + time) }
    }

    fn endless(content: T) -> Self {
        Self { content, end: None }
    }
}

/// Empties a slot whose time is over. Otherwise gives the time that it has left, if it ever ends.
fn expire_slot<T>(slot: &mut Option<Timed<T>>) -> Option<Duration> {
    let left = slot.as_ref()?.end?.saturating_duration_since(Instant::now());
    if left.is_zero() {
        *slot = None;
        return None;
    }
    Some(left)
}

struct Banner {
    text: String,
    /// Whether each monitor gets a border too.
    has_border: bool,
}

#[derive(Default)]
pub(super) struct Scene {
    mark: Option<Timed<Rect>>,
    feed: Option<Timed<VecDeque<FeedLine>>>,
    banner: Option<Timed<Banner>>,
    /// The banner that shows while there is no other.
    listening: Option<Timed<Banner>>,
    /// Where the last action was, which decides the monitor.
    last_area: Rect,
    feed_stays: bool,
}

impl Scene {
    pub fn apply(&mut self, note: Note) {
        match note {
            Note::Stay(stays) => self.feed_stays = stays,
            Note::Mark(area) => {
                self.mark = Some(Timed::lasting(MARK_TIME, area));
                self.last_area = area;
            }
            Note::Done(entry) => self.add_to_feed(feed_line(&entry)),
            Note::Step { action, is_missing } => {
                let (outcome, tone) = if is_missing { ("missing", paint::AMBER) } else { ("recorded", paint::GREEN) };
                self.add_to_feed(FeedLine { action, outcome: outcome.into(), tone });
            }
            Note::Listening(text) => {
                self.listening = text.map(|text| Timed::lasting(LISTENING_TIME, Banner { text, has_border: true }));
            }
            Note::Foreground(Some(chord)) => {
                let text = format!("offhand has your pointer and keyboard. {chord} pauses it.");
                self.banner = Some(Timed::endless(Banner { text, has_border: true }));
            }
            Note::Foreground(None) => {
                if let Some(banner) = &mut self.banner {
                    banner.end.get_or_insert(Instant::now() + BORDER_DELAY);
                }
            }
            Note::Paused(Some(chord)) => self.announce(format!("offhand is paused. {chord} resumes it."), FEED_TIME),
            Note::Paused(None) => self.announce("offhand has resumed.".into(), MARK_TIME),
        }
    }

    fn announce(&mut self, text: String, time: Duration) {
        self.banner = Some(Timed::lasting(time, Banner { text, has_border: false }));
    }

    fn add_to_feed(&mut self, line: FeedLine) {
        let mut lines = self.feed.take().map(|feed| feed.content).unwrap_or_default();
        lines.push_back(line);
        lines.drain(..lines.len().saturating_sub(MAX_FEED_LINES));
        self.feed = Some(if self.feed_stays { Timed::endless(lines) } else { Timed::lasting(FEED_TIME, lines) });
    }

    /// Drops what is over, and gives the time to the next thing that will be.
    pub fn expire(&mut self) -> Option<Duration> {
        let times_left = [
            expire_slot(&mut self.mark),
            expire_slot(&mut self.feed),
            expire_slot(&mut self.banner),
            expire_slot(&mut self.listening),
        ];
        times_left.into_iter().flatten().min()
    }

    pub fn paint(&self, painter: &mut Painter, monitors: &[Monitor]) -> Vec<Panel> {
        let of_last_action = monitors.iter().find(|monitor| monitor.area.contains(self.last_area.center()));
        let Some(&monitor) = of_last_action.or(monitors.first()) else { return Vec::new() };
        let thickness_on = |monitor: Monitor| (3.0 * monitor.scale) as i32;

        let mut panels = Vec::new();
        // An app can claim any bounds.
        if let Some(area) = self.mark.as_ref().and_then(|mark| mark.content.intersect(monitor.area)) {
            let thickness = thickness_on(monitor);
            panels.extend(paint::frame(area.grown(thickness), thickness, paint::BLUE));
        }
        if let Some(feed) = &self.feed {
            let lines: Vec<&FeedLine> = feed.content.iter().collect();
            panels.extend(painter.feed(&lines, monitor));
        }
        if let Some(banner) = self.banner.as_ref().or(self.listening.as_ref()) {
            if banner.content.has_border {
                for &each in monitors {
                    panels.extend(paint::frame(each.area, thickness_on(each), paint::AMBER));
                }
            }
            panels.extend(painter.banner(&banner.content.text, monitor));
        }
        panels
    }
}
