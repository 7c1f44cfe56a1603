//! What kind of thing an element is, under ARIA's names on every system.

macro_rules! roles {
    ($($variant:ident $name:literal,)*) => {
        /// What kind of thing an element is.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[allow(missing_docs)]
        pub enum Role {
            /// A wrapper with no meaning of its own.
            #[default]
            Generic,
            $($variant,)*
        }

        impl Role {
            /// Every role.
            pub const ALL: &[Self] = &[Self::Generic, $(Self::$variant,)*];

            /// Its name in output and in selectors.
            pub fn name(self) -> &'static str {
                match self {
                    Self::Generic => "generic",
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

roles! {
    Alert "alert",
    Button "button",
    Canvas "canvas",
    Cell "cell",
    CheckBox "checkbox",
    ColumnHeader "columnheader",
    ComboBox "combobox",
    Dialog "dialog",
    Document "document",
    Group "group",
    Heading "heading",
    Image "img",
    Link "link",
    List "list",
    ListBox "listbox",
    ListItem "listitem",
    Menu "menu",
    MenuBar "menubar",
    MenuItem "menuitem",
    MenuItemCheckBox "menuitemcheckbox",
    MenuItemRadio "menuitemradio",
    Meter "meter",
    Option "option",
    Paragraph "paragraph",
    ProgressBar "progressbar",
    Radio "radio",
    Row "row",
    RowHeader "rowheader",
    ScrollBar "scrollbar",
    Separator "separator",
    Slider "slider",
    SpinButton "spinbutton",
    Status "status",
    Switch "switch",
    Tab "tab",
    Table "table",
    TabList "tablist",
    Text "text",
    TextBox "textbox",
    ToolBar "toolbar",
    Tooltip "tooltip",
    Tree "tree",
    TreeItem "treeitem",
    Window "window",
}

impl Role {
    /// The role of this name, in any case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|role| role.name().eq_ignore_ascii_case(name))
    }

    /// Holds a value and takes its name from a label.
    pub fn is_field(self) -> bool {
        matches!(self, Self::TextBox | Self::SpinButton | Self::ComboBox | Self::Slider | Self::Switch)
    }

    /// An entry of a menu.
    pub fn is_menu_item(self) -> bool {
        matches!(self, Self::MenuItem | Self::MenuItemCheckBox | Self::MenuItemRadio)
    }

    /// Is on or off.
    pub fn is_checkable(self) -> bool {
        matches!(self, Self::CheckBox | Self::Radio | Self::Switch | Self::MenuItemCheckBox | Self::MenuItemRadio)
    }

    /// Does something when clicked, and takes its name from what is written on it.
    pub fn is_pressable(self) -> bool {
        self.is_checkable() || matches!(self, Self::Button | Self::Link | Self::MenuItem)
    }

    /// One of the choices in a container.
    pub fn is_item(self) -> bool {
        matches!(self, Self::Row | Self::ListItem | Self::Option | Self::TreeItem | Self::Tab)
    }

    /// A part of a row.
    pub fn is_cell(self) -> bool {
        matches!(self, Self::Cell | Self::ColumnHeader | Self::RowHeader)
    }

    /// Holds rows or items, possibly very many.
    pub fn is_collection(self) -> bool {
        matches!(self, Self::Table | Self::Tree | Self::List | Self::ListBox)
    }

    /// Something that a person operates.
    pub fn is_control(self) -> bool {
        self.is_field() || self.is_pressable() || self.is_item()
    }
}
