//! Makes one element of a control and the parts that it is built from.

use offhand_core::{Node, Role, States, Traits};

use crate::text::names;

fn is_passive(node: &Node) -> bool {
    matches!(node.role, Role::Text | Role::Image | Role::Heading | Role::Generic) && node.children.is_empty()
}

/// Names a node after what is written in it, and drops what then says nothing new.
pub(crate) fn absorb_text(node: &mut Node) {
    if node.name.trim().is_empty() {
        let of = |wanted: fn(Role) -> bool| {
            let parts = node.children.iter().filter(|child| is_passive(child) && wanted(child.role));
            parts.map(|child| child.name.as_str()).collect::<Vec<_>>().join(" ")
        };
        let written = of(|role| role != Role::Image);
        node.name = if written.is_empty() { of(|role| role == Role::Image) } else { written };
    }
    // What is written has no mark for the mnemonic.
    if let Some(written) =
        node.children.iter().find(|child| child.role == Role::Text && names::same(&child.name, &node.name))
    {
        node.name = written.name.clone();
    }
    let name = names::normal(&node.name);
    node.children
        .retain(|child| !is_passive(child) || child.role != Role::Image && !name.contains(&names::normal(&child.name)));
}

/// Lets `node` stand for the control inside it that does its work.
fn merge(node: &mut Node, inner: Node) {
    node.states |= inner.states & (States::FOCUSED | States::DISABLED | States::SECRET);
    node.traits |= inner.traits & (Traits::FOCUSABLE | Traits::TEXT | Traits::EDITABLE);
    node.inner = Some(inner.receiver().clone());
    if node.actions.is_empty() {
        node.actions = inner.actions;
    }
}

fn take_child(node: &mut Node, role: Role) -> Option<Node> {
    let index = node.children.iter().position(|child| child.role == role)?;
    Some(node.children.remove(index))
}

pub(crate) fn pressable(node: &mut Node) {
    merge_inner_control(node);
    name_pressable(node);
    node.children.retain(|child| child.role != Role::Image);
    if node.role.is_menu_item() {
        menu_item(node);
    }
}

fn merge_inner_control(node: &mut Node) {
    // A menu button is a shell without an action around a toggle.
    if node.role == Role::Button
        && node.actions.is_empty()
        && let Some(toggle) = take_child(node, Role::Button)
    {
        node.states.set(States::EXPANDED, toggle.is(States::CHECKED | States::EXPANDED));
        node.states.set(States::COLLAPSED, !node.is(States::EXPANDED));
        node.traits |= Traits::POPUP;
        if node.name.is_empty() && toggle.name != names::from_tooltip(&toggle.description) {
            node.name.clone_from(&toggle.name);
        }
        merge(node, toggle);
    }
    // A row that is a switch as a whole has the real one in it.
    if matches!(node.role, Role::Switch | Role::CheckBox)
        && let Some(switch) = take_child(node, Role::Switch)
    {
        node.role = Role::Switch;
        node.states |= switch.states & States::CHECKED;
        merge(node, switch);
    }
}

fn name_pressable(node: &mut Node) {
    // Text in a button is its name already, and a tooltip beats the name of an icon.
    let has_text = node.children.iter().any(|child| child.role == Role::Text);
    let is_named_by_content = !node.is(States::EXPANDED) && (has_text || node.description.is_empty());
    if !node.name.is_empty() || is_named_by_content {
        absorb_text(node);
    }
    if node.name.trim().is_empty() {
        node.name = names::from_tooltip(&node.description);
    }
}

fn menu_item(node: &mut Node) {
    // What is left of its text is the shortcut.
    node.children.retain(|child| !is_passive(child));
    if !node.has(Traits::POPUP) {
        return;
    }
    node.role = Role::Menu;
    node.states.remove(States::COLLAPSED | States::SELECTED);
    // A page may keep the items elsewhere.
    let page_says_open = node.has(Traits::WEB) && node.is(States::EXPANDED);
    let shows_items = node.children.iter().any(|child| !child.has(Traits::FOLDED));
    node.states.set(States::EXPANDED, page_says_open || shows_items);
}

