//! Which nodes of a tree need OCR, and the nodes that are made of what it has read.

use std::collections::HashMap;
use std::hash::BuildHasher;

use offhand_core::{Node, NodeId, OcrInfo, Rect, Role, States, Traits, Window, WindowKind};
use offhand_vision::Seen;

use crate::text::ocr_match;
use crate::tree::pixel_nodes::is_drawn;

/// A smaller canvas is a swatch or a gauge, and its name says more than its pixels.
const MIN_WIDTH: i32 = 100;
const MIN_HEIGHT: i32 = 60;

/// Whether a canvas is only a picture or a preview: it takes no keys, and is a small part of a dialog.
fn is_picture(canvas: &Node, window: &Window) -> bool {
    let size = |area: Rect| i64::from(area.width) * i64::from(area.height);
    let is_small = canvas.bounds.is_some_and(|bounds| 5 * size(bounds) < size(window.bounds));
    window.kind == WindowKind::Dialog && !canvas.has(Traits::FOCUSABLE) && is_small
}

/// The nodes below which pixels are to be read.
pub(super) fn find_blanks<'a>(node: &'a mut Node, window: &Window, found: &mut Vec<&'a mut Node>) {
    let is_large = node.bounds.is_some_and(|bounds| bounds.width >= MIN_WIDTH && bounds.height >= MIN_HEIGHT);
    let is_drawing = node.role == Role::Canvas && node.children.is_empty() && !is_picture(node, window);
    if is_large && (node.blank.is_some() || is_drawing) {
        found.push(node);
    } else if !node.has(Traits::FOLDED) {
        node.children.iter_mut().for_each(|child| find_blanks(child, window, found));
    }
}

/// The combo boxes in view that do not tell their values.
pub(super) fn find_hidden_values<'a>(node: &'a mut Node, found: &mut Vec<&'a mut Node>) {
    if node.has(Traits::HIDES_VALUE) && !node.is(States::OFFSCREEN) {
        found.push(node);
    } else if !node.has(Traits::FOLDED) {
        node.children.iter_mut().for_each(|child| find_hidden_values(child, found));
    }
}

/// Makes the lines of text in a popup its items. A tick may stand before a label, and a shortcut after it.
pub(super) fn into_menu_items(nodes: &mut Vec<Node>) {
    let letters = |node: &Node| node.text().chars().filter(|c| c.is_alphanumeric()).count();
    nodes.retain(|node| letters(node) > 0);
    // A tick is often read as a letter, so one letter is an item only where its line has no word.
    nodes.sort_by_key(|node| (letters(node) == 1, node.bounds.map(|bounds| bounds.x)));
    let mut items: Vec<Node> = Vec::new();
    for node in nodes.drain(..) {
        let middle = node.bounds.unwrap_or_default().center().y;
        let is_on_its_line = |item: &Node| item.bounds.is_some_and(|own| (own.y..own.bottom()).contains(&middle));
        if !items.iter().any(is_on_its_line) {
            let name = if node.name.is_empty() { node.text().to_owned() } else { node.name.clone() };
            let (states, traits) = (States::empty(), Traits::empty());
            items.push(Node { role: Role::MenuItem, name, value: None, states, traits, ..node });
        }
    }
    items.sort_by_key(|item| item.bounds.map(|bounds| bounds.y));
    *nodes = items;
}

/// What makes two elements look the same.
#[derive(PartialEq, Eq, Hash)]
struct Appearance {
    role: Role,
    text: String,
    /// Its colour and shape, if it has no text.
    icon: Option<(&'static str, &'static str)>,
}

impl Appearance {
    fn of(seen: &Seen) -> Self {
        let is_icon = seen.name.is_empty() && !seen.role.is_field();
        Self {
            role: seen.role,
            text: ocr_match::skeleton(&seen.name),
            icon: is_icon.then_some((seen.color, seen.shape)),
        }
    }
}

/// Makes nodes of what was read in an area of the desktop.
pub(super) fn to_nodes(elements: &[(NodeId, Seen)], area: Rect, parent: &NodeId, salt: &impl BuildHasher) -> Vec<Node> {
    let mut counts: HashMap<Appearance, usize> = HashMap::new();
    for (_, seen) in elements {
        *counts.entry(Appearance::of(seen)).or_default() += 1;
    }
    let to_node = |(id, seen): &(NodeId, Seen)| {
        let has_lookalike = counts.get(&Appearance::of(seen)).is_some_and(|count| *count > 1);
        let beside = if has_lookalike { digest_of_line(seen, elements, salt) } else { 0 };
        Node {
            id: id.clone(),
            role: seen.role,
            native_role: "pixels",
            name: seen.name.clone(),
            value: seen.value.clone(),
            states: seen.states,
            traits: traits_of(seen),
            bounds: Some(Rect { x: area.x + seen.area.x, y: area.y + seen.area.y, ..seen.area }),
            parent: parent.clone(),
            ocr: Some(OcrInfo { color: seen.color, shape: seen.shape, beside, guarded: false }),
            ..Node::default()
        }
    };
    elements.iter().map(to_node).collect()
}

fn traits_of(seen: &Seen) -> Traits {
    let mut traits = Traits::empty();
    traits.set(Traits::DEFAULT | Traits::KEYS_UNKNOWN, seen.role == Role::Button);
    traits.set(Traits::EDITABLE, seen.role == Role::TextBox);
    traits.set(Traits::MULTILINE, seen.tall);
    traits
}

/// A digest of what else is on an element's line, which tells it from those that look the same.
fn digest_of_line(seen: &Seen, elements: &[(NodeId, Seen)], salt: &impl BuildHasher) -> u64 {
    let mut line = Vec::new();
    for (_, other) in elements {
        if other != seen && (seen.area.y..seen.area.bottom()).contains(&other.area.center().y) {
            // Filling in one field of a line must not make the next one another.
            let value = if seen.role.is_field() { None } else { other.value.as_ref() };
            line.push((&other.name, value));
        }
    }
    salt.hash_one(line)
}

/// Drops the nodes that lie where the tree says what there is, or that touch something masked.
pub(super) fn drop_known_or_masked(nodes: &mut Vec<Node>, tree: &Node, masked_areas: &[Rect]) {
    let known_areas: Vec<Rect> =
        tree.walk().skip(1).filter(|node| describes_its_area(node)).filter_map(|node| node.bounds).collect();
    let is_known = |bounds: Rect| {
        known_areas.iter().any(|known| known.contains(bounds.center()) || bounds.contains(known.center()))
    };
    let is_masked = |bounds: Rect| masked_areas.iter().any(|masked| masked.intersect(bounds).is_some());
    nodes.retain(|node| !node.bounds.is_some_and(|bounds| is_known(bounds) || is_masked(bounds)));
}

fn describes_its_area(node: &Node) -> bool {
    let is_text = node.children.is_empty()
        && !node.text().is_empty()
        && !matches!(node.role, Role::Generic | Role::Group | Role::Document);
    !is_drawn(node) && !node.has(Traits::FOLDED) && (is_text || node.role.is_control() || node.role == Role::ScrollBar)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_character_is_an_item_and_one_before_a_word_is_a_tick() {
        let text =
            |name: &str, x, y| Node { name: name.into(), bounds: Some(Rect::new(x, y, 20, 10)), ..Node::default() };
        let mut nodes = vec![text("v", 0, 0), text("Wrap", 30, 0), text("7", 30, 20), text("-", 30, 40)];
        into_menu_items(&mut nodes);
        assert_eq!(Vec::from_iter(nodes.iter().map(Node::text)), ["Wrap", "7"]);
    }
}
