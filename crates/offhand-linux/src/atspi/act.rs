//! Actions through AT-SPI. Toolkits answer true whether or not anything happened, so the engine reads back.

use std::cell::Cell;
use std::ops::Range;
use std::time::Duration;

use futures_util::StreamExt;
use offhand_core::{Action, Deadline, Delivery, NodeId, Result, Role};
use serde::Serialize;
use zbus::Message;
use zbus::zvariant::{DynamicType, Value};

use super::flow::Flow;
use super::object::{
    ACCESSIBLE, ACTION, COMPONENT, EDITABLE_TEXT, Gone, Object, PROPERTIES, SELECTION, TABLE, TEXT, VALUE, count,
    split, wire,
};
use super::roles::{self, RawStates};
use super::text::{self, Units};
use super::{Atspi, Fault, scroll, stale};
use crate::toolkit::Toolkit;

/// The names under which toolkits offer a plain click, best first.
const CLICKS: &[&str] =
    &["click", "press", "toggle", "check", "uncheck", "jump", "select", "open", "showmenu", "activate"];

/// An element about to be acted on.
struct Target<'a> {
    object: Object,
    role: Role,
    states: RawStates,
    interfaces: Vec<String>,
    /// Set as a call that changes something leaves.
    sent: &'a Cell<bool>,
}

impl Atspi {
    pub fn act(&self, node: &NodeId, action: &Action, deadline: Deadline) -> Result<Delivery> {
        let sent = Cell::new(false);
        let outcome = self.on(node, deadline, async |object| match aim(object, action).await? {
            Some((object, action)) => Target::new(object, &sent).await?.act(&action).await,
            None => Ok(Delivery::declined("no one part of it can do that")),
        });
        outcome.map_err(|error| if sent.get() { error.after_sending() } else { error })
    }
}

/// The object that an action goes to, which for rich text is a part of it and for scrolling a scroll bar.
async fn aim(object: Object, action: &Action) -> Result<Option<(Object, Action)>, Fault> {
    let is_text = matches!(action, Action::SetText(_) | Action::InsertText { .. } | Action::SelectText(_));
    let flow = if is_text { Flow::if_rich(&object).await? } else { None };
    // A paragraph that LibreOffice takes for empty would refuse the offset, until the caret has been in it.
    if let (Some(flow), Action::InsertText { at, .. } | Action::SelectText(Range { start: at, .. })) = (&flow, action)
        && let Some((part, own)) = flow.locate(&(*at..*at))
        && own.start > 0
        && text::length(&part).await? == Some(0)
    {
        part.call::<_, bool>(TEXT, "SetCaretOffset", &0_i32).await?;
    }
    Ok(match (action, flow) {
        (Action::SelectText(range), Some(flow)) => {
            flow.locate(range).map(|(part, range)| (part, Action::SelectText(range)))
        }
        (Action::InsertText { at, text }, Some(flow)) if !text.contains('\n') => {
            flow.locate(&(*at..*at)).map(|(part, at)| (part, Action::InsertText { at: at.start, text: text.clone() }))
        }
        (_, Some(_)) => None,
        (Action::Scroll { .. } | Action::ScrollTo(_), _) => {
            scroll::plan(&object, action).await?.map(|(bar, value)| (bar, Action::SetNumber(value)))
        }
        _ => Some((object, action.clone())),
    })
}

impl<'a> Target<'a> {
    async fn new(object: Object, sent: &'a Cell<bool>) -> Result<Self, Fault> {
        let (role, states, interfaces) = tokio::try_join!(object.role(), object.states(), object.interfaces())?;
        let (Some(role), Some(states)) = (role, states) else { return Err(stale().into()) };
        Ok(Self { object, role: roles::role(role).1, states, interfaces, sent })
    }

    fn offers(&self, interface: &str) -> bool {
        self.interfaces.iter().any(|offered| offered == interface)
    }

