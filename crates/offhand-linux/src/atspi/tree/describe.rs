//! Reads one object into a node, asking only for what its role needs.

use offhand_backend::text::head;
use offhand_core::{Limits, Node, Role, States, Traits};

use super::context::Context;
use super::{details, disguised_combo, shortcuts};
use crate::accessible::interfaces::{ACTION, COMPONENT, TABLE};
use crate::accessible::{Ancestry, Element, Presence, RawStates, is_parked, roles};
use crate::atspi::app::Properties;
use crate::atspi::object::{FROM_WINDOW, Object, only_if};
use crate::atspi::transport::{Answer, CallResult};
use crate::toolkits::{Control, Mapping};

/// A node, and what its walk needs to go on.
pub(super) struct Described {
    pub node: Node,
    /// How many children are to be read.
    pub child_count: usize,
    /// Its content is read through the Table interface, which lists no headers or corners among the cells.
    pub by_rows: bool,
    /// What its children inherit.
    pub inside: Ancestry,
    /// None if the object was not asked for them.
    pub states: Option<RawStates>,
}

/// None if the object is hidden or has gone.
pub(super) async fn describe(cx: &Context<'_>, object: &Object, ancestry: Ancestry) -> Answer<Described> {
    if let Some(node) = text_only_cell(object, &ancestry).await? {
        return Ok(Some(Described { node, child_count: 0, by_rows: false, inside: ancestry, states: None }));
    }
    let rules = &object.toolkit().tree;
    let Some(mut element) = read_role_and_states(cx, object, ancestry).await? else { return Ok(None) };
    let properties = read_properties(cx, object, &mut element).await?;
    if !is_mapped(object, &element).await? {
        if !rules.unmaps_rows_out_of_view || !ancestry.parent.is_collection() {
            return Ok(None);
        }
        element.ancestry.scrolled_out = true;
    }
    if (rules.needs_actions)(&element) {
        element.actions = object.actions().await?;
    }

    let mut node = new_node(cx, object, &element, properties);
    (rules.refine)(&element, &mut node);
    refine(&element, &mut node);
    let role = node.role;
    details::read(object, &element, &mut node).await?;
    if rules.disguises_combo_boxes && element.number == roles::TOGGLE_BUTTON && node.name.is_empty() {
        disguised_combo::reveal(object, &mut node).await?;
    }
    if !rules.tells_keys && role.is_pressable() {
        node.traits |= Traits::KEYS_UNKNOWN;
        node.traits.set(Traits::DEFAULT, role == Role::Button);
    } else if cx.limits.keys && node.role.is_pressable() && element.offers(ACTION) {
        node.keys = shortcuts::read(object, ancestry.in_page).await?;
    }

    let mut inside = inside_of(&element, &node);
    (rules.pass_down)(&element, &node, &mut inside);
    let child_count = if is_leaf(cx, object, &element, &node) { 0 } else { element.child_count };
    let by_rows = element.offers(TABLE) && !ancestry.in_page;
    Ok(Some(Described { node, child_count, by_rows, inside, states: Some(element.states) }))
}

/// A cell of which only the text is wanted, if that is its name.
async fn text_only_cell(object: &Object, ancestry: &Ancestry) -> Answer<Node> {
    if !ancestry.text_only || !ancestry.in_grid || ancestry.in_sheet || ancestry.in_combo {
        return Ok(None);
    }
    let name = object.name().await?;
    if name.is_empty() {
        return Ok(None);
    }
    let role = if ancestry.table == Role::List { Role::ListItem } else { Role::Cell };
    Ok(Some(Node { id: object.id.clone(), role, name, traits: Traits::TEXT_ONLY, ..Node::default() }))
}

fn is_plain_cell(object: &Object, ancestry: &Ancestry) -> bool {
    object.toolkit().tree.has_plain_cells && ancestry.table == Role::Table && ancestry.parent == Role::Row
}

async fn is_in_open_popup(cx: &Context<'_>, object: &Object) -> CallResult<bool> {
    let extents = only_if(!cx.popups.is_empty(), object.extents()).await?;
    let Some(bounds) = extents.map(|extents| cx.projection.apply(extents)) else { return Ok(false) };
    Ok(cx.popups.iter().any(|popup| popup.intersect(bounds) == Some(bounds)))
}

