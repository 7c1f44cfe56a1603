//! Actions through AT-SPI. Toolkits answer true whether or not anything happened, so the engine reads back.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use offhand_core::{Action, Deadline, Delivery, Limits, LogError, NodeId, Result, Role};
use serde::Serialize;
use zbus::message::Type;
use zbus::zvariant::{DynamicType, Value};
use zbus::{Message, MessageStream};

use super::client::Atspi;
use super::hidden_rows;
use super::ids::{self, count, to_i32};
use super::object::{Object, only_if};
use super::scroll;
use super::text::{self, RichText, Units};
use super::transport::{Answer, CallResult, means_gone};
use crate::accessible::interfaces::{ACTION, COMPONENT, EDITABLE_TEXT, PROPERTIES, SELECTION, TABLE, TEXT, VALUE};
use crate::accessible::{RawStates, roles};
use crate::errors::element_gone;
use crate::toolkits::{Control, Expansion};

/// An app that has not answered an action by now is asked whether it runs on inside it.
const ANSWER_TIME: Duration = Duration::from_millis(100);
const MAX_WINDOWS: usize = 1000;
const NO_ACTION: &str = "its toolkit offers no action for that";

impl Atspi {
    pub fn act(&self, node: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery> {
        let sent = Cell::new(false);
        let outcome = self.run_on(node, deadline, async |object| match redirect(object, action).await? {
            Some((object, action)) => Target::new(object, &sent).await?.act(&action).await,
            None => Ok(Delivery::declined("no one part of it can do that")),
        });
        outcome.map_err(|error| if sent.get() { error.after_sending() } else { error })
    }
}

/// The object that an action goes to, which for rich text is a part of it and for scrolling a scroll bar.
async fn redirect(object: Object, action: &Action) -> Answer<(Object, Action)> {
    if matches!(action, Action::Scroll { .. } | Action::ScrollTo(_)) {
        return Ok(scroll::plan(&object, action).await?.map(|(bar, value)| (bar, Action::SetNumber(value))));
    }
    if matches!(action, Action::SetText(_) | Action::InsertText { .. } | Action::SelectText(_))
        && let Some(rich) = RichText::if_rich(&object).await?
    {
        return redirect_to_part(&rich, action).await;
    }
    Ok(Some((object, action.clone())))
}

async fn redirect_to_part(rich: &RichText, action: &Action) -> Answer<(Object, Action)> {
    let (Action::InsertText { at, .. } | Action::SelectText(Range { start: at, .. })) = action else { return Ok(None) };
    let Some((part, start)) = rich.locate(&(*at..*at)) else { return Ok(None) };
    // A paragraph that is taken for empty would refuse the offset, until the caret has been in it.
    if start.start > 0 && text::length(&part).await? == Some(0) {
        text::set_caret(&part, 0).await?;
    }
    match action {
        Action::SelectText(range) => Ok(rich.locate(range).map(|(part, range)| (part, Action::SelectText(range)))),
        Action::InsertText { text, .. } if !text.contains('\n') => {
            Ok(Some((part, Action::InsertText { at: start.start, text: text.clone() })))
        }
        _ => Ok(None),
    }
}

/// Whether the app has answered with an error or with false. One that ends without answering has been reached.
fn is_refusal(reply: zbus::Result<Message>) -> bool {
    match reply {
        Ok(reply) => reply.message_type() == Type::Error || reply.body().deserialize::<bool>() == Ok(false),
        Err(zbus::Error::MethodError(name, ..)) => {
            tracing::debug!("the action was answered with {name}");
            !means_gone(&name)
        }
        Err(cause) => {
            tracing::debug!("the action got no answer: {cause}");
            false
        }
    }
}

/// An element about to be acted on.
struct Target<'a> {
    object: Object,
    role: Role,
    states: RawStates,
    interfaces: Vec<String>,
    /// Set as a call that changes something leaves.
    sent: &'a Cell<bool>,
}

impl<'a> Target<'a> {
    async fn new(object: Object, sent: &'a Cell<bool>) -> CallResult<Self> {
        let (role, states, interfaces) = tokio::try_join!(object.shared_role(), object.states(), object.interfaces())?;
        let (role, states) = role.zip(states).ok_or_else(element_gone)?;
        Ok(Self { object, role, states, interfaces, sent })
    }

    fn offers(&self, interface: &str) -> bool {
        self.interfaces.iter().any(|offered| offered == interface)
    }

    async fn is_in_page(&self) -> CallResult<bool> {
        if !self.object.toolkit().tree.shows_web_pages {
            return Ok(false);
        }
        let mut object = self.object.clone();
        for _ in 0..Limits::DEPTH {
            match tokio::try_join!(object.role(), object.parent())? {
                (Some(roles::DOCUMENT_WEB), _) => return Ok(true),
                (_, Some(parent)) => object = parent,
                (_, None) => break,
            }
        }
        Ok(false)
    }

