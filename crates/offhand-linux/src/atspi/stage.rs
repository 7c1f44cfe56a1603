//! What GNOME Shell has on its stage. It tells no program where windows are, but its own tree has a nameless box for
//! each, in its true place and in the order of stacking.

use futures_util::future::try_join_all;
use offhand_core::{Deadline, NodeId, Rect, Result, Role};

use super::object::{Answer, Gone, Object};
use super::roles::{self, RawStates};
use super::{Atspi, stale};

const MOST_ACTORS: usize = 300;
/// How deep inside a box as large as the screen the parts that draw are looked for.
const DEPTH: usize = 5;

/// The box of one window, with its shadow.
#[derive(Clone, Debug)]
pub(crate) struct Actor {
    pub id: NodeId,
    pub area: Rect,
    pub shown: bool,
}

#[derive(Default)]
pub(crate) struct Stage {
    /// Back to front.
    pub windows: Vec<Actor>,
    /// What the shell itself draws over them.
    pub chrome: Vec<Rect>,
    /// Whether the overview, the lock screen or a dialog of the shell's is up.
    pub busy: bool,
}

async fn parts(object: &Object) -> Result<Vec<Object>, Gone> {
    Ok(object.children().await?.into_iter().take(MOST_ACTORS).map(|(_, part)| part).collect())
}

async fn actor(object: &Object) -> Answer<Actor> {
    let (states, area) = tokio::try_join!(object.states(), object.extents())?;
    let shown = states.is_some_and(|states| states.contains(RawStates::SHOWING));
    Ok(area.map(|area| Actor { id: object.id.clone(), area, shown }))
}

/// Finds what draws among these, and whether one is a dialog.
async fn chrome(mut level: Vec<Object>, screen: Rect, stage: &mut Stage) -> Result<(), Gone> {
    for depth in 0..=DEPTH {
        let read = level.iter().map(async |object| {
            let Some(Actor { area, shown: true, .. }) = actor(object).await? else { return Ok(None) };
            // The shell's own layers have any size, whatever is in them.
            let is_large = area.width > screen.width / 4 && area.height > screen.height / 2;
            let is_holder = depth < DEPTH && (depth == 0 || area.is_empty() || is_large);
            let inner = if is_holder { parts(object).await? } else { Vec::new() };
            Ok(Some((area, inner, object.role().await?.map(|role| roles::role(role).1))))
        });
        let mut next = Vec::new();
        for (area, inner, role) in try_join_all(read).await?.into_iter().flatten() {
            stage.busy |= role == Some(Role::Dialog);
            stage.chrome.extend(area.intersect(screen).filter(|_| inner.is_empty()));
            next.extend(inner);
        }
        next.truncate(MOST_ACTORS);
        level = next;
    }
    Ok(())
}

impl Atspi {
    /// Reads the stage of the shell with this process. Its chrome costs many calls, and is read only if `thorough`.
    pub fn stage(&self, pid: u32, thorough: bool, deadline: Deadline) -> Result<Stage> {
        self.run(deadline, stale, async |bus| {
            let mut object = bus.apps_of(pid).await?.first().ok_or(Gone)?.root();
            // The stage, and on it the group of all that is drawn.
            for _ in 0..2 {
                object = object.child(0).await?.ok_or(Gone)?;
            }
            let mut layers = parts(&object).await?;
            let above = layers.split_off(layers.len().min(1));
            let group = layers.pop().ok_or(Gone)?;
            let (own, windows) = tokio::try_join!(actor(&group), parts(&group))?;
            // The wallpaper comes first.
            let windows = try_join_all(windows.iter().skip(1).map(actor)).await?.into_iter().flatten().collect();
            let mut stage = Stage { windows, chrome: Vec::new(), busy: !own.is_some_and(|own| own.shown) };
            if thorough {
                chrome(above, object.extents().await?.unwrap_or_default(), &mut stage).await?;
            }
            Ok(stage)
        })
    }
}
