//! The last look at an object: its labels, actions, attributes and value.

use std::collections::HashMap;

use offhand_backend::text::head;
use offhand_core::{Limits, Node, NodeId, Role, States, Traits};

use crate::accessible::Element;
use crate::accessible::interfaces::{ACTION, SELECTION, TEXT, VALUE};
use crate::atspi::object::{Object, only_if};
use crate::atspi::text::{self, TextStart};
use crate::atspi::transport::{Answer, CallResult};
use crate::toolkits::ComboValue;

const MAX_LEVEL: usize = 20;

type Attributes = HashMap<String, String>;

/// Whether its value is a number in a range.
fn has_number(role: Role) -> bool {
    matches!(role, Role::Slider | Role::SpinButton | Role::ProgressBar | Role::Meter)
}

/// Whether no more than its text and value are wanted.
fn is_sketched(element: &Element, node: &Node) -> bool {
    element.ancestry.text_only || node.has(Traits::FOLDED)
}

/// Whether a script of its page may take clicks on it, which only its first action tells.
fn may_be_scripted(element: &Element, role: Role) -> bool {
    element.ancestry.in_page && matches!(role, Role::Generic | Role::Group | Role::Image)
}

fn may_have_label(node: &Node) -> bool {
    let role = node.role;
    role.is_field() || role.is_collection() || has_number(role) || role.is_pressable() && node.name.is_empty()
}

async fn read_labels(object: &Object, element: &Element, node: &Node) -> CallResult<Vec<NodeId>> {
    let may_be_frame = node.role == Role::Group && node.name.is_empty() && element.child_count == 2;
    if may_be_frame && object.toolkit().tree.frames_label_their_content {
        let (Some(title), Some(content)) = tokio::try_join!(object.child(0), object.child(1))? else {
            return Ok(Vec::new());
        };
        // A field with a label beside it keeps that.
        let is_box = matches!(content.shared_role().await?, Some(Role::Group | Role::Generic));
        return Ok(only_if(is_box, content.labels()).await?.into_iter().filter(|label| *label == title.id).collect());
    }
    only_if(may_have_label(node), object.labels()).await
}

fn may_have_text(object: &Object, element: &Element, node: &Node) -> bool {
    match node.role {
        _ if !element.offers(TEXT) && !node.has(Traits::EDITS_IN_PLACE) => false,
        Role::TextBox | Role::SpinButton => true,
        Role::ComboBox if node.has(Traits::EDITABLE) => true,
        _ if element.ancestry.in_page => false,
        _ if element.ancestry.in_sheet => true,
        Role::Paragraph | Role::Heading => true,
        Role::Cell | Role::Text | Role::ListItem => {
            node.name.is_empty() && object.toolkit().tree.unnamed_labels_have_text
        }
        _ => false,
    }
}

async fn read_actions(object: &Object, element: &Element, node: &Node) -> CallResult<Vec<String>> {
    let is_unnamed_cell = node.role == Role::Cell && node.name.is_empty() && !element.ancestry.in_sheet;
    let may_be_tick = is_unnamed_cell && object.toolkit().tree.cells_may_be_ticks;
    if is_sketched(element, node) && !may_be_tick {
        Ok(Vec::new())
    } else if (node.role.is_control() || may_be_tick) && element.offers(ACTION) {
        object.actions().await
    } else if may_be_scripted(element, node.role) {
        Ok(vec![object.action_name(0).await?])
    } else {
        Ok(Vec::new())
    }
}

