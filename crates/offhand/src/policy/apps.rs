//! App names: how a profile's patterns match them, and those that are always closed.

use offhand_core::Window;

use crate::text::names;

/// Password and clipboard managers, credential prompts and offhand itself. No profile opens these.
pub(crate) const DENIED: &[&str] = &[
    "offhand",
    "keepass*",
    "bitwarden*",
    "1password*",
    "enpass*",
    "lastpass*",
    "dashlane*",
    "nordpass*",
    "proton*pass*",
    "keeper*password*",
    "passwordsafe",
    "pwsafe",
    "qtpass",
    "revelation",
    "buttercup*",
    "secrets",
    "gnome-secrets",
    "seahorse",
    "kwallet*",
    "ksecretd",
    "pinentry*",
    "gcr-prompter",
    "*polkit*",
    "*policykit*",
    "*askpass*",
    "kdesu*",
    "gksu*",
    "nm-applet",
    "credentialuibroker",
    "consent",
    "securityagent",
    "keychain access",
    "passwords",
    "passwordsmenubarextra",
    "loginwindow",
    "coreautha",
    // Clipboard managers show what every other app has copied.
    "copyq",
    "klipper",
    "parcellite",
    "clipit",
    "diodon",
    "gpaste*",
    "xfce4-clipman*",
    "qlipper",
    "ditto",
    "maccy",
    // The frame of a Store app goes by this name only where its app cannot be told.
    "applicationframehost",
    // These two ask the person to grant an app a right on macOS.
    "usernotificationcenter",
    "universalaccessauthwarn",
];

/// Terminals and run dialogs, which would give an MCP client a shell.
pub(crate) const SHELLS: &[&str] = &[
    "*terminal*",
    "*xterm",
    "*rxvt*",
    "konsole",
    "yakuake",
    "kgx",
    "ptyxis*",
    "alacritty",
    "kitty",
    "foot",
    "footclient",
    "wezterm*",
    "ghostty",
    "tilix",
    "terminator",
    "terminology",
    "guake",
    "tilda",
    "sakura",
    "st",
    "stterm",
    "roxterm",
    "mlterm",
    "eterm",
    "cool-retro-term",
    "blackbox",
    "warp",
    "tabby",
    "hyper",
    "putty",
    "gmrun",
    "krunner",
    "xfrun4",
    "xfce4-appfinder",
    "lxqt-runner",
    "rofi",
    "dmenu*",
    "ulauncher",
    "albert",
    "synapse",
    "kupfer",
    "cmd",
    "powershell",
    "pwsh",
    "powershell_ise",
    "mintty",
    "conemu*",
    "openconsole",
    "wsl",
    "conhost",
    // It has the Run box, and its address bar runs commands.
    "explorer",
    "iterm*",
    "spotlight",
    "script editor",
    "automator",
    "shortcuts",
    "alfred",
    "raycast",
];

/// What a profile can call an app.
#[derive(Clone, Copy)]
pub(crate) struct AppNames<'a> {
    /// Its executable or script.
    pub program: &'a str,
    /// The id of its Flatpak app or snap.
    pub package: Option<&'a str>,
}

impl<'a> AppNames<'a> {
    pub fn of(window: &'a Window) -> Self {
        Self { program: &window.app, package: window.package.as_deref() }
    }

    /// For an app of which only one name is known.
    pub fn only(name: &'a str) -> Self {
        Self { program: name, package: None }
    }

    fn all(self) -> impl Iterator<Item = &'a str> {
        std::iter::once(self.program).chain(self.package)
    }

    /// Whether a pattern that grants something means this app.
    pub fn fit(self, pattern: &str) -> bool {
        self.all().any(|name| app_matches(pattern, name))
    }

    /// Whether a pattern that forbids something does. There `bitwarden` also means `com.bitwarden.desktop`.
    pub fn resemble(self, pattern: &str) -> bool {
        self.fit(pattern) || self.all().filter_map(product_in_id).any(|product| app_matches(pattern, product))
    }
}

/// The part of an id such as `org.example.Editor` that names the product.
fn product_in_id(id: &str) -> Option<&str> {
    const GENERIC: [&str; 4] = ["app", "application", "client", "desktop"];
    let is_id = id.split('.').count() >= 3 && !id.contains(['/', '\\']);
    id.rsplit('.').find(|part| !GENERIC.contains(&part.to_lowercase().as_str())).filter(|_| is_id)
}

/// Whether an app's name fits a pattern. Either may have a folder or an extension that the other lacks.
pub(crate) fn app_matches(pattern: &str, app: &str) -> bool {
    let pattern = lowercase_file_name(pattern);
    let app = lowercase_file_name(app);
    names::glob(&pattern, &app) || names::glob(without_extension(&pattern), without_extension(&app))
}

fn lowercase_file_name(path: &str) -> String {
    path.trim().rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase()
}

fn without_extension(name: &str) -> &str {
    const EXTENSIONS: &[&str] = &[".exe", ".bin", ".py", ".jar", ".sh", ".appimage", ".real"];
    EXTENSIONS.iter().find_map(|extension| name.strip_suffix(extension)).unwrap_or(name)
}

/// A program's name without `.exe`, in whichever case.
pub(crate) fn without_exe(name: &str) -> &str {
    name.rsplit_once('.').filter(|(_, extension)| extension.eq_ignore_ascii_case("exe")).map_or(name, |(stem, _)| stem)
}

/// Whether two paths name one file by their spelling. Windows ignores case, and takes either slash.
pub(crate) fn is_same_path(one: &str, other: &str) -> bool {
    let plain = |path: &str| path.to_lowercase().replace('/', "\\");
    if cfg!(windows) { plain(one) == plain(other) } else { one == other }
}
