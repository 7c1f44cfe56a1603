//! Labels that destroy, send or pay.

use crate::engine::{names, slips};

/// English, German, French, Spanish, Russian, Chinese, Japanese and Korean, with `|` between entries.
const BUILT_IN: &[&str] = &[
    "delete|remove|erase|destroy|discard|wipe|purge|uninstall|overwrite|clear all|empty trash|move to trash|don't save\
     |without saving|send|submit|publish|pay|buy|purchase|checkout|check out|place order|order now|transfer|donate",
    "löschen|entfernen|verwerfen|vernichten|deinstallieren|überschreiben|leeren|in den papierkorb|nicht speichern|senden\
     |absenden|versenden|abschicken|veröffentlichen|zahlen|bezahlen|kaufen|bestellen|überweisen",
    "supprimer|effacer|détruire|retirer|désinstaller|écraser|vider|à la corbeille|ne pas enregistrer|envoyer|soumettre\
     |publier|payer|acheter|commander|transférer",
    "eliminar|borrar|suprimir|quitar|destruir|descartar|desinstalar|sobrescribir|vaciar|a la papelera|no guardar|enviar\
     |publicar|pagar|comprar|transferir|realizar pedido",
    "удалить|удаление|стереть|уничтожить|очистить|перезаписать|в корзину|не сохранять|отправить|опубликовать|оплатить\
     |заплатить|купить|заказать|перевести",
    "删除|刪除|移除|清空|销毁|銷毀|丢弃|卸载|不保存|发送|發送|傳送|提交|发布|發佈|支付|付款|购买|購買|下单|转账|轉帳",
    "削除|消去|破棄|アンインストール|保存しない|送信|送付|投稿|支払|購入|注文|送金|振込|決済",
    "삭제|제거|지우기|폐기|비우기|저장 안 함|보내기|전송|발송|제출|게시|결제|지불|구매|주문|송금|이체",
];

/// Chinese and Japanese have no spaces, and Korean joins endings to its words.
fn has_words(c: char) -> bool {
    c.is_alphanumeric()
        && !matches!(c, '\u{1100}'..='\u{11ff}' | '\u{2e80}'..='\u{9fff}' | '\u{ac00}'..='\u{d7ff}' | '\u{f900}'..='\u{faff}')
}

fn has_phrase(label: &str, phrase: &str) -> bool {
    label.match_indices(phrase).any(|(at, _)| {
        let joined_before = phrase.starts_with(has_words) && label[..at].ends_with(has_words);
        let joined_after = phrase.ends_with(has_words) && label[at + phrase.len()..].starts_with(has_words);
        !joined_before && !joined_after
    })
}

pub(super) fn is_weighty<'a>(label: &str, own: impl Iterator<Item = &'a str>) -> bool {
    let plain = |text: &str| names::normal(&text.replace(['\u{ad}', '\u{200b}'], "").replace('’', "'"));
    // An underscore may be a mnemonic or a space.
    let forms = [plain(label), plain(&label.replace(['_', '&'], ""))];
    let mut phrases = BUILT_IN.iter().flat_map(|language| language.split('|')).map(String::from).chain(own.map(plain));
    phrases.any(|phrase| forms.iter().any(|form| has_phrase(form, &phrase)))
}

/// The same for a label that OCR has read. It may have lost spaces, so a long phrase counts inside a word too.
pub(super) fn may_be_weighty<'a>(label: &str, own: impl Iterator<Item = &'a str>) -> bool {
    let own: Vec<&str> = own.collect();
    let words: Vec<String> = label.split(|c: char| !c.is_alphanumeric() && c != '|').map(slips::skeleton).collect();
    let is_in = |phrase: &str| {
        phrase.chars().count() >= 6 && slips::nearly_contains(label, phrase) || words.contains(&slips::skeleton(phrase))
    };
    is_weighty(label, own.iter().copied())
        || BUILT_IN.iter().flat_map(|language| language.split('|')).chain(own).any(is_in)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_misread_label_still_counts() {
        let weighty = |label| may_be_weighty(label, ["Post invoice"].into_iter());
        assert!(["De1ete all", "Deleteall", "Defete", "5end", "Postinvoice", "全部删除"].map(weighty) == [true; 6]);
        assert!(["Save", "Search", "Express", "Customer", "Ready", "Order saved"].map(weighty) == [false; 6]);
    }

    #[test]
    fn whole_words_count_where_the_script_has_words() {
        let weighty = |label| is_weighty(label, ["Post invoice"].into_iter());
        for label in [
            "_Delete all…",
            "De&lete",
            "Don’t Save",
            "Alle LÖSCHEN",
            "Tout supprimer",
            "Enviar ahora",
            "Удалить всё",
            "全部删除",
            "すべて削除(&D)",
            "삭제하기",
            "post  invoice",
        ] {
            assert!(weighty(label), "{label}");
        }
        for label in ["Deleted items", "Sender", "Payload", "Display", "Buyer", "Удалённые", "Post", "保存", "Save"]
        {
            assert!(!weighty(label), "{label}");
        }
    }
}