/// The first look at an object. None if that shows it to be of no interest.
async fn read_role_and_states(cx: &Context<'_>, object: &Object, ancestry: Ancestry) -> Answer<Element> {
    let rules = &object.toolkit().tree;
    let answers = match cx.cache.get(&object.id) {
        Some(item) => (Some(item.role), Some(item.states)),
        None if is_plain_cell(object, &ancestry) => (Some(roles::TABLE_CELL), object.states().await?),
        None => tokio::try_join!(object.role(), object.states())?,
    };
    let (Some(number), Some(states)) = answers else { return Ok(None) };
    let role = (rules.role)(roles::shared(number), &ancestry);
    let may_be_closed_list = rules.combo_list_always_shows && ancestry.in_combo && role == Role::List;
    let presence = if ancestry.depth == 0 {
        // A minimized window is not showing, and is still to be read.
        Presence::Shown
    } else if may_be_closed_list && !is_in_open_popup(cx, object).await? {
        Presence::Folded
    } else {
        (rules.presence)(role, states, &ancestry)
    };
    // A spinner that does not turn draws nothing.
    let is_idle_spinner = number == roles::ANIMATION && !states.intersects(RawStates::ACTIVE | RawStates::BUSY);
    let is_unwanted = presence == Presence::Hidden || presence == Presence::Folded && !cx.limits.folded;
    if is_unwanted || role == Role::ScrollBar || is_idle_spinner {
        return Ok(None);
    }
    Ok(Some(Element {
        number,
        role,
        states,
        presence,
        ancestry,
        name: String::new(),
        child_count: 0,
        interfaces: Vec::new(),
        reported_extents: None,
        actions: Vec::new(),
    }))
}

/// The second look, which fills the element in.
async fn read_properties(cx: &Context<'_>, object: &Object, element: &mut Element) -> CallResult<Properties> {
    let ancestry = &element.ancestry;
    // Only their places show that such rows have followed a scroll bar.
    let is_row_in_view = ancestry.parent.is_collection() && object.toolkit().tree.hides_rows_out_of_view.is_some();
    let needs_place = element.presence != Presence::Folded && (!ancestry.text_only || is_row_in_view);
    let extents = only_if(needs_place, object.extents());
    let (properties, interfaces, extents) = match cx.cache.get(&object.id) {
        Some(item) => (item.properties.clone(), item.interfaces.clone(), extents.await?),
        None if is_grid_cell(element) => {
            let (properties, extents) = tokio::try_join!(cell_properties(cx, object, ancestry), extents)?;
            let interfaces = only_if(properties.name.is_empty(), object.interfaces()).await?;
            (properties, interfaces, extents)
        }
        None => {
            let is_plain = (object.toolkit().tree.is_plain)(element.role) && !element.is(RawStates::EDITABLE);
            tokio::try_join!(object.properties(), only_if(!is_plain, object.interfaces()), extents)?
        }
    };
    element.name.clone_from(&properties.name);
    element.child_count = properties.child_count;
    element.interfaces = interfaces;
    element.reported_extents = extents;
    Ok(properties)
}

/// Whether it is a cell of a table, whose interfaces matter only if it has no name.
fn is_grid_cell(element: &Element) -> bool {
    element.role == Role::Cell && element.ancestry.in_grid && !element.ancestry.in_sheet
}

async fn cell_properties(cx: &Context<'_>, cell: &Object, ancestry: &Ancestry) -> CallResult<Properties> {
    let is_enough = cx.is_brief() && cell.toolkit().tree.has_plain_cells || is_plain_cell(cell, ancestry);
    if !is_enough {
        return cell.properties().await;
    }
    let (name, description) = tokio::try_join!(cell.name(), only_if(!cx.is_brief(), cell.description()))?;
    Ok(Properties { name, description, ..Properties::default() })
}

async fn is_mapped(object: &Object, element: &Element) -> CallResult<bool> {
    if element.ancestry.depth == 0 || element.ancestry.scrolled_out {
        return Ok(true);
    }
    match (object.toolkit().tree.mapping)(element) {
        Mapping::Mapped => Ok(true),
        Mapping::Unmapped => Ok(false),
        Mapping::IfContains(point) => {
            Ok(object.call(COMPONENT, "Contains", &(point.x, point.y, FROM_WINDOW)).await?.unwrap_or(true))
        }
    }
}