    async fn act(&self, action: &Action) -> Result<Delivery, Fault> {
        let (object, toolkit) = (&self.object, self.object.toolkit());
        Ok(match action {
            Action::Activate => self.click().await?,
            // GTK 4 has the action too, and does nothing on it.
            Action::Submit if toolkit == Toolkit::Gtk3 => self.named(&["activate"]).await?,
            Action::Submit => Delivery::declined("it has no action for Enter"),
            Action::Expand(_) if self.role == Role::Cell => self.named(&["expand or contract"]).await?,
            Action::Expand(_) if self.role.is_item() => Delivery::declined("it has no action to expand or collapse"),
            Action::Expand(_) => self.named(CLICKS).await?,
            Action::Reveal if toolkit.is_browser() => {
                const ANYWHERE: u32 = 6;
                self.send(COMPONENT, "ScrollTo", &ANYWHERE).await?
            }
            Action::Reveal => Delivery::declined("its toolkit cannot scroll to an element"),
            Action::Step { up } => self.step(*up).await?,
            Action::SetText(_) | Action::InsertText { .. } if toolkit == Toolkit::Firefox => {
                Delivery::declined("its toolkit ignores new text")
            }
            Action::SetText(text) | Action::InsertText { text, .. }
                if toolkit == Toolkit::Java && text.chars().any(|c| c.len_utf16() > 1) =>
            {
                Delivery::declined("its toolkit garbles such characters")
            }
            Action::SetText(text) => self.send(EDITABLE_TEXT, "SetTextContents", text).await?,
            Action::InsertText { at, text } => {
                let length = if toolkit == Toolkit::Qt { text.encode_utf16().count() } else { text.len() };
                self.send(EDITABLE_TEXT, "InsertText", &(Units::of(object).await?.native(*at), text, wire(length)))
                    .await?
            }
            Action::SelectText(range) => {
                let units = Units::of(object).await?;
                let (start, end) = (units.native(range.start), units.native(range.end));
                let selects = count(object.call(TEXT, "GetNSelections", &()).await?) > 0;
                if range.is_empty() {
                    // LibreOffice would keep the selection beside the caret.
                    if selects && toolkit == Toolkit::Gtk3 {
                        let _ = self.send(TEXT, "RemoveSelection", &0_i32).await?;
                    }
                    self.send(TEXT, "SetCaretOffset", &start).await?
                } else if selects {
                    self.send(TEXT, "SetSelection", &(0_i32, start, end)).await?
                } else {
                    self.send(TEXT, "AddSelection", &(start, end)).await?
                }
            }
            Action::SetNumber(number) => self.set_number(*number).await?,
            Action::SelectChild(index) => self.select(wire(*index)).await?,
            Action::Choose(option) => match toolkit {
                // Qt's option answers true and does nothing. GTK 4's is only highlighted.
                Toolkit::Firefox => Delivery::declined("its options commit only through keys"),
                Toolkit::Java => {
                    let index: Option<i32> =
                        Object::new(&object.app, option.clone()).call(ACCESSIBLE, "GetIndexInParent", &()).await?;
                    self.send(SELECTION, "SelectChild", &index.ok_or_else(stale)?).await?
                }
                Toolkit::Qt | Toolkit::Gtk4 => Delivery::declined("its options commit only through keys"),
                _ => Target::new(Object::new(&object.app, option.clone()), self.sent).await?.named(CLICKS).await?,
            },
            Action::Scroll { .. } | Action::ScrollTo(_) => Delivery::declined("it has no scroll bar"),
            Action::Named(name) => self.named(&[name]).await?,
        })
    }

    async fn click(&self) -> Result<Delivery, Gone> {
        let toolkit = self.object.toolkit();
        match self.role {
            // There `activate` means Enter, or a double click.
            Role::TextBox | Role::SpinButton | Role::Slider => Ok(Delivery::declined("a field has no click action")),
            _ if toolkit == Toolkit::Chromium => self.named(&[CLICKS, &["clickancestor", "dodefault"]].concat()).await,
            // A cell's `toggle` ticks it in GTK 3, and in Qt selects it or does nothing.
            Role::Cell | Role::ListItem | Role::TreeItem if toolkit == Toolkit::Qt => self.named(&["press"]).await,
            Role::Cell => self.named(&["toggle"]).await,
            // The item would run, and its menu stay open.
            role if role.is_menu_item() && toolkit == Toolkit::Qt && self.is_in_open_menu().await? => {
                Ok(Delivery::declined("its menu is open"))
            }
            _ => self.named(CLICKS).await,
        }
    }

    async fn is_in_open_menu(&self) -> Result<bool, Gone> {
        let Some(menu) = self.object.parent().await? else { return Ok(false) };
        Ok(menu.role().await? == Some(roles::POPUP_MENU)
            && menu.states().await?.is_some_and(|states| states.contains(RawStates::VISIBLE)))
    }

