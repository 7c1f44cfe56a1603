//! `shot`: a picture of one window, or of an element in it.

use std::fmt::{self, Display};
use std::io::Cursor;
use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use image::{ImageFormat, RgbImage, imageops};
use offhand_core::{Code, Error, Frame, Rect, Result, Window, WindowKind, quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Class, Define, numbers};
use crate::client::Link;
use crate::engine::selector::Target;
use crate::engine::{Context, Search};
use crate::files;

const MAX_SIZE: u32 = 1280;

/// Take a picture of a window with its dialogs and menus, or of one element; it may be covered
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Shot {
    /// A window or element; without one, the current window or its modal dialog
    pub target: Option<String>,
    /// The name of a PNG file to keep it in
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Only this part, in pixels from the target's corner: X,Y,W,H
    #[arg(long, value_name = "X,Y,W,H")]
    pub region: Option<String>,
    /// Shrink it until its longer side has at most this many pixels (1280)
    #[arg(long, value_name = "PIXELS")]
    pub max_size: Option<u32>,
}

/// The reply to [`Shot`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Picture {
    /// The file that was written.
    pub path: PathBuf,
    /// The picture's id, which is the same for the same pixels.
    pub image: String,
    /// Its width in pixels.
    pub width: u32,
    /// Its height in pixels.
    pub height: u32,
    /// Its pixels for one of the window's.
    pub scale: f64,
    /// The window from whose corner `click --at` counts.
    pub window: String,
    /// The PNG on its way from the service, in Base64.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    png: String,
}

fn picture(frame: Frame) -> Result<RgbImage> {
    let (width, height) = (frame.area.width.unsigned_abs(), frame.area.height.unsigned_abs());
    RgbImage::from_raw(width, height, frame.rgb).ok_or_else(|| Error::internal("a frame of the wrong size"))
}

/// The window with its own dialogs and popups over it, and nothing of any other. The corner stays the window's.
fn compose(cx: &Context, window: &Window) -> Result<RgbImage> {
    let hidden = cx.hidden_areas(window)?;
    let mut canvas = picture(cx.capture(window, &hidden)?)?;
    for over in cx.family_of(window)?.iter().skip(1).filter(|over| !over.minimized) {
        let at = over.bounds.relative_to(window.bounds);
        let frame = match cx.capture(over, &hidden) {
            Err(error) if matches!(error.code, Code::WindowNotFound | Code::WindowMinimized) => continue,
            frame => picture(frame?)?,
        };
        // A list that hangs out of its window is wanted whole.
        if over.kind == WindowKind::Popup {
            let side = |own: u32, end: i32| own.max(end.clamp(0, 16_384).unsigned_abs());
            let mut larger = RgbImage::new(side(canvas.width(), at.right()), side(canvas.height(), at.bottom()));
            imageops::replace(&mut larger, &canvas, 0, 0);
            canvas = larger;
        }
        imageops::replace(&mut canvas, &frame, at.x.into(), at.y.into());
    }
    // Text that has appeared or moved in between would be in the picture.
    if !hidden.is_empty() || !cx.policy.patterns.is_empty() {
        let moved = || {
            Error::new(Code::NotActionable, "masked text moved during the shot", "run `wait --stable`, and try again")
        };
        cx.hidden_areas(window)?.iter().all(|area| hidden.contains(area)).then_some(()).ok_or_else(moved)?;
    }
    Ok(canvas)
}

