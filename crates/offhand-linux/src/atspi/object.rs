//! Typed calls on one accessible object.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::try_join_all;
use offhand_core::{NodeId, Point, Rect, Role};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::zvariant::{DynamicType, OwnedValue, Type};

use super::app::{App, Properties};
use super::ids::{self, ROOT, Reference, count, node_id, to_i32};
use super::transport::{Answer, CallError, CallResult, Method};
use crate::accessible::interfaces::{ACCESSIBLE, ACTION, COMPONENT, PROPERTIES, TABLE};
use crate::accessible::{RawStates, roles};
use crate::toolkits::{Coordinates, Toolkit};

/// `AtspiCoordType`: what a position is measured from.
pub(super) const FROM_SCREEN: u32 = 0;
pub(super) const FROM_WINDOW: u32 = 1;

const MAX_ACTIONS: usize = 12;
const MAX_RELATED: usize = 8;

/// An accessible object.
#[derive(Clone)]
pub(super) struct Object {
    pub app: Arc<App>,
    pub id: NodeId,
}

/// Makes a call only if it is wanted, so that it can stand among others that are made at once.
pub(super) async fn only_if<T: Default>(wanted: bool, call: impl Future<Output = CallResult<T>>) -> CallResult<T> {
    if wanted { call.await } else { Ok(T::default()) }
}

impl Object {
    pub fn new(app: &Arc<App>, id: NodeId) -> Self {
        Self { app: app.clone(), id }
    }

    /// The app's own object, whose children are its top levels.
    pub fn root(app: &Arc<App>) -> Self {
        Self::new(app, node_id(&app.name, ROOT))
    }

    /// The object that an id stands for.
    pub async fn open(app: &Arc<App>, id: &NodeId) -> Answer<Self> {
        let mut object = Self::new(app, id.clone());
        if let Some(position) = ids::cell_position(id) {
            return object.call_for_object(TABLE, "GetAccessibleAt", &position).await;
        }
        for index in ids::child_indices(id) {
            let Some(child) = object.child(index).await? else { return Ok(None) };
            object = child;
        }
        Ok(Some(object))
    }

