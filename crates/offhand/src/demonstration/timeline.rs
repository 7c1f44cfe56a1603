//! Grouping the person's gestures into acts, and pairing each with the readings around it.
//!
//! Nothing holds the person up, so a reading may be missing where one is needed. An episode says which there are.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use offhand_core::{Button, Chord, Gesture, Heard, Key, Modifiers, Point, WindowId};

use super::reading::Reading;

/// An act is over once no gesture has followed for this long. The second click of a double one comes sooner.
const PAUSE: Duration = Duration::from_millis(450);
/// An app that keeps changing is waited for no longer than this.
const MAX_SETTLING: Duration = Duration::from_millis(1500);
/// An app has handled a gesture after this long.
const HANDLING_TIME: Duration = Duration::from_millis(200);
/// Nobody aims at something that has been on the screen for less than this.
const REACTION_TIME: Duration = Duration::from_millis(250);
/// How far the pointer may slip during a click.
const SLIP: u32 = 8;
const MAX_READINGS: usize = 32;

#[derive(Clone)]
pub(super) enum Act {
    Click {
        at: Point,
        button: Button,
        modifiers: Modifiers,
        count: u8,
    },
    Drag {
        from: Point,
        to: Point,
        to_window: WindowId,
    },
    Wheel(Point),
    /// Keys that edit a text if a field has the focus. None is one without a name.
    Typing(Vec<Option<Chord>>),
    Key(Chord),
}

/// What may have happened between a reading and the act after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Since {
    Nothing,
    /// Text was typed, which moves neither the focus nor a control.
    Typing,
    Anything,
}

pub(super) struct Episode {
    pub act: Act,
    pub window: WindowId,
    /// The last reading that shows nothing of the act.
    pub before: Reading,
    pub since: Since,
    /// Whether the app had changed by itself since then, long enough before the act for the person to have seen it.
    pub has_drifted: bool,
    /// The last one before its last gesture, such as the end of a drag.
    pub before_end: Reading,
    /// The last one that shows all of the act and nothing of the next.
    pub after: Option<Reading>,
    /// Whether the app had time to handle the act before that one.
    pub is_settled: bool,
    /// That, or else the first after the act, which may show later ones too.
    pub later: Reading,
}

impl Episode {
    pub fn settled(&self) -> Option<&Reading> {
        self.after.as_ref().filter(|_| self.is_settled)
    }
}

fn edits_text(chord: Chord) -> bool {
    let held = chord.modifiers - Modifiers::SHIFT;
    match chord.key {
        Key::Char(letter) => held.is_empty() || held == Modifiers::CTRL && "acvxyz".contains(letter),
        Key::Backspace | Key::Delete | Key::Insert | Key::Home | Key::End | Key::Left | Key::Right => {
            (held - Modifiers::CTRL).is_empty()
        }
        _ => false,
    }
}

fn is_typing(gesture: Gesture) -> bool {
    matches!(gesture, Gesture::Key(chord) if edits_text(chord)) || gesture == Gesture::OtherKey
}

fn is_near(a: Point, b: Point) -> bool {
    a.x.abs_diff(b.x) <= SLIP && a.y.abs_diff(b.y) <= SLIP
}

/// A click or a drag, and how many gestures it has. None while the button is down.
fn pointer_act(gestures: &[Heard], at: Point, button: Button, modifiers: Modifiers) -> Option<(Act, usize)> {
    let click = |count| Act::Click { at, button, modifiers, count };
    let end = gestures.get(1)?;
    match (end.gesture, end.window) {
        (Gesture::Up(to), Some(to_window)) if !is_near(at, to) => {
            return Some((Act::Drag { from: at, to, to_window }, 2));
        }
        (Gesture::Up(_), _) => {}
        _ => return Some((click(1), 1)),
    }
    let mut count = 1;
    while count < 3
        && let [previous, _, down, rest @ ..] = &gestures[2 * count - 2..]
        && matches!(down.gesture, Gesture::Down(point, own, _) if own == button && is_near(at, point))
        && down.window == previous.window
        && down.time < previous.time + PAUSE
    {
        if !matches!(rest.first()?.gesture, Gesture::Up(point) if is_near(at, point)) {
            break;
        }
        count += 1;
    }
    Some((click(count as u8), 2 * count))
}