pub(super) async fn read(object: &Object, element: &Element, node: &mut Node) -> CallResult<()> {
    let role = node.role;
    let in_full = !is_sketched(element, node);
    let has_attributes = role == Role::TextBox || element.ancestry.in_page && role.is_control();
    let (labels, actions, mut attributes, text, number) = tokio::try_join!(
        only_if(in_full, read_labels(object, element, node)),
        read_actions(object, element, node),
        only_if(in_full && has_attributes, object.attributes()),
        only_if(
            may_have_text(object, element, node),
            text::start(object, node.is(States::SECRET), node.has(Traits::MULTILINE))
        ),
        only_if(has_number(role) && element.offers(VALUE), object.get::<f64>(VALUE, "CurrentValue")),
    )?;
    set_labels(object, node, labels).await?;
    if role == Role::Text && may_keep_mnemonic(object, node) && element.offers(TEXT) {
        node.name = label_text(object).await?.unwrap_or_else(|| node.name.clone());
    }
    let placeholder = attributes.remove("placeholder-text").or_else(|| attributes.remove("placeholder"));
    node.placeholder = placeholder.unwrap_or_default();
    if element.ancestry.in_page {
        node.automation_id = attributes.remove("id").unwrap_or_default();
    }
    if let Some(text) = text {
        set_text(object, node, text, &attributes);
        if role == Role::ListItem {
            node.name = node.value.take().unwrap_or_default();
        }
    }
    node.number = number.filter(|number| number.is_finite());
    complete_number(object, element, node, &attributes).await?;
    if role == Role::ComboBox && node.value.is_none() {
        node.value = combo_value(object, element, node).await?;
        if shows_label_in_options(object, node).await? {
            node.name = node.value.replace(node.name.clone()).unwrap_or_default();
        }
    }
    set_actions(object, element, node, actions);
    node.level = match attributes.get("level").and_then(|level| level.parse::<usize>().ok()) {
        Some(level) if role == Role::TreeItem => level.saturating_sub(1).min(MAX_LEVEL),
        _ => only_if(element.ancestry.in_tree_table && role == Role::Cell, level_of_cell(object)).await?,
    };
    Ok(())
}

/// How many rows of a tree a cell lies under. Only the cell with the expander tells, and the topmost names its table.
async fn level_of_cell(cell: &Object) -> CallResult<usize> {
    const NODE_CHILD_OF: u32 = 7;
    let mut current = cell.clone();
    let mut steps = 0;
    while steps <= MAX_LEVEL
        && let Some(above) = current.related(NODE_CHILD_OF).await?.pop()
    {
        current = Object::new(&cell.app, above);
        steps += 1;
    }
    Ok(steps.saturating_sub(1))
}

/// Whether its name may have the underscore that marks a mnemonic.
pub(super) fn may_keep_mnemonic(object: &Object, node: &Node) -> bool {
    object.toolkit().tree.names_keep_mnemonics && node.name.contains('_')
}

/// What a label shows.
async fn label_text(label: &Object) -> Answer<String> {
    let text: Option<String> = label.call(TEXT, "GetText", &(0_i32, -1_i32)).await?;
    Ok(text.filter(|text| !text.is_empty()).map(|text| head(&text, Limits::TEXT).to_owned()))
}

async fn set_labels(object: &Object, node: &mut Node, labels: Vec<NodeId>) -> CallResult<()> {
    if let Some(label) = labels.first()
        && node.role.is_menu_item()
        && object.toolkit().tree.menu_items_hold_labels
    {
        let label = Object::new(&object.app, label.clone());
        // A label that is in no tree may have lost its name.
        let name = match label_text(&label).await? {
            Some(text) => text,
            None => label.name().await?,
        };
        node.name = head(&name, Limits::TEXT).to_owned();
    }
    node.labelled_by = labels;
    Ok(())
}

fn set_actions(object: &Object, element: &Element, node: &mut Node, mut actions: Vec<String>) {
    let rules = &object.toolkit().tree;
    let is_clickable = may_be_scripted(element, node.role) && actions.first().is_some_and(|name| name == "click");
    node.traits.set(Traits::CLICKABLE, is_clickable);
    actions.retain(|name| !name.is_empty() && !(rules.is_internal_action)(name));
    if rules.toggle_means_switch && actions.iter().any(|name| name == "toggle") {
        node.role = if node.role == Role::Cell { Role::CheckBox } else { Role::Switch };
    }
    node.actions = actions;
}