    /// Does the first of these actions that the element has.
    async fn named(&self, wanted: &[&str]) -> Result<Delivery, Gone> {
        let names = if self.offers(ACTION) { self.object.actions().await? } else { Vec::new() };
        let find = |wanted: &&str| names.iter().position(|name| name.eq_ignore_ascii_case(wanted));
        let Some(index) = wanted.iter().find_map(find) else {
            return Ok(Delivery::declined("its toolkit offers no action for that"));
        };
        // These show the button pressed for a while, and click only then.
        let lag = match (self.object.toolkit(), self.role) {
            (Toolkit::Gtk4, role) if role.is_pressable() => Duration::from_millis(270),
            (Toolkit::Qt, Role::Button) => Duration::from_millis(110),
            _ => Duration::ZERO,
        };
        Ok(match self.send(ACTION, "DoAction", &wire(index)).await? {
            Delivery::Sent { .. } => Delivery::Sent { lag },
            declined => declined,
        })
    }

    async fn step(&self, up: bool) -> Result<Delivery, Gone> {
        // Qt's own Increase moves by a tenth of the range.
        let get = |property| self.object.get::<f64>(VALUE, property);
        let (Some(now), step) = tokio::try_join!(get("CurrentValue"), get("MinimumIncrement"))? else {
            return Ok(Delivery::declined("it holds no number"));
        };
        match step.filter(|step| *step > 0.0) {
            Some(step) => self.set_number(if up { now + step } else { now - step }).await,
            None => Ok(Delivery::declined("it does not tell the size of its steps")),
        }
    }

    async fn set_number(&self, number: f64) -> Result<Delivery, Gone> {
        // Swing takes one, and drops it.
        if !self.offers(VALUE) || self.object.toolkit() == Toolkit::Java {
            return Ok(Delivery::declined("it takes no number"));
        }
        self.deliver(PROPERTIES, "Set", &(VALUE, "CurrentValue", Value::from(number))).await
    }

    async fn select(&self, index: i32) -> Result<Delivery, Gone> {
        if !self.offers(TABLE) || self.object.toolkit().is_browser() {
            if self.states.contains(RawStates::MULTISELECTABLE) {
                let _ = self.send(SELECTION, "ClearSelection", &()).await?;
            }
            return self.send(SELECTION, "SelectChild", &index).await;
        }
        if self.object.toolkit() == Toolkit::Java {
            let columns = self.object.get::<i32>(TABLE, "NColumns").await?.unwrap_or(1);
            let _ = self.send(SELECTION, "ClearSelection", &()).await?;
            return self.send(SELECTION, "SelectChild", &index.saturating_mul(columns)).await;
        }
        let before: Vec<i32> = self.object.call(TABLE, "GetSelectedRows", &()).await?.unwrap_or_default();
        let delivery = self.send(TABLE, "AddRowSelection", &index).await?;
        if !before.is_empty() && matches!(delivery, Delivery::Sent { .. }) {
            let after: Vec<i32> = self.object.call(TABLE, "GetSelectedRows", &()).await?.unwrap_or_default();
            for other in after.into_iter().filter(|other| *other != index).take(1000) {
                let _ = self.send(TABLE, "RemoveRowSelection", &other).await?;
            }
        }
        Ok(delivery)
    }

    async fn send<B: Serialize + DynamicType>(
        &self,
        interface: &str,
        method: &str,
        body: &B,
    ) -> Result<Delivery, Gone> {
        if !self.offers(interface) {
            return Ok(Delivery::declined("its toolkit offers no action for that"));
        }
        self.deliver(interface, method, body).await
    }

    /// Makes the call, and returns once it is answered or the app is seen to run on inside it, as in a modal dialog.
    async fn deliver<B: Serialize + DynamicType>(
        &self,
        interface: &str,
        method: &str,
        body: &B,
    ) -> Result<Delivery, Gone> {
        let (app, (name, path)) = (&self.object.app, split(&self.object.id));
        let call = Message::method_call(path, method)
            .and_then(|call| call.destination(name)?.interface(interface)?.build(body));
        let was_sent = self.sent.replace(true);
        let aside = match (call, &app.aside) {
            (Ok(call), Some(aside)) if name == app.name => aside.call(app.root(), call).await,
            _ => None,
        };
        let answer = async {
            match aside {
                Some(mut replies) => replies.next().await?.ok()?.body().deserialize::<bool>().ok(),
                None => self.object.call(interface, method, body).await.ok()?,
            }
        };
        let runs_on = async {
            tokio::time::sleep(Duration::from_millis(100)).await;
            app.root().role().await
        };
        let refused = tokio::select! {
            biased;
            answer = answer => answer == Some(false),
            _ = runs_on => false,
        };
        // An app that ends without answering has been reached too: that is what Quit does.
        self.sent.set(was_sent || !refused);
        Ok(if refused { Delivery::declined("the app refused it") } else { Delivery::SENT })
    }
}