impl Shot {
    /// The window to capture, and the part of it that is the target.
    fn subject(&self, cx: &Context) -> Result<(Window, Option<Rect>)> {
        let Some(target) = &self.target else {
            let window = cx.scope()?;
            return Ok((cx.family_of(&window)?.into_iter().rfind(|dialog| dialog.modal).unwrap_or(window), None));
        };
        let mut search = Search::new(target, &|at| at.bounds.is_some())?;
        if let Target::Window(number) = search.target {
            return Ok((cx.window_named(number)?, None));
        }
        let at = cx.find_one(&mut search)?;
        match at.bounds.filter(|_| at.spot().is_some() || at.window().minimized) {
            Some(bounds) => Ok((at.window().clone(), Some(bounds.relative_to(at.window().bounds)))),
            None => Err(Error::new(
                Code::NotActionable,
                format!("{} is out of view", cx.element(&at).title()),
                "try `do TARGET reveal` first",
            )),
        }
    }
}

impl Define for Shot {
    const CLASS: Class = Class::Look;
    const EXAMPLES: &[&str] = &["shot -o window.png", "shot e9 --max-size 640", "shot w1 --region 0,0,400,300"];

    fn check(&self) -> Result<()> {
        let other_kind = |path: &&PathBuf| path.extension().is_some_and(|kind| !kind.eq_ignore_ascii_case("png"));
        match self.output.as_ref().filter(other_kind) {
            Some(path) => Err(Error::invalid(
                format!("{} is not named as a PNG file", quote(&path.to_string_lossy())),
                "end its name with .png",
            )),
            None => Ok(()),
        }
    }

    fn run(&self, cx: &Context) -> Result<Picture> {
        let most = self.max_size.unwrap_or(MAX_SIZE);
        if most < 16 {
            return Err(Error::invalid("--max-size is too small", "give at least 16 pixels"));
        }
        let region = self.region.as_deref().map(|region| numbers(region, "--region", "X,Y,W,H")).transpose()?;
        let (window, part) = self.subject(cx)?;
        let canvas = compose(cx, &window)?;
        let whole = Rect::new(0, 0, canvas.width() as i32, canvas.height() as i32);
        let mut part = part.unwrap_or(whole);
        if let Some([x, y, width, height]) = region {
            part = Rect::new(part.x.saturating_add(x), part.y.saturating_add(y), width, height);
        }
        let outside = || {
            Error::invalid(
                "the region lies outside the window",
                format!("the window is {}x{}", whole.width, whole.height),
            )
        };
        let [x, y, width, height] = part
            .intersect(whole)
            .map(|at| [at.x, at.y, at.width, at.height].map(i32::unsigned_abs))
            .ok_or_else(outside)?;
        let mut image = imageops::crop_imm(&canvas, x, y, width, height).to_image();
        let scale = (f64::from(most) / f64::from(width.max(height))).min(1.0);
        if scale < 1.0 {
            let side = |side: u32| ((f64::from(side) * scale).round() as u32).max(1);
            image = imageops::resize(&image, side(width), side(height), imageops::FilterType::Triangle);
        }
        let mut png = Vec::new();
        image.write_to(&mut Cursor::new(&mut png), ImageFormat::Png).map_err(Error::internal)?;
        let digest = std::hash::BuildHasher::hash_one(
            &std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default(),
            &png,
        );
        let (width, height) = image.dimensions();
        Ok(Picture {
            path: PathBuf::new(),
            image: format!("i{:08x}", digest as u32),
            width,
            height,
            scale,
            window: cx.window_info(&window).id,
            png: BASE64_STANDARD.encode(png),
        })
    }

    fn confine(&mut self) -> Result<()> {
        self.output = self.output.as_deref().map(files::in_output_folder).transpose()?;
        Ok(())
    }

    fn call(self, link: &Link) -> Result<Picture> {
        let mut reply = link.exchange(&self, false)?;
        let png = BASE64_STANDARD.decode(std::mem::take(&mut reply.png)).map_err(Error::internal)?;
        Ok(Picture { path: files::keep_picture(self.output.as_deref(), &reply.image, &png, link.confined)?, ..reply })
    }
}

impl Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: {} {}x{}, scale {}",
            self.window,
            quote(&self.path.to_string_lossy()),
            self.width,
            self.height,
            (self.scale * 1000.0).round() / 1000.0
        )
    }
}