/// The node as it follows from what the app has said, before any correction.
fn new_node(cx: &Context, object: &Object, element: &Element, properties: Properties) -> Node {
    let ancestry = &element.ancestry;
    let mut traits = roles::traits(element.number, element.states) | Traits::NEEDS_KEYS;
    let control =
        Control { role: element.role, in_page: ancestry.in_page, multiline: traits.contains(Traits::MULTILINE) };
    traits |= (object.toolkit().actions.traits)(control, ancestry.parent);
    traits.set(Traits::FOLDED, element.presence == Presence::Folded);
    traits.set(Traits::WEB, ancestry.in_page || element.number == roles::DOCUMENT_WEB);
    traits.set(Traits::INLINE, ancestry.in_page && element.number == roles::STATIC);

    let is_parked = element.extents().is_some_and(is_parked);
    let is_offscreen =
        element.presence == Presence::Offscreen || ancestry.scrolled_out || ancestry.in_grid && is_parked;
    let mut states = roles::states(element.number, element.states);
    states.set(States::OFFSCREEN, is_offscreen);
    let has_place = !is_parked && !ancestry.layout.unknown && !ancestry.scrolled_out;
    Node {
        id: object.id.clone(),
        role: element.role,
        native_role: roles::native_name(element.number),
        name: properties.name,
        description: properties.description,
        automation_id: properties.automation_id,
        states,
        traits,
        bounds: if has_place { element.extents().map(|extents| cx.projection.apply(extents)) } else { None },
        ..Node::default()
    }
}

/// The corrections that hold for every toolkit.
fn refine(element: &Element, node: &mut Node) {
    node.name.truncate(head(&node.name, Limits::TEXT).len());
    node.description.truncate(head(&node.description, Limits::TEXT).len());
    if element.is_submenu_item() {
        node.role = Role::MenuItem;
        node.traits |= Traits::POPUP;
    }
    if element.number == roles::CALENDAR && element.child_count == 0 {
        node.blank = Some("the toolkit exposes no days of a calendar; use `shot` and `click --at`".into());
    }
    if !element.ancestry.in_page {
        return;
    }
    // A bullet of a page is no choice.
    if node.role == Role::ListItem && !element.is(RawStates::SELECTABLE) && element.ancestry.parent != Role::ListBox {
        node.role = Role::Generic;
    }
    // Any part of a page can be made editable.
    if element.is(RawStates::EDITABLE | RawStates::FOCUSABLE) && !node.role.is_field() && node.role != Role::Document {
        node.role = Role::TextBox;
        node.traits |= Traits::MULTILINE;
    }
}

fn inside_of(element: &Element, node: &Node) -> Ancestry {
    let outside = element.ancestry;
    Ancestry {
        depth: outside.depth + 1,
        parent: node.role,
        folded: element.presence == Presence::Folded,
        in_scroller: outside.in_scroller || node.has(Traits::SCROLLS),
        in_page: node.has(Traits::WEB),
        in_tree_table: element.number == roles::TREE_TABLE,
        in_combo: outside.in_combo || element.role == Role::ComboBox,
        in_dialog: outside.in_dialog || outside.depth > 0 && node.role == Role::Dialog,
        ..outside
    }
}

/// Whether the cache has it that all there is in an element is a label with its own name.
fn holds_only_its_label(cx: &Context, element: &Element, node: &Node) -> bool {
    let Some(label) = cx.cache.child(&node.id, 0).and_then(|id| cx.cache.get(id)) else { return false };
    element.child_count == 1
        && roles::shared(label.role) == Role::Text
        && label.properties.child_count == 0
        && label.properties.name == node.name
}

/// Whether nothing below this node can matter.
fn is_leaf(cx: &Context, object: &Object, element: &Element, node: &Node) -> bool {
    let is_closed_menu = object.toolkit().tree.lists_closed_menus
        && element.is_submenu_item()
        && !element.is(RawStates::SELECTED)
        && cx.popups.is_empty();
    let is_leaf_by_role = match node.role {
        Role::ScrollBar | Role::Separator | Role::Slider | Role::SpinButton => true,
        Role::ProgressBar | Role::Meter => !node.has(Traits::WEB),
        Role::TextBox => element.ancestry.in_page,
        _ => false,
    };
    is_leaf_by_role
        || node.is(States::SECRET)
        || node.has(Traits::EDITS_IN_PLACE)
        || is_closed_menu && !cx.limits.folded
        || cx.is_brief()
            && element.role == Role::Button
            && holds_only_its_label(cx, element, node)
            && !details::may_keep_mnemonic(object, node)
}
