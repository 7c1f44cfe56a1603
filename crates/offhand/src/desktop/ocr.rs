//! Elements from pixels: which parts of a window are read that way, and how their elements keep their refs.

use std::time::{Duration, Instant};

use offhand_core::{Code, Deadline, Limits, LogError, Node, NodeId, Pixels, Rect, Result, Traits, Window, WindowKind};
use offhand_vision::Bitmap;

use super::call::{Call, LAST_LOOK};
use super::ocr_cache::ScanKey;
use super::ocr_nodes::{drop_known_or_masked, find_blanks, find_hidden_values, into_menu_items, to_nodes};
use super::privacy::Privacy;
use crate::models;
use crate::policy::consent;
use crate::tree::pixel_nodes::PIXEL_ID_PREFIX;

/// What a first look at a window full of text may take, unless the caller has set a timeout.
const FIRST_LOOK: Duration = Duration::from_secs(60);

/// Which pixels of a window are read.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    WholeWindow,
    /// Those of the nodes that have no tree for their content.
    Blanks,
}

/// The part of a combo box inside its border and before its arrow.
fn text_area(combo: Rect) -> Option<Rect> {
    const BORDER: i32 = 4;
    let inside = combo.grown(-BORDER);
    Some(Rect { width: inside.width - inside.height.min(24), ..inside }).filter(|area| !area.is_empty())
}

/// Adds to a tree what the window's pixels show.
pub(crate) struct Ocr<'a> {
    pub call: &'a Call<'a>,
    pub privacy: &'a Privacy<'a>,
}