/// The act that these gestures begin with, and how many of them it has.
fn first_act(gestures: &[Heard]) -> Option<(Act, usize)> {
    let first = gestures.first()?;
    let run = |belongs: fn(Gesture) -> bool| {
        gestures.iter().take_while(move |heard| belongs(heard.gesture) && heard.window == first.window)
    };
    match first.gesture {
        Gesture::Down(at, button, modifiers) => pointer_act(gestures, at, button, modifiers),
        Gesture::Wheel(at) => Some((Act::Wheel(at), run(|gesture| matches!(gesture, Gesture::Wheel(_))).count())),
        Gesture::Key(chord) if !edits_text(chord) => Some((Act::Key(chord), 1)),
        Gesture::Key(_) | Gesture::OtherKey => {
            let chord = |heard: &Heard| if let Gesture::Key(chord) = heard.gesture { Some(chord) } else { None };
            let keys: Vec<Option<Chord>> = run(is_typing).map(chord).collect();
            let count = keys.len();
            Some((Act::Typing(keys), count))
        }
        Gesture::Up(_) | Gesture::Move(_) => None,
    }
}

#[derive(Default)]
pub(super) struct Timeline {
    /// Those that no episode has had yet.
    gestures: VecDeque<Heard>,
    /// From the last one before those gestures on.
    readings: VecDeque<Reading>,
    /// When the last act ended, and the last one that was no typing.
    last_act: Option<Instant>,
    last_move: Option<Instant>,
}

impl Timeline {
    pub fn hear(&mut self, heard: Heard) {
        self.gestures.push_back(heard);
    }

    pub fn add(&mut self, reading: Reading) {
        if self.readings.len() >= MAX_READINGS {
            self.readings.remove(1);
        }
        self.readings.push_back(reading);
    }

    pub fn readings(&self) -> impl DoubleEndedIterator<Item = &Reading> {
        self.readings.iter()
    }

    /// Notes that the app has changed since the last reading began.
    pub fn note_change(&mut self) {
        if let Some(last) = self.readings.back_mut() {
            last.outdated.get_or_insert_with(Instant::now);
        }
    }

    pub fn has_gestures(&self) -> bool {
        !self.gestures.is_empty()
    }

    /// Forgets the gestures that no episode has had. True if there were any.
    pub fn drop_gestures(&mut self) -> bool {
        let Some(last) = self.gestures.drain(..).next_back() else { return false };
        self.last_act = Some(last.time);
        self.last_move = Some(last.time);
        true
    }

    /// The last reading, if the app has come to rest in it after this moment.
    pub fn at_rest_after(&self, moment: Instant) -> Option<&Reading> {
        let last = self.readings.back()?;
        let wait = if last.outdated.is_some() { MAX_SETTLING } else { Duration::ZERO };
        (last.began >= moment + wait).then_some(last)
    }

    /// Lets go of the readings that no episode will need.
    pub fn trim(&mut self) {
        // A gesture may be heard a little late.
        let moment = self.gestures.front().map(|first| first.time).or(Instant::now().checked_sub(PAUSE));
        while self.readings.get(1).is_some_and(|next| Some(next.ended) <= moment) {
            self.readings.pop_front();
        }
    }

    fn last_before(&self, moment: Instant) -> Option<&Reading> {
        self.readings.iter().rfind(|reading| reading.ended <= moment)
    }

    fn since(&self, reading: &Reading, moment: Instant) -> Since {
        let is_missed = |act: Option<Instant>| act.is_some_and(|ended| reading.began < ended);
        if is_missed(self.last_move) || reading.ended > moment {
            Since::Anything
        } else if is_missed(self.last_act) {
            Since::Typing
        } else {
            Since::Nothing
        }
    }

