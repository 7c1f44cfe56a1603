//! The arguments of `shot`, its reply and its definition.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use offhand_core::{Error, Point, Rect, Result, Window, quote};
use offhand_vision::Bitmap;
use offhand_vision::marks::{RULERS, Sheet, sector};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::marks::marks;
use crate::behaviour::{Behaviour, Purpose};
use crate::commands::arguments::{check_png, numbers, parse_region, parse_sector};
use crate::commands::definition::Define;
use crate::commands::framing::{Subject, placed_in, screen, subject};
use crate::context::Context;
use crate::files;
use crate::ipc::link::Link;

const DEFAULT_MAX_SIZE: u32 = 1280;
/// MCP clients take no larger image.
const MAX_MCP_SIZE: u32 = 2000;

/// How much of the window is shown on each side of a point, and how large.
const POINT_MARGIN_X: i32 = 80;
const POINT_MARGIN_Y: i32 = 50;
const POINT_ZOOM: u8 = 4;
const MAX_ZOOM: u8 = 16;
const GLIMPSE_SIZE: u32 = 900;

/// Take a picture of a window or element, which may be covered
#[derive(Args, Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Shot {
    /// Without one, the current window or its modal dialog
    pub target: Option<String>,
    /// The name of a PNG file to keep it in
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Number the elements as their refs
    #[arg(long)]
    pub marks: bool,
    /// Add rulers, and sectors A1 to C3
    #[arg(long)]
    pub grid: bool,
    /// Only X,Y,W,H from the target's corner
    #[arg(long, value_name = "X,Y,W,H", group = "part")]
    pub region: Option<String>,
    /// Only this ninth, such as B2
    #[arg(long, group = "part")]
    pub sector: Option<String>,
    /// A close-up of X,Y under a crosshair
    #[arg(long, value_name = "X,Y", group = "part")]
    pub point: Option<String>,
    /// Enlarge it this many times
    #[arg(long, value_name = "N")]
    pub zoom: Option<u8>,
    /// Look inside the shot of this id
    #[arg(long, value_name = "ID", conflicts_with = "target")]
    pub image: Option<String>,
    /// All windows that you may see, where they stand
    #[arg(long, conflicts_with_all = ["target", "image", "marks"])]
    #[schemars(skip)]
    pub screen: bool,
    /// The most pixels of its longer side (1280)
    #[arg(long, value_name = "PIXELS")]
    pub max_size: Option<u32>,
}

/// The reply to [`Shot`].
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Picture {
    /// The file that was written.
    pub path: PathBuf,
    /// The picture's id, by which `click` and `drag` take points in its pixels. It is the same for the same picture.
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
    #[schemars(skip)]
    png: String,
}

/// What a picture is cut from.
struct Framing {
    /// None for the whole screen.
    window: Option<Window>,
    canvas: Bitmap,
    /// The part of the canvas to show.
    part: Rect,
    /// Where the crosshair goes.
    point: Option<Point>,
    /// The scale of the earlier shot that this one looks into, and at least 1.
    base_scale: f64,
}

impl Framing {
    /// Where an area of the canvas lies in the picture.
    fn project(&self, area: Rect, scale: f64) -> Rect {
        let area = area.relative_to(self.part);
        let scaled = |length: i32| (f64::from(length) * scale).round() as i32;
        Rect::new(scaled(area.x), scaled(area.y), scaled(area.width).max(1), scaled(area.height).max(1))
    }
}

impl Shot {
    /// A small picture of the scope as a PNG in Base64, which is kept in no file.
    pub(crate) fn thumbnail(link: &Link) -> Result<String> {
        let picture = Self { max_size: Some(GLIMPSE_SIZE), ..Self::default() }.send(link)?;
        Ok(picture.png)
    }

    fn framing(&self, cx: &Context) -> Result<Framing> {
        let earlier = self.image.as_deref().map(|id| cx.camera.image(id)).transpose()?;
        let subject = match &earlier {
            Some((image, window)) => Some(Subject { window: window.clone(), part: Some(image.part) }),
            None if self.screen => None,
            None => Some(subject(cx, self.target.as_deref())?),
        };
        let image = earlier.map(|(image, _)| image);
        let canvas = match &subject {
            Some(subject) => cx.camera.compose(&subject.window)?,
            None => screen(cx)?,
        };

        let whole = canvas.area();
        let mut part = subject.as_ref().and_then(|subject| subject.part).unwrap_or(whole);
        let mut point = None;
        if let Some(region) = &self.region {
            let region = parse_region(region)?;
            part = image.as_ref().map_or(placed_in(region, part), |image| image.area(region));
        } else if let Some(name) = &self.sector {
            part = sector(part, parse_sector(name)?);
        } else if let Some(text) = &self.point {
            let [x, y] = numbers(text, "--point", "X,Y")?;
            let center = match &image {
                Some(image) => image.point([x, y])?,
                None => Point { x: part.x.saturating_add(x), y: part.y.saturating_add(y) },
            };
            part = surroundings(center);
            point = Some(center);
        }

        let is_point_inside = point.is_none_or(|point| whole.contains(point));
        match part.intersect(whole) {
            Some(part) if is_point_inside => {
                let base_scale = image.map_or(1.0, |image| image.scale.max(1.0));
                Ok(Framing { window: subject.map(|subject| subject.window), canvas, part, point, base_scale })
            }
            _ => {
                let hint = format!("the window is {}x{}", whole.width, whole.height);
                Err(Error::invalid("that lies outside the window", hint))
            }
        }
    }

