//! Hiding a password in a message, however a program has quoted it.

use regex::{NoExpand, Regex};

use crate::table::suspects::HIDDEN;

/// Such as `\n`, `\xe9`, `\u{2028}` or a surrogate pair. Each further quoting doubles the backslashes.
const ESCAPES: &str = r"(?:\\+(?:[abfnrtv]|[xuU]\{?[0-9a-fA-F]{1,8}\}?))+";

fn spellings_of(character: char) -> String {
    let plain = regex::escape(&character.to_string());
    if character.is_ascii_alphanumeric() { plain } else { format!(r"(?:\\*{plain}|{ESCAPES})") }
}

/// The message without the password, also where that has the escapes of JSON or of a language's strings.
pub(super) fn hide_spellings(message: &str, password: &str) -> String {
    if password.is_empty() {
        return message.to_owned();
    }
    match Regex::new(&password.chars().map(spellings_of).collect::<String>()) {
        Ok(spellings) => spellings.replace_all(message, NoExpand(HIDDEN)).into_owned(),
        // It is too long to be searched for.
        Err(_) => HIDDEN.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use offhand_core::escape;
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    #[test]
    fn pythons_spellings_are_hidden() {
        for spelt in [r"a\'b\\é😀z", r"a'b\\\xe9\U0001f600z", r"a'b\\\u00e9\ud83d\ude00z"] {
            assert_eq!(hide_spellings(&escape(&format!("no {spelt}!")), r"a'b\é😀z"), "no (hidden)!");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_password_is_hidden_however_often_it_is_quoted(middle in prop::collection::vec(any::<char>(), 0..8)) {
            let password = format!("QQ{}ZZ", String::from_iter(middle));
            let in_json = json!(password).to_string();
            for spelt in [escape(&password), escape(&in_json), escape(&json!(in_json).to_string()), password.clone()] {
                let hidden = hide_spellings(&spelt, &password);
                prop_assert!(!hidden.contains("QQ") && !hidden.contains("ZZ"), "{hidden}");
            }
        }
    }
}
