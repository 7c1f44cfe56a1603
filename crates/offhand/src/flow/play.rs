//! Carrying steps out, and keeping what the window showed when one failed.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use offhand_core::{Code, Error, Retry, quote};
use serde_json::{Value, json};

use super::plan::{Planned, at_line};
use crate::client::{Link, unique_name};
use crate::commands::{Command, Launch, Options, Shot, Snapshot, Step, lookup};
use crate::files;

/// What a look at the window of a failed step gets. Its app may hang.
const LOOK_TIME: Duration = Duration::from_secs(3);

/// What came of some steps.
#[derive(Default)]
pub(crate) struct Played {
    pub steps: Vec<Step>,
    pub error: Option<Error>,
    /// Whether something was sent that must not be sent twice.
    pub committed: bool,
    /// The scope at the end.
    pub options: Options,
}

/// Whether a step only sets a control, so that doing it again changes nothing.
fn only_sets(step: &Planned) -> bool {
    let adds = ["append", "insert", "submit"].iter().any(|flag| step.args[flag] == true);
    ["type", "select", "check", "uncheck", "scroll", "hover"].contains(&step.entry.name) && !adds
}

/// Saves a snapshot and a shot, as far as they can be had: as `stem` with their extensions, or among the shots.
fn keep_evidence(link: &Link, stem: Option<&Path>) -> (Option<PathBuf>, Option<PathBuf>) {
    let options = Options { timeout: Some(LOOK_TIME), ..link.options.clone() };
    let look = |name, args: Value| (lookup(name).ok()?.call)(args, &Link { options: options.clone(), ..*link }).ok();
    let place = |extension: &str| {
        let stem = stem
            .map(Path::to_owned)
            .or_else(|| Some(files::shots_folder().ok()?.join(format!("failed-{}", unique_name()))))?;
        std::fs::create_dir_all(stem.parent()?).ok()?;
        std::path::absolute(stem.with_extension(extension)).ok()
    };
    // Where the window is missing, what is there instead says most.
    let tree = look(Snapshot::NAME, json!({"budget": 20_000})).or_else(|| {
        let unscoped = Options { app: None, window: None, ..options.clone() };
        (lookup("windows").ok()?.call)(json!({}), &Link { options: unscoped, ..*link }).ok()
    });
    let snapshot =
        tree.and_then(|tree| place("txt").filter(|path| files::write(path, tree.text.as_bytes(), true).is_ok()));
    let shot = look(Shot::NAME, json!({"output": stem.and_then(|_| place("png"))}));
    (snapshot, shot.and_then(|shot| shot.data["path"].as_str().map(PathBuf::from)))
}

/// Runs steps until one fails. What is saved of that goes to `evidence`.
pub(crate) fn play(plan: Vec<Planned>, link: &Link, evidence: Option<&Path>) -> Played {
    let (mut played, mut acted) = (Played { options: link.options.clone(), ..Played::default() }, Vec::new());
    for planned in plan {
        let (repeatable, Planned { line, text: source, entry, args, options: own }) = (only_sets(&planned), planned);
        let shared = &mut played.options;
        // The run's window holds until a step names or launches another.
        if own.app.is_some() || own.window.is_some() || entry.name == Launch::NAME {
            (shared.app, shared.window) = (None, None);
        }
        let options = Options {
            app: own.app.or(shared.app.clone()),
            window: own.window.or(shared.window.clone()),
            timeout: own.timeout.or(shared.timeout),
            foreground: own.foreground || shared.foreground,
            confirm: own.confirm || shared.confirm,
            ..shared.clone()
        };
        let (link, began) = (Link { options, ..*link }, Instant::now());
        let outcome = (entry.call)(args, &link);
        let step = Step { line, source, time: began.elapsed(), ..Step::default() };
        match outcome {
            Ok(outcome) => {
                let acts = outcome.data["effect"].is_string();
                acted.extend(acts.then(|| line.to_string()));
                played.committed |= acts && !repeatable;
                // An action's changes are part of the one diff.
                let brief = acts && outcome.data["tree"].is_null();
                let is_change = |line: &&str| brief && line.starts_with(['+', '-', '~', '…']);
                let text = outcome.text.split_inclusive('\n').filter(|line| !is_change(line)).collect();
                played.steps.push(Step { ok: true, data: Some(outcome.data), text, ..step });
            }
            Err(own) => {
                played.committed |= own.retry == Retry::Unsafe && !repeatable;
                let mut error = match &acted[..] {
                    [] => at_line(line, own.clone(), "no earlier line acted"),
                    [only] => at_line(line, own.clone(), &format!("line {only} was carried out")).after_sending(),
                    _ => at_line(line, own.clone(), &format!("lines {} were carried out", acted.join(", ")))
                        .after_sending(),
                };
                // Each look would be refused too, and logged.
                let blind = matches!(own.code, Code::Paused | Code::BadProfile | Code::NoDesktop | Code::NotRunning);
                let (snapshot, screenshot) = if blind { (None, None) } else { keep_evidence(&link, evidence) };
                let saved: Vec<_> =
                    snapshot.iter().chain(&screenshot).map(|path| quote(&path.to_string_lossy())).collect();
                if !saved.is_empty() {
                    error.hint = format!("{} (saved: {})", error.hint, saved.join(", "));
                }
                played.steps.push(Step { error: Some(own), snapshot, screenshot, ..step });
                played.error = Some(error);
                break;
            }
        }
    }
    played
}
