//! PP-OCR's two models: one reads a line, and one finds lines where the ground is not plain.

use std::path::{Path, PathBuf};

use image::imageops::{FilterType, resize};
use offhand_core::{Error, Rect, Result, quote};
use rten::{Model, ModelOptions};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use yaml_rust2::YamlLoader;

use crate::bitmap::{Bitmap, Rgb};

/// The height at which a line is read.
const HEIGHT: u32 = 48;
/// Longer lines are squeezed to this many pixels.
const MAX_LINE_WIDTH: u32 = 4800;
/// Larger areas are shrunk until their longer side has this many pixels.
const MAX_SIDE: f32 = 1920.0;
/// Above this confidence no other script is tried.
const SURE: f32 = 0.98;

/// Where the models are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelFiles {
    /// The one that finds lines.
    pub detector: PathBuf,
    /// The general recogniser, then those of other scripts. One that does not list its characters has a `.yml` beside it.
    pub recognisers: Vec<PathBuf>,
}

/// What a line says.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Reading {
    pub text: String,
    /// The mean over its characters, from 0 to 1.
    pub confidence: f32,
}

struct Recogniser {
    model: Model,
    /// By class, of which the first is none.
    characters: Vec<String>,
}

pub(crate) struct Models {
    pub files: ModelFiles,
    /// Most windows never need it.
    detector: std::sync::OnceLock<Result<Model>>,
    recognisers: Vec<Recogniser>,
}

fn broken(path: &Path, cause: impl std::fmt::Display) -> Error {
    let message = format!("cannot use the OCR model {}: {cause}", quote(&path.to_string_lossy()));
    Error::unsupported(message, "run `offhand models fetch`, which replaces a damaged one")
}

fn load(path: &Path) -> Result<Model> {
    tracing::debug!(model = %path.display(), "loading an OCR model");
    ModelOptions::with_all_ops().prepack_weights(true).load_file(path).map_err(|cause| broken(path, cause))
}

/// The characters of a recogniser as PaddlePaddle exports it, from its settings.
fn characters_beside(model: &Path) -> Result<Vec<String>> {
    let path = model.with_extension("yml");
    let text = std::fs::read_to_string(&path).map_err(|cause| broken(&path, cause))?;
    let documents = YamlLoader::load_from_str(&text).map_err(|cause| broken(&path, cause))?;
    let listed = documents.first().and_then(|settings| settings["PostProcess"]["character_dict"].as_vec());
    let characters = listed.and_then(|listed| listed.iter().map(|one| one.as_str().map(String::from)).collect());
    characters.ok_or_else(|| broken(&path, "it lists no characters"))
}

/// Blue, green and red planes from -1 to 1.
fn planes(image: &image::RgbImage) -> NdTensor<f32, 4> {
    let channel = |index: usize| image.pixels().map(move |pixel| f32::from(pixel[index]) / 127.5 - 1.0);
    let values: Vec<f32> = channel(2).chain(channel(1)).chain(channel(0)).collect();
    NdTensor::from_data([1, 3, image.height() as usize, image.width() as usize], values)
}

/// Greedy CTC: the likeliest class of each step, less repeats and blanks.
fn decode(scores: &[f32], characters: &[String]) -> Reading {
    let mut text = String::new();
    let mut sum = 0.0;
    let mut count = 0;
    let mut last = 0;
    for step in scores.chunks_exact(characters.len()) {
        let best = step.iter().fold(0.0, |best: f32, score| if *score > best { *score } else { best });
        let class = step.iter().position(|score| *score == best).unwrap_or(0);
        if class != 0 && class != last {
            text.push_str(&characters[class]);
            if characters[class] != " " {
                sum += best;
                count += 1;
            }
        }
        last = class;
    }
    let mut text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if text == "一" {
        text = "−".into();
    }
    // An arrow beside a label is no part of it.
    text.truncate(text.trim_end_matches(['▼', '▾', '✓', ' ']).len());
    text = text.trim_start_matches(['↔', '←', '↩', ' ']).to_owned();
    // Three dots are so narrow that one is lost.
    if text.ends_with("..") && !text.ends_with("...") {
        text.push('.');
    }
    Reading { text, confidence: sum / count.max(1) as f32 }
}

/// The general recogniser reads a script that it lacks as letters that look alike, and can be fairly sure of them.
fn better(general: Reading, special: Reading) -> Reading {
    let own_script =
        special.text.chars().filter(|c| matches!(c, '\u{400}'..='\u{52f}' | '\u{ac00}'..='\u{d7af}')).count();
    let letters = special.text.chars().filter(|c| c.is_alphabetic()).count();
    if own_script > 0
        && (special.confidence > general.confidence || 2 * own_script > letters && special.confidence > 0.9)
    {
        special
    } else {
        general
    }
}

impl Models {
    pub fn load(files: &ModelFiles) -> Result<Self> {
        let recogniser = |path: &PathBuf| {
            let model = load(path)?;
            let listed = match model.metadata().get("character") {
                Some(listed) => listed.lines().map(String::from).collect(),
                None => characters_beside(path)?,
            };
            let characters = [String::new()].into_iter().chain(listed).chain([" ".into()]).collect();
            Ok(Recogniser { model, characters })
        };
        let recognisers = files.recognisers.iter().map(recogniser).collect::<Result<_>>()?;
        Ok(Self { files: files.clone(), detector: Default::default(), recognisers })
    }