impl Ocr<'_> {
    /// A window's tree, with what its pixels add. `root_is_from_pixels` is about the window that it belongs to.
    pub fn fetch(
        &self,
        window: &Window,
        limits: &Limits,
        root_is_from_pixels: bool,
        deadline: Deadline,
    ) -> Result<Node> {
        if limits.pixels == Pixels::Only {
            return self.fetch_only_pixels(window, limits, deadline);
        }
        let mut tree = self.call.platform().fetch(window, limits, deadline)?;
        if limits.pixels == Pixels::default() && self.call.platform().captures_quietly() {
            self.read_hidden_values(window, &mut tree).or_log("read the values of combo boxes from pixels");
        }

        let is_requested = limits.pixels == Pixels::Also;
        let is_unexposed_popup = root_is_from_pixels && window.kind == WindowKind::Popup && tree.children.is_empty();
        let extent = if is_requested || tree.blank.is_some() || is_unexposed_popup {
            Extent::WholeWindow
        } else {
            Extent::Blanks
        };
        let mut parts = Vec::new();
        match extent {
            Extent::WholeWindow => parts.push(&mut tree),
            Extent::Blanks => find_blanks(&mut tree, window, &mut parts),
        }
        if parts.is_empty()
            || limits.pixels == Pixels::Never
            || !is_requested && !self.call.platform().captures_quietly()
        {
            return Ok(tree);
        }

        let began = Instant::now();
        match self.add_from_pixels(window, &mut parts, extent, &[]) {
            Err(error) if !is_requested && !matches!(error.code, Code::WindowNotFound | Code::Timeout) => {
                tracing::debug!(code = %error.code, "what has no tree cannot be read from pixels either");
                for blank in parts.into_iter().filter_map(|part| part.blank.as_mut()) {
                    *blank = format!("{blank}; for its pixels, {}", error.hint);
                }
            }
            added => added?,
        }
        self.allow_for_reading(began);
        Ok(tree)
    }

    fn fetch_only_pixels(&self, window: &Window, limits: &Limits, deadline: Deadline) -> Result<Node> {
        // Pixels may show a part of what is masked, which matches nothing. The tree tells where that is.
        let mut masked_areas = Vec::new();
        if self.privacy.is_masking() {
            let mut native = self.call.platform().fetch(window, limits, deadline)?;
            self.privacy.masker().mask_tree(&mut native);
            masked_areas.extend(native.walk().skip(1).filter(|node| node.masked != 0).filter_map(|node| node.bounds));
        }
        let mut tree = Node { id: NodeId(format!("{PIXEL_ID_PREFIX}{:?}", window.id).into()), ..Node::default() };
        let began = Instant::now();
        self.add_from_pixels(window, &mut [&mut tree], Extent::WholeWindow, &masked_areas)?;
        self.allow_for_reading(began);
        Ok(tree)
    }

    /// Reads what combo boxes show, where the tree does not tell.
    fn read_hidden_values(&self, window: &Window, tree: &mut Node) -> Result<()> {
        let mut combos = Vec::new();
        find_hidden_values(tree, &mut combos);
        if combos.is_empty() {
            return Ok(());
        }
        let files = models::find(&self.call.desktop.home)?;
        let began = Instant::now();
        let cache = &self.call.desktop.ocr;
        let frame = self.call.capture(window)?;
        let captured = frame.area;
        let whole_picture = Bitmap::from(frame);
        for combo in combos {
            let Some(area) = combo.bounds.and_then(text_area).and_then(|area| area.intersect(captured)) else {
                continue;
            };
            let picture = whole_picture.crop(area.relative_to(captured));
            let key = ScanKey { window: window.id, part: Some(combo.id.clone()) };
            let parts =
                cache.scan(key, &picture, || cache.reader.read(&files, &picture, Deadline::after(FIRST_LOOK)))?;
            let texts = parts.iter().map(|(_, seen)| seen.value.as_ref().unwrap_or(&seen.name).trim());
            let text = texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(" ");
            combo.value = Some(text).filter(|text| !text.is_empty());
        }
        self.allow_for_reading(began);
        Ok(())
    }

    /// The time that pixels have taken is not the app's.
    fn allow_for_reading(&self, began: Instant) {
        if self.call.options.timeout.is_none() && began.elapsed() > LAST_LOOK {
            self.call.app_deadline.set(self.call.app_deadline.get().at_least(self.call.timeout));
        }
    }

    /// Gives each part what its pixels show, except where its tree tells that already or something is masked.
    fn add_from_pixels(
        &self,
        window: &Window,
        parts: &mut [&mut Node],
        extent: Extent,
        masked_areas: &[Rect],
    ) -> Result<()> {
        let files = models::find(&self.call.desktop.home)?;
        let cache = &self.call.desktop.ocr;
        let frame = self.call.capture(window)?;
        let is_masking = self.privacy.is_masking();
        let captured = frame.area;
        let whole_picture = Bitmap::from(frame);
        let deadline =
            if self.call.options.timeout.is_some() { self.call.next_deadline() } else { Deadline::after(FIRST_LOOK) };

        for part in parts {
            let mut key = ScanKey { window: window.id, part: None };
            let mut wanted = captured;
            if extent == Extent::Blanks {
                key.part = Some(part.id.clone());
                wanted = part.bounds.unwrap_or(captured);
            }
            let Some(area) = wanted.intersect(captured) else { continue };
            let picture = whole_picture.crop(area.relative_to(captured));
            let elements = cache.scan(key, &picture, || cache.reader.read(&files, &picture, deadline))?;

            let mut nodes = to_nodes(&elements, area, &part.id, &self.call.desktop.salt);
            drop_known_or_masked(&mut nodes, part, masked_areas);
            if window.kind == WindowKind::Popup && extent == Extent::WholeWindow {
                into_menu_items(&mut nodes);
            }
            if is_masking {
                self.mark_guarded(&mut nodes);
            }
            cache.hide_secrets(window.id, &mut nodes);
            part.children.append(&mut nodes);
            part.blank = None;
            part.traits |= Traits::FROM_PIXELS;
        }
        Ok(())
    }

    /// Notes which labels need confirmation, while they can still be read: a mask may cover all of a line.
    fn mark_guarded(&self, nodes: &mut [Node]) {
        for node in nodes {
            let guarded = self.call.policy.judge_misread(consent::Kind::Command, node.text(), None).is_some();
            if let Some(ocr) = &mut node.ocr {
                ocr.guarded = guarded;
            }
        }
    }

    /// Whether pixels can be read, for `doctor`. Their models are optional, so lacking them is no fault.
    pub fn status(&self) -> String {
        match models::find(&self.call.desktop.home) {
            Ok(files) => {
                let state = if self.call.desktop.ocr.reader.is_loaded() { "loaded" } else { "not loaded now" };
                format!("{} OCR models, {state}", 1 + files.recognisers.len())
            }
            Err(absent) => format!("no OCR models; for apps without a tree, {}", absent.hint),
        }
    }
}
