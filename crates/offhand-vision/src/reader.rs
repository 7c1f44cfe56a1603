//! Reads pictures, with models that are loaded on first use and freed when idle.

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use offhand_core::{Deadline, Error, LogError, Result};
use parking_lot::Mutex;

use crate::bitmap::Bitmap;
use crate::controls::assemble;
use crate::ocr::{ModelFiles, Models};
use crate::recognise::Loaded;
use crate::regions::Layout;
use crate::seen::Seen;

/// A larger picture is refused.
const MAX_PIXELS: usize = 40_000_000;

/// The models, and when they were last used.
type Slot = Mutex<Option<(Arc<Loaded>, Instant)>>;

/// Turns pictures into elements. It loads its models on first use, and frees them once it has been idle.
pub struct Reader {
    loaded: Arc<Slot>,
    idle: Duration,
    freed: fn(),
}

impl Reader {
    /// `freed` is called after the models have been dropped.
    pub fn new(idle: Duration, freed: fn()) -> Self {
        Self { loaded: Arc::default(), idle, freed }
    }

    /// Whether the models are in memory.
    pub fn is_loaded(&self) -> bool {
        self.loaded.lock().is_some()
    }

    fn load(&self, files: &ModelFiles) -> Result<Arc<Loaded>> {
        let mut slot = self.loaded.lock();
        let loaded = match slot.as_ref().filter(|(loaded, _)| loaded.models.files == *files) {
            Some((loaded, _)) => loaded.clone(),
            None => Arc::new(Loaded::new(Models::load(files)?)),
        };
        if slot.replace((loaded.clone(), Instant::now())).is_none() {
            let slot = Arc::downgrade(&self.loaded);
            let idle = self.idle;
            let freed = self.freed;
            // Without the thread they stay loaded.
            std::thread::Builder::new()
                .name("models".into())
                .spawn(move || free_when_idle(&slot, idle, freed))
                .or_log("start the thread that frees the OCR models");
        }
        Ok(loaded)
    }

    /// What a picture shows. After a timeout the next call goes on where this one stopped.
    pub fn read(&self, files: &ModelFiles, bitmap: &Bitmap, deadline: Deadline) -> Result<Vec<Seen>> {
        if bitmap.pixels.len() > MAX_PIXELS {
            return Err(Error::unsupported("the window has over 40 million pixels", "make it smaller"));
        }
        let loaded = self.load(files)?;
        let layout = Layout::of(bitmap);
        let pieces = rten::thread_pool().run(|| loaded.pieces(&layout, deadline))?;
        tracing::debug!(faces = layout.faces.len(), pieces = pieces.len(), "read a picture");
        Ok(assemble(&layout, pieces))
    }
}

fn free_when_idle(slot: &Weak<Slot>, idle: Duration, freed: fn()) {
    while let Some(slot) = slot.upgrade() {
        let mut loaded = slot.lock();
        let left = loaded.as_ref().and_then(|(_, used)| idle.checked_sub(used.elapsed()));
        let Some(left) = left else {
            *loaded = None;
            tracing::debug!("freed the idle OCR models");
            return freed();
        };
        drop(loaded);
        // Nothing can make them idle sooner.
        std::thread::sleep(left);
    }
}

#[cfg(test)]
mod tests {
    use offhand_core::{Code, Rect, Role};
    use proptest::prelude::*;

    use super::*;
    use crate::bitmap::Rgb;
    use crate::bitmap::tests::{filled, paint};
    use crate::controls::Piece;
    use crate::lines::{Cluster, cluster, remove_caret};
    use crate::marks::Sheet;

    fn files() -> ModelFiles {
        let folder = std::env::var_os("OFFHAND_TEST_MODELS")
            .expect("scripts/test unpacks the OCR models and names their folder");
        let folder = std::path::Path::new(&folder);
        ModelFiles {
            detector: folder.join("PP-OCRv6_det_small.onnx"),
            recognisers: vec![folder.join("PP-OCRv6_rec_small.onnx")],
        }
    }

    /// Numbers in white on dark tags.
    fn numbered(numbers: &[u64]) -> Bitmap {
        let mut sheet = Sheet::on(filled(160, 100, [255; 3]));
        sheet.marks(
            &(0..).zip(numbers).map(|(row, number)| (Rect::new(20, 20 + 40 * row, 0, 0), *number)).collect::<Vec<_>>(),
        );
        sheet.finish()
    }

    fn names(seen: Result<Vec<Seen>>) -> Vec<String> {
        seen.expect("a reading").into_iter().map(|seen| seen.name).filter(|name| !name.is_empty()).collect()
    }