    /// Reads a line, which is given a margin of `paper` if it has been cut out without one.
    pub fn read(&self, line: &Bitmap, paper: Option<Rgb>) -> Result<Reading> {
        let framed = paper.map(|paper| {
            let tall = line.height.max(9);
            let across = tall * 2 / 5 + 1;
            let down = (tall - line.height) / 2 + (tall + 2) / 4;
            let width = line.width + 2 * across;
            let height = line.height + 2 * down;
            let mut framed = Bitmap::new(width, height, vec![paper; (width * height) as usize]);
            framed.paste(line, offhand_core::Point { x: across, y: down });
            framed
        });
        let line = framed.as_ref().unwrap_or(line);
        let width =
            (line.width as u32 * HEIGHT / line.height.max(1) as u32).next_multiple_of(8).clamp(32, MAX_LINE_WIDTH);
        let input = planes(&resize(&line.to_image(), width, HEIGHT, FilterType::CatmullRom));
        let mut best: Option<Reading> = None;
        for (own, path) in self.recognisers.iter().zip(&self.files.recognisers) {
            let scores = own.model.run_one(input.view().into(), None).map_err(|cause| broken(path, cause))?;
            let scores: NdTensor<f32, 3> = scores.try_into().map_err(|cause| broken(path, cause))?;
            if scores.size(2) != own.characters.len() {
                return Err(broken(path, "its classes and characters differ in number"));
            }
            let reading = decode(&scores.into_data(), &own.characters);
            let reading = match best.take() {
                Some(general) => better(general, reading),
                None => reading,
            };
            if best.insert(reading).confidence >= SURE {
                break;
            }
        }
        Ok(best.unwrap_or_default())
    }

    /// Where a picture has lines of text.
    pub fn find(&self, picture: &Bitmap) -> Result<Vec<Rect>> {
        let path = &self.files.detector;
        let model = self.detector.get_or_init(|| load(path)).as_ref().map_err(Clone::clone)?;
        let shrink = (MAX_SIDE / picture.width.max(picture.height) as f32).min(1.0);
        let side = |side: i32| ((side as f32 * shrink) as u32).next_multiple_of(32).max(32);
        let width = side(picture.width);
        let height = side(picture.height);
        let input = planes(&resize(&picture.to_image(), width, height, FilterType::Triangle));
        let map = model.run_one(input.into(), None).map_err(|cause| broken(path, cause))?;
        let map: NdTensor<f32, 4> = map.try_into().map_err(|cause| broken(path, cause))?;
        if map.shape() != [1, 1, height as usize, width as usize] {
            return Err(broken(path, "it is no detector"));
        }
        let map = map.into_data();
        let across = picture.width as f32 / width as f32;
        let down = picture.height as f32 / height as f32;
        let found = crate::patches::islands((width as usize, height as usize), |at| map[at] > 0.3).filter_map(|core| {
            let rows =
                (core.y..core.bottom()).map(|y| &map[(y * width as i32 + core.x) as usize..][..core.width as usize]);
            let size = (core.width * core.height) as f32;
            if core.height < 3 || rows.flatten().sum::<f32>() < 0.5 * size {
                return None;
            }
            // The model marks only the core of a line.
            let line = core.grown((0.8 * size / (core.width + core.height) as f32 + 1.0) as i32);
            let scale = |value: i32, by: f32| (value as f32 * by).round() as i32;
            let line = Rect::new(
                scale(line.x, across),
                scale(line.y, down),
                scale(line.width, across),
                scale(line.height, down),
            );
            line.intersect(picture.area())
        });
        Ok(found.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeat_counts_only_after_a_blank() {
        let characters = ["", "a", "."].map(String::from);
        let steps = [1, 1, 0, 1, 2, 0, 2].map(|class| [0, 1, 2].map(|own| if own == class { 0.8 } else { 0.1 }));
        assert_eq!(decode(steps.as_flattened(), &characters).text, "aa...");
    }

    #[test]
    fn a_recognisers_characters_come_from_its_settings_in_their_order() {
        let folder = tempfile::tempdir().unwrap();
        let characters = |settings: &str| {
            std::fs::write(folder.path().join("lines.yml"), settings).unwrap();
            characters_beside(&folder.path().join("lines.onnx"))
        };
        let listed = "PostProcess:\n  character_dict:\n  - '0'\n  - \'\'\'\'\n  - '~'\n  - y\n  - \\\n  - 저\n";
        assert_eq!(characters(listed).unwrap(), ["0", "'", "~", "y", "\\", "저"]);
        assert!(characters("PostProcess: {}").unwrap_err().message.contains("lists no characters"));
    }

    #[test]
    fn another_script_wins_over_letters_that_look_alike_and_not_over_latin() {
        let reading = |text: &str, confidence| Reading { text: text.into(), confidence };
        assert_eq!(better(reading("CoxpaHNTb", 0.95), reading("Сохранить", 0.93)).text, "Сохранить");
        assert_eq!(better(reading("对圣", 0.4), reading("저장", 0.8)).text, "저장");
        assert_eq!(better(reading("Größe", 0.9), reading("Grobe", 0.99)).text, "Größe");
    }
}
