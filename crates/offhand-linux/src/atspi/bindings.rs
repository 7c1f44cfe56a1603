//! Mnemonics and shortcuts, which each toolkit spells in its own way.

use offhand_core::Chord;

use super::object::{ACTION, Gone, Object};

/// Reads `d;<Alt>f:d;<Primary><Shift>d` as well as `Ctrl+Shift+D`. A path through menus is left out: its keys come
/// one by one.
fn parse(bindings: &str) -> impl Iterator<Item = Chord> {
    let chord =
        |binding: &str| binding.replace("<Primary>", "ctrl+").replace('<', "").replace('>', "+").parse::<Chord>().ok();
    bindings.split([';', ' ']).filter(|binding| !binding.contains(':')).filter_map(chord)
}

pub(super) async fn of(object: &Object, in_page: bool) -> Result<Vec<Chord>, Gone> {
    let own: String = object.call(ACTION, "GetKeyBinding", &0_i32).await?.unwrap_or_default();
    let declared =
        if in_page { object.attributes().await?.remove("keyshortcuts").unwrap_or_default() } else { String::new() };
    // Chromium tells an access key without the Alt that it takes.
    let own = if in_page && own.chars().count() == 1 { format!("Alt+{own}") } else { own };
    Ok(parse(&own).chain(parse(&declared)).take(8).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_toolkits_spelling_is_read() {
        let read = |bindings| super::parse(bindings).map(|chord| chord.to_string()).collect::<Vec<_>>();
        assert_eq!(read("d;<Alt>f:d;<Primary><Shift>Delete"), ["d", "ctrl+shift+delete"]);
        assert_eq!(read("Alt+D Control+D"), ["alt+d", "ctrl+d"]);
        assert!(read(";;").is_empty());
    }
}
