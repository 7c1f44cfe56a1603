//! Printing an app's text so that it cannot pass for a line, a ref, an error or a terminal code.

/// Characters that a terminal acts on, that break a line, or that hide or reorder what is shown.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

fn replace(text: &str, also: &[char]) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            c if is_unsafe(c) => out.extend(c.escape_unicode()),
            c if also.contains(&c) => out.extend(['\\', c]),
            c => out.push(c),
        }
    }
    out
}

/// Text on one line, with backslash escapes that can be undone.
pub fn escape(text: &str) -> String {
    replace(text, &['\\'])
}

/// Text on one line between double quotes.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", replace(text, &['\\', '"']))
}

/// A last guard for messages, whose parts are quoted already.
pub(crate) fn one_line(text: &str) -> String {
    replace(text, &[])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn quoted_text_ends_at_its_own_quote(chars in prop::collection::vec(any::<char>(), 0..40)) {
            let quoted = quote(&String::from_iter(chars));
            prop_assert!(!quoted.chars().any(is_unsafe));
            let bare = quoted.replace("\\\\", "").replace("\\\"", "");
            prop_assert_eq!(bare.matches('"').count(), 2);
            prop_assert!(bare.ends_with('"'));
        }
    }
}