    pub fn toolkit(&self) -> &'static Toolkit {
        self.app.toolkit
    }

    /// The object that a reply names, unless it is the null object.
    pub fn follow(&self, (name, path): &Reference) -> Option<Self> {
        if name.is_empty() || path.ends_with("/null") {
            return None;
        }
        Some(Self::new(&self.app, node_id(name, path)))
    }

    pub async fn call<B, R>(&self, interface: &str, member: &str, body: &B) -> Answer<R>
    where
        B: Serialize + DynamicType,
        R: DeserializeOwned + Type,
    {
        let (destination, path) = ids::split(&self.id);
        match self.app.call(Method { destination, path, interface, member }, body).await {
            // An embedded web view may end while its app runs on.
            Err(CallError::Gone) if !self.app.owns(&self.id) => Ok(None),
            answer => answer,
        }
    }

    /// A call that answers with another object.
    pub async fn call_for_object<B>(&self, interface: &str, member: &str, body: &B) -> Answer<Self>
    where
        B: Serialize + DynamicType,
    {
        Ok(self.call(interface, member, body).await?.and_then(|reference| self.follow(&reference)))
    }

    pub async fn get<T: TryFrom<OwnedValue>>(&self, interface: &str, property: &str) -> Answer<T> {
        let value: Option<OwnedValue> = self.call(PROPERTIES, "Get", &(interface, property)).await?;
        Ok(value.and_then(|value| value.try_into().ok()))
    }

    /// Its role as AT-SPI numbers it.
    pub async fn role(&self) -> Answer<u32> {
        let role = self.reported_role().await?;
        let may_be_text = role == Some(roles::DOCUMENT_FRAME) && self.toolkit().tree.documents_are_frames;
        Ok(if may_be_text && self.holds_paragraphs().await? { Some(roles::DOCUMENT_TEXT) } else { role })
    }

    async fn reported_role(&self) -> Answer<u32> {
        self.call(ACCESSIBLE, "GetRole", &()).await
    }

    async fn holds_paragraphs(&self) -> CallResult<bool> {
        // Tables, pictures and a page's header may come first.
        const MAX_LOOKS: usize = 20;
        for index in 0..self.child_count().await?.min(MAX_LOOKS) {
            let Some(child) = self.child(index).await? else { break };
            if matches!(child.reported_role().await?.map(roles::shared), Some(Role::Paragraph | Role::Heading)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub async fn shared_role(&self) -> Answer<Role> {
        Ok(self.role().await?.map(roles::shared))
    }

    /// None once the object has gone.
    pub async fn states(&self) -> Answer<RawStates> {
        let words: Option<Vec<u32>> = self.call(ACCESSIBLE, "GetState", &()).await?;
        Ok(words.map(|words| RawStates::from_words(&words)).filter(|states| !states.contains(RawStates::DEFUNCT)))
    }

    /// Whether it has all of these states.
    pub async fn is(&self, wanted: RawStates) -> CallResult<bool> {
        Ok(self.states().await?.is_some_and(|states| states.contains(wanted)))
    }

    pub async fn name(&self) -> CallResult<String> {
        Ok(self.get(ACCESSIBLE, "Name").await?.unwrap_or_default())
    }

    pub async fn description(&self) -> CallResult<String> {
        Ok(self.get(ACCESSIBLE, "Description").await?.unwrap_or_default())
    }

    pub async fn child_count(&self) -> CallResult<usize> {
        Ok(count(self.get(ACCESSIBLE, "ChildCount").await?))
    }

    pub async fn parent(&self) -> Answer<Self> {
        Ok(self.get::<Reference>(ACCESSIBLE, "Parent").await?.and_then(|reference| self.follow(&reference)))
    }

    pub async fn properties(&self) -> CallResult<Properties> {
        if !self.toolkit().tree.answers_get_all {
            let (name, description, automation_id, child_count) = tokio::try_join!(
                self.name(),
                self.description(),
                self.get(ACCESSIBLE, "AccessibleId"),
                self.child_count()
            )?;
            return Ok(Properties { name, description, automation_id: automation_id.unwrap_or_default(), child_count });
        }
        let mut all: HashMap<String, OwnedValue> =
            self.call(PROPERTIES, "GetAll", &ACCESSIBLE).await?.unwrap_or_default();
        let child_count = count(all.remove("ChildCount").and_then(|value| value.try_into().ok()));
        let mut text = |key| all.remove(key).and_then(|value| value.try_into().ok()).unwrap_or_default();
        Ok(Properties {
            name: text("Name"),
            description: text("Description"),
            automation_id: text("AccessibleId"),
            child_count,
        })
    }

    pub async fn interfaces(&self) -> CallResult<Vec<String>> {
        Ok(self.call(ACCESSIBLE, "GetInterfaces", &()).await?.unwrap_or_default())
    }

    pub async fn offers(&self, interface: &str) -> CallResult<bool> {
        Ok(self.interfaces().await?.iter().any(|offered| offered == interface))
    }

    pub async fn attributes(&self) -> CallResult<HashMap<String, String>> {
        Ok(self.call(ACCESSIBLE, "GetAttributes", &()).await?.unwrap_or_default())
    }

    pub async fn child(&self, index: usize) -> Answer<Self> {
        self.call_for_object(ACCESSIBLE, "GetChildAtIndex", &to_i32(index)).await
    }

    /// Every child with its index. Check the count first: a spreadsheet has two billion and dies listing them.
    pub async fn indexed_children(&self) -> CallResult<Vec<(usize, Self)>> {
        let all: Vec<Reference> = self.call(ACCESSIBLE, "GetChildren", &()).await?.unwrap_or_default();
        Ok(all.iter().enumerate().filter_map(|(index, child)| Some((index, self.follow(child)?))).collect())
    }

    /// The first `max` children, of an object that is known not to have very many.
    pub async fn first_children(&self, max: usize) -> CallResult<Vec<Self>> {
        Ok(self.indexed_children().await?.into_iter().take(max).map(|(_, child)| child).collect())
    }

    /// Its children, or none if it has more than `max`.
    pub async fn children_if_at_most(&self, max: usize) -> CallResult<Vec<Self>> {
        if self.child_count().await? > max {
            return Ok(Vec::new());
        }
        self.first_children(max).await
    }

    pub async fn cell(&self, row: usize, column: usize) -> Answer<Self> {
        self.call_for_object(TABLE, "GetAccessibleAt", &(to_i32(row), to_i32(column))).await
    }

    /// What lies inside it at a point of the screen.
    pub async fn object_at(&self, point: Point) -> Answer<Self> {
        self.call_for_object(COMPONENT, "GetAccessibleAtPoint", &(point.x, point.y, FROM_SCREEN)).await
    }

    /// Where the toolkit says it is, in the toolkit's units and coordinates.
    pub async fn extents(&self) -> Answer<Rect> {
        let origin = match self.toolkit().windows.coordinates {
            Coordinates::Screen => FROM_SCREEN,
            Coordinates::Window => FROM_WINDOW,
        };
        let extents: Option<((i32, i32, i32, i32),)> = self.call(COMPONENT, "GetExtents", &origin).await?;
        Ok(extents.map(|((x, y, width, height),)| Rect::new(x, y, width, height)))
    }

    /// The names of its actions, by index. `GetActions` is blank on Chromium and can abort other apps.
    pub async fn actions(&self) -> CallResult<Vec<String>> {
        self.first_actions(MAX_ACTIONS).await
    }

    pub async fn first_actions(&self, max: usize) -> CallResult<Vec<String>> {
        let count = count(self.get(ACTION, "NActions").await?).min(max);
        try_join_all((0..count).map(|index| self.action_name(index))).await
    }

    pub async fn action_name(&self, index: usize) -> CallResult<String> {
        Ok(self.call(ACTION, "GetName", &to_i32(index)).await?.unwrap_or_default())
    }

    pub async fn labels(&self) -> CallResult<Vec<NodeId>> {
        const LABELLED_BY: u32 = 2;
        self.related(LABELLED_BY).await
    }

    pub async fn related(&self, relation: u32) -> CallResult<Vec<NodeId>> {
        let relations: Vec<(u32, Vec<Reference>)> =
            self.call(ACCESSIBLE, "GetRelationSet", &()).await?.unwrap_or_default();
        let others = relations.iter().filter(|(kind, _)| *kind == relation).flat_map(|(_, others)| others);
        Ok(others.take(MAX_RELATED).map(|(name, path)| node_id(name, path)).collect())
    }
}
