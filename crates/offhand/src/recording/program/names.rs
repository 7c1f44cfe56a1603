//! Names for a script's variables.

use std::collections::HashSet;

/// The keywords of both languages, and what a script uses itself.
const RESERVED: &str = "and any arguments as assert async await break case catch class console const continue \
    debugger def default del delete desktop dict do elif else enum error eval except expect export extends false \
    finally for from function global if implements import in instanceof interface is job lambda let main new \
    nonlocal not null object or os package pass print private process protected public raise return static str \
    super switch this throw true try typeof undefined var variable void while with yield";
const MAX_WORDS: usize = 3;

pub(super) fn camel_case(name: &str) -> String {
    let capitalized = |word: &str| word.get(..1).unwrap_or_default().to_uppercase() + word.get(1..).unwrap_or_default();
    let mut words = name.split('_');
    let first = words.next().unwrap_or_default().to_owned();
    first + &words.map(capitalized).collect::<String>()
}

#[derive(Default)]
pub(super) struct Names {
    /// In camel case, in which `a_1` and `a1` are one.
    taken: HashSet<String>,
}

impl Names {
    /// A new name from the first words of a text, or else from `kind`.
    pub fn fresh(&mut self, text: &str, kind: &str) -> String {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty() && word.is_ascii());
        let words = words.skip_while(|word| word.starts_with(|c: char| c.is_ascii_digit()));
        let mut stem = words.take(MAX_WORDS).collect::<Vec<_>>().join("_").to_lowercase();
        if stem.is_empty() {
            stem = kind.into();
        } else if RESERVED.split_whitespace().any(|reserved| reserved == stem) {
            stem = format!("{stem}_{kind}");
        }
        let mut name = stem.clone();
        for number in 2.. {
            if self.taken.insert(camel_case(&name)) {
                break;
            }
            name = format!("{stem}_{number}");
        }
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_free_and_valid_in_both_languages() {
        let mut names = Names::default();
        let fresh = ["Add transaction", "add-transaction", "Import", "7 Zip", "책상", "a1", "a 1"];
        assert_eq!(
            fresh.map(|text| names.fresh(text, "dialog")),
            ["add_transaction", "add_transaction_2", "import_dialog", "zip", "dialog", "a1", "a_1_2"]
        );
    }
}
