//! Gives every table one shape, however its toolkit builds it: a header, a count, and rows of cells.

use offhand_core::{Grid, Node, Role, States, Traits};

use super::controls::absorb_text;

/// What a person reads in a cell. A field's value is left out, since a row is known by this text.
fn cell_label(cell: &Node) -> String {
    match cell.role {
        role if role.is_cell() || role.is_item() => cell.text().to_owned(),
        _ => cell.name.clone(),
    }
}

/// The text of each cell of a row, with the values of the fields in it. An item of a list is its own one cell.
pub(crate) fn cell_texts(row: &Node) -> Vec<String> {
    if row.role == Role::Row { row.children.iter().map(cell_text).collect() } else { vec![cell_label(row)] }
}

fn cell_text(cell: &Node) -> String {
    match cell.walk().find(|inner| inner.role.is_field() || inner.role.is_checkable()) {
        Some(field) if field.is(States::UNKNOWN) && (field.role.is_field() || cell_label(cell).is_empty()) => {
            "[?]".into()
        }
        Some(field) if field.role.is_checkable() && cell_label(cell).is_empty() => {
            let mark = if field.is(States::CHECKED) { "[x]" } else { "[ ]" };
            mark.to_owned()
        }
        Some(field) if field.role.is_field() => field.value.clone().unwrap_or_default(),
        _ => cell_label(cell),
    }
}

pub(crate) fn cell(node: &mut Node) {
    // An icon and a text in one column are cells within a cell.
    for part in node.children.iter_mut().filter(|part| part.role == Role::Cell) {
        part.name = part.text().to_owned();
        part.role = Role::Text;
    }
    node.children.dedup_by(|next, part| next.role == Role::Text && next.name == part.name);
    absorb_text(node);
    if !node.name.is_empty() && node.value.as_deref() == Some("") && !node.has(Traits::EDITABLE) {
        node.value = None;
    }
}

pub(crate) fn row(node: &mut Node) {
    // A list's row is its one item.
    if let [only] = &mut node.children[..]
        && only.role.is_item()
    {
        *node = Node { index: node.index, parent: node.parent.clone(), ..std::mem::take(only) };
        return;
    }
    for cell in node.children.iter_mut().filter(|cell| cell.role.is_item() || cell.role == Role::Text) {
        cell.role = Role::Cell;
    }
    let cells = &node.children;
    node.level = cells.iter().map(|cell| cell.level).fold(node.level, usize::max);
    if !cells.is_empty() && cells.iter().all(|cell| cell.is(States::SELECTED)) {
        node.states |= States::SELECTED;
    }
    if !cells.is_empty() && cells.iter().all(|cell| cell.is(States::OFFSCREEN)) {
        node.states |= States::OFFSCREEN;
    }
    if let Some(branch) = cells.iter().find(|cell| cell.is(States::EXPANDED | States::COLLAPSED)) {
        node.states |= branch.states & (States::EXPANDED | States::COLLAPSED);
        node.inner = Some(branch.id.clone());
    }
    if cells.iter().any(|cell| cell.has(Traits::TEXT_ONLY)) {
        node.traits |= Traits::TEXT_ONLY;
    }
    node.bounds = node.bounds.or(cells.iter().filter_map(|cell| cell.bounds).reduce(|all, next| all.union(next)));
    node.name = cells.iter().map(cell_label).collect::<Vec<_>>().join(" | ");
}

pub(crate) fn collection(node: &mut Node) {
    hoist_rows(node);
    if node.has(Traits::SHEET) {
        trim_sheet(node);
        return;
    }
    if is_tool_box(node) {
        node.role = Role::ToolBar;
        node.children = node.children.drain(..).flat_map(|item| item.children).collect();
        return;
    }
    level_by_indent(node);
    let has_rows = node.role == Role::Table || node.children.iter().any(|child| child.role.is_item());
    if node.grid.is_some() || node.blank.is_some() || !has_rows {
        return;
    }
    let header = take_header(node);
    let rows = || node.children.iter().filter(|child| child.role.is_item());
    let columns = rows().map(|row| if row.role == Role::Row { row.children.len() } else { 1 }).max().unwrap_or(0);
    node.grid = Some(Grid { rows: rows().count() + node.unread, columns: columns.max(header.len()), header });
}

/// Whether a table only lays buttons out, each in an item of its own.
fn is_tool_box(table: &Node) -> bool {
    let holds_button = |item: &Node| {
        item.role == Role::ListItem
            && item.name.is_empty()
            && matches!(&item.children[..], [only] if only.role.is_pressable())
    };
    let is_plain = table.role == Role::Table && table.name.is_empty() && table.unread == 0 && !table.has(Traits::WEB);
    is_plain && !table.children.is_empty() && table.children.iter().all(holds_button)
}

/// Where a tree's toolkit tells no levels, they follow from how far each row is indented.
fn level_by_indent(tree: &mut Node) {
    let is_open = |row: &Node| row.role.is_item() && row.is(States::EXPANDED);
    if !tree.children.iter().any(is_open) || tree.children.iter().any(|row| row.level > 0) {
        return;
    }
    let mut indents: Vec<i32> = Vec::new();
    for row in tree.children.iter_mut().filter(|row| row.role.is_item()) {
        let Some(bounds) = row.bounds.filter(|bounds| !bounds.is_empty()) else { continue };
        indents.retain(|indent| *indent < bounds.x);
        row.level = indents.len();
        indents.push(bounds.x);
    }
}

/// Puts rows directly under their table, where a list or group lies between.
fn hoist_rows(table: &mut Node) {
    for mut child in std::mem::take(&mut table.children) {
        let holds_rows = matches!(child.role, Role::List | Role::Group)
            && child.children.iter().any(|inner| inner.role == Role::Row);
        if holds_rows {
            table.unread += child.unread;
            table.traits |= child.traits & (Traits::PARTIAL | Traits::ROWS_IN_VIEW);
            table.children.append(&mut child.children);
        } else {
            table.children.push(child);
        }
    }
}

/// Removes the first row if it is a header, and gives its titles.
fn take_header(table: &mut Node) -> Vec<String> {
    let Some(index) = table.children.iter().position(|child| child.role == Role::Row) else { return Vec::new() };
    let cells = &table.children[index].children;
    if cells.is_empty() || cells.iter().any(|cell| cell.role != Role::ColumnHeader) {
        return Vec::new();
    }
    let row = table.children.remove(index);
    let titles = row.children.iter().map(cell_label).collect();
    // Buttons that sort, and the box that ticks every row, stay.
    table.children.splice(index..index, row.children.into_iter().flat_map(|cell| cell.children));
    titles
}

/// Drops the empty rows and columns that end the corner of a spreadsheet. Required cells stay, wherever they are.
fn trim_sheet(sheet: &mut Node) {
    let is_required = |node: &Node| node.has(Traits::REQUIRED_ROW);
    let last_used_column = |row: &Node| {
        let cell = row.children.iter().rfind(|cell| !cell.text().is_empty() && !is_required(cell))?;
        Some(cell.index)
    };
    let last_column = sheet.children.iter().filter_map(last_used_column).max().unwrap_or(0);
    let last_row =
        sheet.children.iter().rfind(|row| last_used_column(row).is_some() && !is_required(row)).map(|row| row.index);

    let count_before = sheet.children.len();
    sheet.children.retain(|row| last_row.is_some_and(|last| row.index <= last) || is_required(row));
    sheet.unread += count_before - sheet.children.len();
    for kept in &mut sheet.children {
        kept.children.retain(|cell| cell.index <= last_column || is_required(cell));
        row(kept);
    }
}