    /// The next act, once it is over and there is a reading from after it.
    pub fn next_episode(&mut self) -> Option<Episode> {
        let is_stray =
            |heard: &mut Heard| heard.window.is_none() || matches!(heard.gesture, Gesture::Up(_) | Gesture::Move(_));
        while self.gestures.pop_front_if(is_stray).is_some() {}
        let (act, count) = first_act(self.gestures.make_contiguous())?;
        let first = self.gestures[0];
        let ended = self.gestures[count - 1].time;
        let next = self.gestures.get(count).map(|heard| heard.time);
        if next.is_none() {
            self.at_rest_after(ended + PAUSE)?;
        }

        let mut following = self.readings.iter().filter(|reading| reading.began >= ended);
        let after = following.clone().rfind(|reading| next.is_none_or(|next| reading.ended <= next));
        let before = self.last_before(first.time).or(self.readings.front())?;
        let episode = Episode {
            window: first.window?,
            since: self.since(before, first.time),
            has_drifted: before.outdated.is_some_and(|changed| changed + REACTION_TIME < first.time),
            before: before.clone(),
            before_end: self.last_before(ended).unwrap_or(before).clone(),
            is_settled: after.is_some_and(|after| after.began >= ended + HANDLING_TIME),
            later: after.or_else(|| following.next())?.clone(),
            after: after.cloned(),
            act,
        };
        self.gestures.drain(..count);
        self.last_act = Some(ended);
        if !matches!(episode.act, Act::Typing(_)) {
            self.last_move = Some(ended);
        }
        Some(episode)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn gesture(kind: u8) -> Gesture {
        let point = Point { x: i32::from(kind % 2) * 50, y: 0 };
        match kind {
            0 | 1 => Gesture::Down(point, Button::Left, Modifiers::empty()),
            2 | 3 => Gesture::Up(point),
            4 => Gesture::Wheel(point),
            5 => Gesture::Key(Key::Enter.into()),
            _ => Gesture::Key(Key::Char('a').into()),
        }
    }

    fn reading(began: Instant, ended: Instant) -> Reading {
        Reading { began, ended, mark: 0, outdated: None, views: Vec::new() }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        /// Each event is a gesture, or a reading that takes until the next event.
        #[test]
        fn no_key_or_press_is_lost_and_no_reading_is_taken_for_another_time(
            events in prop::collection::vec((0_u8..10, 1_u64..600), 0..30)
        ) {
            let mut timeline = Timeline::default();
            let mut now = Instant::now();
            timeline.add(reading(now, now));
            let mut times = Vec::new();
            for (kind, gap) in events.into_iter().chain([(5, 2000), (9, 1)]) {
                let end = now + Duration::from_millis(gap);
                if kind < 7 {
                    timeline.hear(Heard { time: now, window: Some(WindowId(1)), gesture: gesture(kind) });
                    times.extend((!(2..=4).contains(&kind)).then_some(now));
                } else {
                    timeline.add(reading(now + Duration::from_micros(1), end + Duration::from_micros(500)));
                }
                now = end;
            }

            let mut taken = 0;
            while let Some(episode) = timeline.next_episode() {
                let count = match &episode.act {
                    Act::Wheel(_) => continue,
                    Act::Click { count, .. } => usize::from(*count),
                    Act::Typing(keys) => keys.len(),
                    Act::Drag { .. } | Act::Key(_) => 1,
                };
                prop_assert!(episode.before.ended <= times[taken]);
                if episode.since == Since::Nothing && taken > 0 {
                    prop_assert!(episode.before.began >= times[taken - 1]);
                }
                taken += count;
                prop_assert!(episode.later.began >= times[taken - 1]);
                if let Some((after, next)) = episode.after.zip(times.get(taken)) {
                    prop_assert!(after.ended <= *next);
                }
            }
            prop_assert_eq!(taken, times.len());
        }
    }
}