/// Something in a page that only a script makes clickable is a button, unless it holds controls of its own.
pub(crate) fn scripted(node: &mut Node) {
    if node.children.iter().all(is_passive) && node.children.len() <= 3 {
        absorb_text(node);
        node.role = Role::Button;
    }
}

/// A shape that holds only paragraphs is one field.
pub(crate) fn shape(node: &mut Node) {
    if node.children.is_empty() || node.children.iter().any(|part| part.role != Role::Paragraph) {
        node.traits.remove(Traits::SHAPE);
        return;
    }
    let paragraphs = std::mem::take(&mut node.children);
    let text = paragraphs.iter().map(Node::text).collect::<Vec<_>>().join("\n");
    node.role = Role::TextBox;
    node.traits |= Traits::MULTILINE;
    node.length = text.chars().count();
    node.value = Some(text);
    node.states.set(States::FOCUSED, paragraphs.iter().any(|paragraph| paragraph.is(States::FOCUSED)));
}

pub(crate) fn item(node: &mut Node) {
    // A list that is a tree has a part in each row that opens and closes it.
    if node.role == Role::ListItem
        && node.children.len() == 1
        && let Some(branch) = take_child(node, Role::TreeItem)
    {
        node.role = Role::TreeItem;
        node.name = branch.name;
        node.states |= branch.states & (States::EXPANDED | States::COLLAPSED);
        node.inner = Some(branch.id);
        node.children = branch.children;
        node.children.retain(|arrow| arrow.role != Role::Button || !arrow.actions.is_empty());
    }
    // A tab may hold its whole page, whose text is not its name.
    if node.role != Role::Tab || node.name.is_empty() || node.has(Traits::WEB) {
        absorb_text(node);
    }
}

/// Takes what a tab list holds besides tabs, so that the page follows the tabs instead of parting them.
pub(crate) fn take_page(node: &mut Node) -> Vec<Node> {
    if node.role != Role::TabList {
        return Vec::new();
    }
    let mut page = Vec::new();
    for tab in node.children.iter_mut().filter(|child| child.role == Role::Tab) {
        if tab.has(Traits::WEB) {
            continue;
        }
        let own = tab.bounds;
        let outside = |child: &mut Node| own.zip(child.bounds).is_none_or(|(own, child)| !own.contains(child.center()));
        page.extend(tab.children.extract_if(.., outside));
        // GTK 4 calls every tab of a notebook Tab.
        if let Some(written) = take_child(tab, Role::Text) {
            tab.name = written.name;
        }
    }
    page
}

/// Leaves a combo box with its value, and with options as its only children.
pub(crate) fn combo(node: &mut Node) {
    let field = take_child(node, Role::TextBox);
    let button = take_child(node, Role::Button);
    let is_open = button.as_ref().is_some_and(|button| button.is(States::CHECKED));
    if let Some(field) = field {
        node.value.clone_from(&field.value);
        node.length = field.length;
        if node.name.is_empty() || Some(&node.name) == node.value.as_ref() {
            node.name.clone_from(&field.name);
        }
        merge(node, field);
    } else if let Some(button) = button {
        if node.value.is_none() && !button.name.is_empty() {
            node.value = Some(button.name.clone());
        }
        merge(node, button);
    } else if node.value.is_none() && node.has(Traits::CLICK_FOCUS) {
        let shown = node.children.iter().rfind(|text| text.role == Role::Text && text.name != node.name);
        node.value = shown.map(|text| text.name.clone());
    }
    flatten_options(node);
    node.states.remove(States::COLLAPSED);
    let shows_options = node.children.iter().any(|option| !option.has(Traits::FOLDED));
    node.states.set(States::EXPANDED, is_open || shows_options);
}

/// Replaces the children of a combo box by the items in them, however deep those lie.
fn flatten_options(node: &mut Node) {
    let mut options = Vec::new();
    let mut rest = std::mem::take(&mut node.children);
    rest.reverse();
    while let Some(mut next) = rest.pop() {
        node.unread += next.unread;
        if next.role.is_item() || next.role.is_menu_item() {
            options.push(Node { role: Role::Option, children: Vec::new(), ..next });
        } else {
            rest.extend(next.children.drain(..).rev());
        }
    }
    node.children = options;
}