    async fn act(&self, action: &Action) -> CallResult<Delivery> {
        let rules = &self.object.toolkit().actions;
        let multiline = self.states.contains(RawStates::MULTI_LINE);
        let control = Control { role: self.role, in_page: self.is_in_page().await?, multiline };
        if let Some(reason) = (rules.skips_handlers)(control, action) {
            return Ok(Delivery::declined(reason));
        }
        match action {
            Action::Activate => self.click().await,
            Action::Edit => self.do_first_of(rules.edits).await,
            Action::Expand(_) => self.toggle_expansion().await,
            Action::Reveal if rules.scrolls_to_element => {
                const ANYWHERE: u32 = 6;
                Ok(self.send(COMPONENT, "ScrollTo", &ANYWHERE).await)
            }
            Action::Reveal => Ok(Delivery::declined("its toolkit cannot scroll to an element")),
            Action::InsertText { at, text } => self.insert_text(*at, text).await,
            Action::SelectText(range) => self.select_text(range).await,
            Action::SetNumber(number) => Ok(self.set_number(*number).await),
            Action::SelectChild(index) => self.select_child(*index).await,
            Action::Highlight(index) if rules.selection_highlights => {
                Ok(self.send(SELECTION, "SelectChild", &to_i32(*index)).await)
            }
            Action::Choose(option) => {
                let option = Target::new(Object::new(&self.object.app, option.clone()), self.sent).await?;
                option.do_first_of(rules.clicks).await
            }
            Action::Scroll { .. } | Action::ScrollTo(_) => Ok(Delivery::declined("it has no scroll bar")),
            Action::Named(name) => self.do_first_of(&[name]).await,
            Action::SetText(_) | Action::Submit | Action::Step { .. } | Action::Highlight(_) => Ok(Delivery::Unsuited),
            Action::SelectCells { .. } | Action::SetCells { .. } => Ok(Delivery::Unsuited),
        }
    }

    async fn click(&self) -> CallResult<Delivery> {
        let rules = &self.object.toolkit().actions;
        // There `activate` means Enter, or a double click.
        if matches!(self.role, Role::TextBox | Role::SpinButton | Role::Slider) {
            return Ok(Delivery::declined("a field has no click action"));
        }
        if self.role.is_menu_item() && rules.leaves_menu_open && self.is_in_open_menu().await? {
            return Ok(Delivery::declined("its menu is open"));
        }
        self.do_first_of(rules.clicks).await
    }

    async fn is_in_open_menu(&self) -> CallResult<bool> {
        let Some(menu) = self.object.parent().await? else { return Ok(false) };
        Ok(menu.role().await? == Some(roles::POPUP_MENU) && menu.is(RawStates::VISIBLE).await?)
    }

    async fn toggle_expansion(&self) -> CallResult<Delivery> {
        let rules = &self.object.toolkit().actions;
        match rules.expansion {
            _ if self.role == Role::Cell => self.do_first_of(&["expand or contract"]).await,
            Expansion::ActionOnly(name) => self.do_first_of(&[name]).await,
            Expansion::ActionOrClick(name) if self.object.actions().await?.iter().any(|own| own == name) => {
                self.do_first_of(&[name]).await
            }
            _ if self.role.is_item() => Ok(Delivery::declined("it has no action to expand or collapse")),
            _ => self.do_first_of(rules.clicks).await,
        }
    }

    /// Does the first of these actions that the element has.
    async fn do_first_of(&self, wanted: &[&str]) -> CallResult<Delivery> {
        /// A window of GTK 4 lists its app's commands too, in no order.
        const MAX_SEARCHED: usize = 256;
        let names = only_if(self.offers(ACTION), self.object.first_actions(MAX_SEARCHED)).await?;
        let find = |wanted: &&str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        let Some(index) = wanted.iter().find_map(find) else { return Ok(Delivery::declined(NO_ACTION)) };
        match self.send(ACTION, "DoAction", &to_i32(index)).await {
            Delivery::Sent { .. } => Ok(Delivery::Sent { lag: (self.object.toolkit().actions.press_time)(self.role) }),
            declined => Ok(declined),
        }
    }

    async fn insert_text(&self, at: usize, text: &str) -> CallResult<Delivery> {
        let rules = &self.object.toolkit().text;
        if rules.garbles(text) {
            return Ok(Delivery::declined("its toolkit garbles such characters"));
        }
        let at = Units::of(&self.object).await?.native(at);
        Ok(self.send(EDITABLE_TEXT, "InsertText", &(at, text, to_i32((rules.insert_length)(text)))).await)
    }

    async fn select_text(&self, range: &Range<usize>) -> CallResult<Delivery> {
        let units = Units::of(&self.object).await?;
        let start = units.native(range.start);
        let end = units.native(range.end);
        let has_selection = count(self.object.call(TEXT, "GetNSelections", &()).await?) > 0;
        if !range.is_empty() && has_selection {
            return Ok(self.send(TEXT, "SetSelection", &(0_i32, start, end)).await);
        }
        if !range.is_empty() {
            return Ok(self.send(TEXT, "AddSelection", &(start, end)).await);
        }
        if has_selection && self.object.toolkit().text.keeps_selection {
            self.prepare(TEXT, "RemoveSelection", &0_i32).await;
            // Not every bridge passes that on.
            if count(self.object.call(TEXT, "GetNSelections", &()).await?) > 0 {
                self.prepare(TEXT, "SetSelection", &(0_i32, start, start)).await;
            }
        }
        Ok(self.send(TEXT, "SetCaretOffset", &start).await)
    }