/// Whether it is a page's `<input>`, and no part of one.
fn is_input(attributes: &Attributes) -> bool {
    attributes.get("tag").is_some_and(|tag| tag == "input")
}

fn set_text(object: &Object, node: &mut Node, text: TextStart, attributes: &Attributes) {
    node.traits |= Traits::TEXT;
    node.states.set(States::SECRET, text.content.is_none());
    node.value = text.content;
    node.length = text.length;
    let is_number_field = node.role == Role::SpinButton && is_input(attributes) && node.value.is_some();
    if is_number_field
        && object.toolkit().tree.number_text_lags
        && let Some(current) = attributes.get("valuetext").filter(|text| text.parse::<f64>().is_ok())
    {
        node.length = current.chars().count();
        node.value = Some(current.clone());
    }
}

async fn range(object: &Object) -> Answer<(f64, f64)> {
    let (min, max) = tokio::try_join!(object.get(VALUE, "MinimumValue"), object.get(VALUE, "MaximumValue"))?;
    Ok(min.zip(max))
}

/// Adds the range where the engine needs it, and makes the number the value where there is no other.
async fn complete_number(
    object: &Object,
    element: &Element,
    node: &mut Node,
    attributes: &Attributes,
) -> CallResult<()> {
    let is_page_spinner = node.role == Role::SpinButton && element.ancestry.in_page;
    let is_date_part = is_page_spinner && node.number.is_some() && !is_input(attributes);
    let is_clicked_slider = node.role == Role::Slider && node.has(Traits::CLICK_FOCUS);
    if (is_date_part || is_clicked_slider) && !is_sketched(element, node) {
        node.range = range(object).await?;
    }
    let Some(number) = node.number else { return Ok(()) };
    // The parts of a page's date field have a number and no text.
    let lacks_text = is_page_spinner && !node.has(Traits::EDITABLE) && number != 0.0;
    if node.value.is_none() || lacks_text {
        node.value = Some(match node.role {
            Role::ProgressBar | Role::Meter => percentage(number, range(object).await?),
            _ => format!("{}", (number * 1e6).round() / 1e6),
        });
    }
    Ok(())
}

/// How far along its range a number is.
fn percentage(number: f64, range: Option<(f64, f64)>) -> String {
    match range {
        Some((min, max)) if max > min => format!("{:.0}%", (number - min) / (max - min) * 100.0),
        _ => number.to_string(),
    }
}

/// The option that a combo box shows.
async fn combo_value(object: &Object, element: &Element, node: &Node) -> Answer<String> {
    let list = match object.toolkit().tree.combo_value {
        ComboValue::Name => return Ok(Some(node.name.clone())),
        ComboValue::Nowhere => None,
        ComboValue::Selection if element.offers(SELECTION) => Some(object.clone()),
        ComboValue::Selection => object.child(0).await?,
    };
    let Some(list) = list else { return Ok(None) };
    match list.call_for_object(SELECTION, "GetSelectedChild", &0_i32).await? {
        Some(option) => option.name().await.map(Some),
        None => Ok(None),
    }
}

/// Whether each option begins with the combo box's label, and is named after that. Its own name is then its value.
async fn shows_label_in_options(combo: &Object, node: &Node) -> CallResult<bool> {
    const OPTIONS_COMPARED: usize = 3;
    let is_named_otherwise = !node.name.is_empty() && node.value.as_ref().is_some_and(|value| *value != node.name);
    if !combo.toolkit().tree.names_combos_after_values || !is_named_otherwise || !node.labelled_by.is_empty() {
        return Ok(false);
    }
    let Some(list) = combo.child(0).await? else { return Ok(false) };
    let count = list.child_count().await?.min(OPTIONS_COMPARED);
    for index in 0..count {
        let Some(option) = list.child(index).await? else { return Ok(false) };
        let is_separator = option.shared_role().await? == Some(Role::Separator);
        if !is_separator && Some(option.name().await?) != node.value {
            return Ok(false);
        }
    }
    Ok(count > 1)
}