    #[test]
    fn only_a_line_that_has_changed_is_recognised_and_idle_models_are_freed() {
        static FREED: (Mutex<bool>, parking_lot::Condvar) = (Mutex::new(false), parking_lot::Condvar::new());
        let long = Deadline::after(Duration::from_secs(600));
        let none = Deadline::after(Duration::ZERO);
        let reader = Reader::new(Duration::from_secs(600), || {});
        assert!(!reader.is_loaded());
        assert_eq!(names(reader.read(&files(), &numbered(&[12345, 67890]), long)), ["12345", "67890"]);
        // With no time for the model, a line can come only from memory.
        assert_eq!(names(reader.read(&files(), &numbered(&[12345]), none)), ["12345"]);
        assert_eq!(reader.read(&files(), &numbered(&[12346]), none).map_err(|error| error.code), Err(Code::Timeout));

        let reader = Reader::new(Duration::ZERO, || {
            *FREED.0.lock() = true;
            FREED.1.notify_all();
        });
        assert_eq!(names(reader.read(&files(), &numbered(&[2468]), long)), ["2468"]);
        FREED.1.wait_while_for(&mut FREED.0.lock(), |freed| !*freed, Duration::from_secs(60));
        assert!(!reader.is_loaded());
    }

    #[test]
    fn a_recogniser_that_lists_no_characters_takes_them_from_the_settings_beside_it() {
        // The list is the last thing in the file, as a field of 4 bytes, its key of 11, and its text behind 4 more.
        let mut bytes = std::fs::read(&files().recognisers[0]).expect("the model");
        let key = bytes.windows(11).rposition(|part| part == b"\n\tcharacter").expect("its list");
        let listed = String::from_utf8(bytes.split_off(key + 15)).expect("text");
        bytes.truncate(key - 4);

        let folder = tempfile::tempdir().expect("a folder");
        let model = folder.path().join("rec.onnx");
        std::fs::write(&model, bytes).expect("a copy");
        let files = ModelFiles { recognisers: vec![model.clone()], ..files() };
        let reader = Reader::new(Duration::from_secs(600), || {});
        let read = || reader.read(&files, &numbered(&[13579]), Deadline::after(Duration::from_secs(600)));
        assert!(read().is_err_and(|error| error.message.contains("rec.yml")));

        // Only signs and digits are quoted there.
        let mut settings = String::from("PostProcess:\n  name: CTCLabelDecode\n  character_dict:\n");
        for character in listed.lines() {
            let is_plain = !character.is_ascii() || character.chars().all(char::is_alphabetic);
            let item = if is_plain { character.to_owned() } else { format!("'{}'", character.replace('\'', "''")) };
            settings += &format!("  - {item}\n");
        }
        std::fs::write(model.with_extension("yml"), settings).expect("the settings");
        assert_eq!(names(read()), ["13579"]);
    }

    #[test]
    fn text_on_a_texture_is_found_by_the_detector() {
        let mut picture = numbered(&[90210]).crop(Rect::new(0, 0, 96, 48)).scaled(2.5);
        let mut seed = 1_u32;
        for pixel in &mut picture.pixels {
            seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            *pixel = pixel.map(|channel| channel / 4 * 3 + (seed >> 26) as u8);
        }
        let seen =
            Reader::new(Duration::ZERO, || {}).read(&files(), &picture, Deadline::after(Duration::from_secs(600)));
        assert_eq!(names(seen), ["90210"]);
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn all_that_is_made_of_any_picture_lies_within_it(
            (width, height) in (0..120, 0..90),
            boxes in prop::collection::vec((-5..120, -5..90, 1..70, 1..50, any::<Rgb>()), 0..30),
        ) {
            let mut picture = filled(width, height, [240; 3]);
            boxes.into_iter().for_each(|(x, y, width, height, color)| paint(&mut picture, Rect::new(x, y, width, height), color));
            let layout = Layout::of(&picture);
            let (lines, figures) = cluster(&layout);
            let piece = |cluster: &Cluster| {
                remove_caret(&mut cluster.cut_out(&layout), cluster.paper());
                let seen = Seen { role: Role::Image, area: cluster.area, shape: cluster.shape(&layout), ..Seen::default() };
                Piece { ground: Some(cluster.ground()), seen }
            };
            for seen in assemble(&layout, lines.iter().chain(&figures).map(piece).collect()) {
                prop_assert_eq!(seen.area.intersect(picture.area()), Some(seen.area));
            }
        }
    }
}