    async fn set_number(&self, number: f64) -> Delivery {
        if !self.offers(VALUE) {
            return Delivery::declined("it takes no number");
        }
        self.deliver(PROPERTIES, "Set", &(VALUE, "CurrentValue", Value::from(number))).await
    }

    async fn select_child(&self, index: usize) -> CallResult<Delivery> {
        if let Some(rows_need_click) = self.object.toolkit().actions.rows_need_click
            && self.role.is_collection()
            && rows_need_click(&self.object.actions().await?)
        {
            return Ok(Delivery::declined("only a click or a key activates its rows"));
        }
        if self.role.is_collection() && hidden_rows::numbers_differ(&self.object, index).await? {
            return Ok(Delivery::declined("its toolkit would select another row"));
        }
        let index = to_i32(index);
        if self.offers(TABLE) {
            return Ok(self.send(TABLE, "AddRowSelection", &index).await);
        }
        if self.states.contains(RawStates::MULTISELECTABLE) {
            self.prepare(SELECTION, "ClearSelection", &()).await;
        }
        Ok(self.send(SELECTION, "SelectChild", &index).await)
    }

    /// A call on the way to the real one, which is made whatever becomes of this.
    async fn prepare<B: Serialize + DynamicType>(&self, interface: &str, member: &str, body: &B) {
        if let Delivery::Declined(reason) = self.send(interface, member, body).await {
            tracing::debug!("going on without {member}: {reason}");
        }
    }

    async fn send<B: Serialize + DynamicType>(&self, interface: &str, member: &str, body: &B) -> Delivery {
        if !self.offers(interface) {
            return Delivery::declined(NO_ACTION);
        }
        self.deliver(interface, member, body).await
    }

    /// Sends a call over a connection of its own, and gives the replies. None if the app has no socket for that.
    async fn send_directly<B>(&self, interface: &str, member: &str, body: &B) -> Option<MessageStream>
    where
        B: Serialize + DynamicType,
    {
        let app = &self.object.app;
        if !app.owns(&self.object.id) {
            return None;
        }
        let channel = app.action_channel.as_ref()?;
        let (name, path) = ids::split(&self.object.id);
        let call = Message::method_call(path, member)
            .and_then(|call| call.destination(name)?.interface(interface)?.build(body));
        let root = Object::root(app);
        let list_windows = move || {
            let root = root.clone();
            async move {
                let windows = root.children_if_at_most(MAX_WINDOWS).await.or_log("list the app's windows")?;
                Some(windows.into_iter().map(|window| window.id).collect())
            }
            .boxed()
        };
        channel.call(&call.or_log("encode an action")?, Arc::new(list_windows)).await
    }

    /// Makes the call, and returns once it is answered or the app is seen to run on inside it, as in a modal dialog.
    async fn deliver<B: Serialize + DynamicType>(&self, interface: &str, member: &str, body: &B) -> Delivery {
        let app = &self.object.app;
        let (name, path) = ids::split(&self.object.id);
        tracing::trace!("act by {interface}.{member} on {name}{path}");
        let was_sent = self.sent.replace(true);
        let direct = self.send_directly(interface, member, body).await;
        let reply = async {
            match direct {
                Some(mut replies) => replies.next().await,
                None => Some(app.bus.call_method(Some(name), path, Some(interface), member, body).await),
            }
        };
        let runs_on = async {
            tokio::time::sleep(ANSWER_TIME).await;
            Object::root(app).role().await
        };
        let is_refused = tokio::select! {
            biased;
            reply = reply => reply.is_some_and(is_refusal),
            _ = runs_on => false,
        };
        self.sent.set(was_sent || !is_refused);
        if is_refused { Delivery::declined("the app refused it") } else { Delivery::SENT }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call() -> Message {
        Message::method_call("/view", "SetCaretOffset").unwrap().build(&0).unwrap()
    }

    fn error(name: &str) -> Message {
        Message::error(&call().header(), name).unwrap().build(&"").unwrap()
    }

    #[test]
    fn an_error_or_false_is_a_refusal() {
        let unsupported = error("org.freedesktop.DBus.Error.NotSupported");
        // A direct connection hands over the message itself, and the bus an error made of it.
        assert!(is_refusal(Ok(unsupported.clone())));
        assert!(is_refusal(Err(unsupported.into())));

        let answer = |taken: bool| Message::method_return(&call().header()).unwrap().build(&taken);
        assert!(is_refusal(answer(false)));
        assert!(!is_refusal(answer(true)));
    }

    #[test]
    fn an_app_that_ends_inside_the_call_has_been_reached() {
        assert!(!is_refusal(Err(error("org.freedesktop.DBus.Error.NoReply").into())));
    }
}
