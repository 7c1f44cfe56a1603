//! What GNOME Shell draws. It tells no program where windows are, but its own tree has a box for each, without its
//! title, in its true place and in the order of stacking.

use futures_util::future::try_join_all;
use offhand_core::{Deadline, NodeId, Rect, Result, Role};

use super::bus::Bus;
use super::client::Atspi;
use super::object::{Object, only_if};
use super::transport::{Answer, CallError, CallResult};
use crate::accessible::RawStates;
use crate::errors::element_gone;

const MAX_BOXES: usize = 300;
/// How deep inside a box as large as the screen the parts that draw are looked for.
const MAX_DEPTH: usize = 5;

/// The box of one window, with its shadow.
#[derive(Clone, Debug)]
pub(crate) struct WindowBox {
    pub id: NodeId,
    pub area: Rect,
    pub shown: bool,
}

#[derive(Default)]
pub(crate) struct ShellScene {
    /// Back to front.
    pub windows: Vec<WindowBox>,
    /// What the shell itself draws over them.
    pub panels: Vec<Rect>,
    /// Whether the overview, the lock screen or a dialog of the shell's is up.
    pub is_modal: bool,
}

/// What the top bar says of the person's keyboard layouts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayoutIndicator {
    pub active: usize,
    pub count: usize,
}

async fn read_box(object: &Object) -> Answer<WindowBox> {
    let (shown, area) = tokio::try_join!(object.is(RawStates::SHOWING), object.extents())?;
    Ok(area.map(|area| WindowBox { id: object.id.clone(), area, shown }))
}

/// A part of the shell that is showing.
struct Part {
    area: Rect,
    is_dialog: bool,
    /// What is in it, if it only holds other things.
    inner: Vec<Object>,
}

async fn read_part(object: &Object, depth: usize, screen: Rect) -> Answer<Part> {
    let Some(WindowBox { area, shown: true, .. }) = read_box(object).await? else { return Ok(None) };
    // The shell's own layers have any size, whatever is in them.
    let is_large = area.width > screen.width / 4 && area.height > screen.height / 2;
    let is_container = depth < MAX_DEPTH && (depth == 0 || area.is_empty() || is_large);
    let inner = only_if(is_container, object.first_children(MAX_BOXES)).await?;
    Ok(Some(Part { area, is_dialog: object.shared_role().await? == Some(Role::Dialog), inner }))
}

/// Finds what draws among these, and whether one is a dialog.
async fn add_panels(mut level: Vec<Object>, screen: Rect, scene: &mut ShellScene) -> CallResult<()> {
    for depth in 0..=MAX_DEPTH {
        let parts = try_join_all(level.iter().map(|object| read_part(object, depth, screen))).await?;
        level.clear();
        for part in parts.into_iter().flatten() {
            scene.is_modal |= part.is_dialog;
            if part.inner.is_empty() {
                scene.panels.extend(part.area.intersect(screen));
            }
            level.extend(part.inner);
        }
        level.truncate(MAX_BOXES);
    }
    Ok(())
}

/// The box that holds all that the shell draws, and its layers. The windows' is the first.
async fn layers(bus: &Bus, pid: u32) -> CallResult<(Object, Vec<Object>)> {
    let root = Object::root(bus.apps_of(pid).await?.first().ok_or(CallError::Gone)?);
    let stage = root.child(0).await?.ok_or(CallError::Gone)?;
    // While an app's menu is open, an empty box that takes the input lies before it.
    for part in stage.first_children(MAX_BOXES).await? {
        let layers = part.first_children(MAX_BOXES).await?;
        if !layers.is_empty() {
            return Ok((part, layers));
        }
    }
    Err(CallError::Gone)
}

/// The indicator's name is translated. It is known as a menu with a short label for each layout, of which one shows.
async fn read_indicator(menu: &Object) -> Answer<LayoutIndicator> {
    const LONGEST_NAME: usize = 4;
    let Some(container) = menu.child(0).await? else { return Ok(None) };
    let labels = container.first_children(MAX_BOXES).await?;
    let mut shown = Vec::new();
    for (index, label) in labels.iter().enumerate() {
        let (role, name, is_shown) = tokio::try_join!(label.shared_role(), label.name(), label.is(RawStates::VISIBLE))?;
        if role != Some(Role::Text) || !(1..=LONGEST_NAME).contains(&name.chars().count()) {
            return Ok(None);
        }
        shown.extend(is_shown.then_some(index));
    }
    let [active] = shown[..] else { return Ok(None) };
    Ok(Some(LayoutIndicator { active, count: labels.len() }))
}

/// The indicator if this is one, and else what it holds.
async fn search_part(part: &Object) -> CallResult<(Option<LayoutIndicator>, Vec<Object>)> {
    if !part.is(RawStates::VISIBLE).await? {
        return Ok((None, Vec::new()));
    }
    if part.shared_role().await? == Some(Role::Menu) {
        return Ok((read_indicator(part).await?, Vec::new()));
    }
    Ok((None, part.first_children(MAX_BOXES).await?))
}

impl Atspi {
    /// None if the top bar is hidden, has no such indicator, or has something else that looks like one.
    pub fn shell_layout_indicator(&self, pid: u32, deadline: Deadline) -> Result<Option<LayoutIndicator>> {
        self.run(deadline, element_gone, async |bus| {
            let mut level = layers(bus, pid).await?.1.split_off(1);
            let mut found = Vec::new();
            for _ in 0..MAX_DEPTH {
                let parts = try_join_all(level.iter().map(search_part)).await?;
                found.extend(parts.iter().filter_map(|(indicator, _)| *indicator));
                level = parts.into_iter().flat_map(|(_, inner)| inner).take(MAX_BOXES).collect();
            }
            Ok(if let [only] = found[..] { Some(only) } else { None })
        })
    }

    /// Reads the scene of the shell with this process. Its panels cost many calls, and are read only on request.
    pub fn shell_scene(&self, pid: u32, with_panels: bool, deadline: Deadline) -> Result<ShellScene> {
        self.run(deadline, element_gone, async |bus| {
            let (everything, layers) = layers(bus, pid).await?;
            let (window_layer, above) = layers.split_first().ok_or(CallError::Gone)?;
            let (layer_box, windows) =
                tokio::try_join!(read_box(window_layer), window_layer.first_children(MAX_BOXES))?;
            // The wallpaper comes first.
            let windows = try_join_all(windows.iter().skip(1).map(read_box)).await?.into_iter().flatten().collect();
            let is_modal = !layer_box.is_some_and(|layer| layer.shown);
            let mut scene = ShellScene { windows, panels: Vec::new(), is_modal };
            if with_panels {
                add_panels(above.to_vec(), everything.extents().await?.unwrap_or_default(), &mut scene).await?;
            }
            Ok(scene)
        })
    }
}