    /// The picture's pixels for one of the window's.
    fn scale(&self, framing: &Framing) -> f64 {
        let rulers = if self.grid { f64::from(RULERS.0) } else { 0.0 };
        let room = f64::from(self.max_size.unwrap_or(DEFAULT_MAX_SIZE).min(8192)) - rulers;
        let fit = room.max(16.0) / f64::from(framing.part.width.max(framing.part.height));
        // A zoom inside a zoom goes on from that one.
        let zoom = match self.zoom {
            Some(zoom) => f64::from(zoom) * framing.base_scale,
            None if framing.point.is_some() => framing.base_scale.max(POINT_ZOOM.into()),
            None => framing.base_scale,
        };
        // Whole steps keep each pixel a square.
        zoom.min(if fit >= 2.0 { fit.floor() } else { fit })
    }

    /// Scales the part, and draws the marks, the crosshair and the grid on it.
    fn annotate(&self, cx: &Context, framing: &Framing, plain: &Bitmap, scale: f64) -> Result<Bitmap> {
        let mut sheet = Sheet::on(plain.scaled(scale));
        if self.marks
            && let Some(window) = &framing.window
        {
            let shown = marks(cx, window)?.into_iter().filter(|mark| framing.part.contains(mark.area.center()));
            let projected: Vec<_> = shown.map(|mark| (framing.project(mark.area, scale), mark.number)).collect();
            sheet.marks(&projected);
        }
        if let Some(point) = framing.point {
            sheet.crosshair(framing.project(Rect::new(point.x, point.y, 1, 1), scale));
        }
        if self.grid {
            sheet.grid();
        }
        Ok(sheet.finish())
    }
}

/// What a close-up of a point shows.
fn surroundings(center: Point) -> Rect {
    let left = center.x.saturating_sub(POINT_MARGIN_X);
    let top = center.y.saturating_sub(POINT_MARGIN_Y);
    Rect::new(left, top, 2 * POINT_MARGIN_X + 1, 2 * POINT_MARGIN_Y + 1)
}

impl Define for Shot {
    const BEHAVIOUR: Behaviour = Behaviour { purpose: Purpose::Shows, ..Behaviour::LOOK };
    const EXAMPLES: &[&str] = &[
        "shot -o window.png",
        "shot --marks",
        "shot --grid",
        "shot --sector B2 --zoom 3",
        "shot --image i5d0c41aa --point 310,88",
    ];

    fn check(&self) -> Result<()> {
        if self.max_size.is_some_and(|size| size < 16) {
            return Err(Error::invalid("--max-size is too small", "give at least 16 pixels"));
        }
        if self.zoom.is_some_and(|zoom| !(1..=MAX_ZOOM).contains(&zoom)) {
            return Err(Error::invalid("that is no zoom", format!("give 1 to {MAX_ZOOM}")));
        }
        if [&self.region, &self.sector, &self.point].into_iter().flatten().count() > 1
            || self.image.is_some() && self.target.is_some()
        {
            return Err(Error::invalid(
                "the picture is described twice",
                "give one of region, sector and point, in a target or an image",
            ));
        }
        self.region.as_deref().map(parse_region).transpose()?;
        self.point.as_deref().map(|text| numbers::<2>(text, "--point", "X,Y")).transpose()?;
        self.sector.as_deref().map(parse_sector).transpose()?;
        check_png(self.output.as_ref())
    }

    fn picture(reply: &Picture) -> Option<&Path> {
        Some(&reply.path)
    }

    fn run(&self, cx: &Context) -> Result<Picture> {
        let framing = self.framing(cx)?;
        let scale = self.scale(&framing);
        let plain = framing.canvas.crop(framing.part);
        let picture = self.annotate(cx, &framing, &plain, scale)?;
        let png = picture.to_png()?;
        let image = match &framing.window {
            Some(window) => {
                let plain_png = if picture == plain { png.clone() } else { plain.to_png()? };
                cx.camera.keep_image(window, framing.part, scale, plain_png, &png)
            }
            None => format!("screen-{:08x}", picture.digest() as u32),
        };
        Ok(Picture {
            path: PathBuf::new(),
            image,
            width: picture.area().width.unsigned_abs(),
            height: picture.area().height.unsigned_abs(),
            scale,
            window: framing.window.map(|window| cx.presenter.window_info(&window).id).unwrap_or_default(),
            png: BASE64_STANDARD.encode(png),
        })
    }

    fn confine(&mut self) -> Result<()> {
        self.max_size = self.max_size.map(|size| size.min(MAX_MCP_SIZE));
        self.output = self.output.as_deref().map(files::in_output_folder).transpose()?;
        Ok(())
    }

    fn call(self, link: &Link) -> Result<Picture> {
        let mut reply = self.send(link)?;
        let png = BASE64_STANDARD.decode(std::mem::take(&mut reply.png)).map_err(Error::internal)?;
        Ok(Picture {
            path: files::keep_picture(self.output.as_deref(), &reply.image, &png, link.is_confined)?,
            ..reply
        })
    }
}

impl Display for Picture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "{}: {} {}x{}, scale {}, image {}",
            if self.window.is_empty() { "screen" } else { &self.window },
            quote(&self.path.to_string_lossy()),
            self.width,
            self.height,
            (self.scale * 1000.0).round() / 1000.0,
            self.image
        )
    }
}
