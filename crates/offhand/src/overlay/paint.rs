//! Paints the overlay's panels. It knows no system: a back end only puts the pixels on the screen.

use cosmic_text::{Attrs, Buffer, Color, FontSystem, Metrics, Shaping, SwashCache};
use offhand_core::{Monitor, Panel, Rect};
use tiny_skia::{FillRule, Paint, PathBuilder, Pixmap, Transform};

pub(crate) type Rgb = [u8; 3];

const TEXT: Rgb = [0xf2, 0xf4, 0xf7];
const BACKGROUND: Rgb = [0x1f, 0x24, 0x2c];
const BUTTON: Rgb = [0x45, 0x4d, 0x5a];
pub(crate) const BLUE: Rgb = [0x2f, 0x81, 0xf7];
pub(crate) const GREEN: Rgb = [0x4a, 0xc9, 0x6b];
pub(crate) const AMBER: Rgb = [0xf0, 0xa8, 0x2e];
pub(crate) const GREY: Rgb = [0x9a, 0xa4, 0xb1];

// Sizes, in pixels at scale 1.
const FONT_SIZE: f32 = 13.0;
const LINE_HEIGHT: f32 = 20.0;
const PADDING: f32 = 12.0;
const CORNER_RADIUS: f32 = 7.0;
const FEED_WIDTH: f32 = 480.0;
const PROMPT_WIDTH: f32 = 540.0;
const BUTTON_WIDTH: f32 = 156.0;
const BUTTON_HEIGHT: f32 = 34.0;

/// One line of the feed.
pub(crate) struct FeedLine {
    pub action: String,
    pub outcome: String,
    pub tone: Rgb,
}

/// A part of a canvas, in pixels at scale 1.
#[derive(Clone, Copy)]
struct Area {
    left: f32,
    top: f32,
    width: f32,
    height: f32,
}

/// Where a text begins, and where it is cut off, in pixels at scale 1.
struct TextPosition {
    left: f32,
    top: f32,
    right: f32,
}

/// Text that has been laid out, with its size at scale 1.
struct ShapedText {
    buffer: Buffer,
    width: f32,
    height: f32,
}

/// A panel being painted.
struct Canvas {
    pixels: Pixmap,
    scale: f32,
}

fn paint_of([red, green, blue]: Rgb, alpha: u8) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

impl Canvas {
    fn new(width: f32, height: f32, scale: f32, background: Rgb) -> Option<Self> {
        let pixels = Pixmap::new((width * scale) as u32, (height * scale) as u32)?;
        let mut canvas = Self { pixels, scale };
        canvas.fill_rounded(Area { left: 0.0, top: 0.0, width, height }, background);
        Some(canvas)
    }

    fn fill_rounded(&mut self, area: Area, colour: Rgb) {
        let Area { left, top, width, height } = area;
        let right = left + width;
        let bottom = top + height;
        let mut path = PathBuilder::new();
        path.move_to(left + CORNER_RADIUS, top);
        path.line_to(right - CORNER_RADIUS, top);
        path.quad_to(right, top, right, top + CORNER_RADIUS);
        path.line_to(right, bottom - CORNER_RADIUS);
        path.quad_to(right, bottom, right - CORNER_RADIUS, bottom);
        path.line_to(left + CORNER_RADIUS, bottom);
        path.quad_to(left, bottom, left, bottom - CORNER_RADIUS);
        path.line_to(left, top + CORNER_RADIUS);
        path.quad_to(left, top, left + CORNER_RADIUS, top);
        if let Some(path) = path.finish() {
            let scaling = Transform::from_scale(self.scale, self.scale);
            self.pixels.fill_path(&path, &paint_of(colour, 255), FillRule::Winding, scaling, None);
        }
    }

    /// The finished panel, with its corner at this point of the desktop.
    fn into_panel(self, x: i32, y: i32) -> Panel {
        let area = Rect::new(x, y, self.pixels.width() as i32, self.pixels.height() as i32);
        Panel { area, rgba: self.pixels.take() }
    }
}

/// Four strips inside the edge of an area.
pub(crate) fn frame(area: Rect, thickness: i32, [red, green, blue]: Rgb) -> Vec<Panel> {
    let Rect { x, y, width, height } = area;
    let strips = [
        Rect::new(x, y, width, thickness),
        Rect::new(x, area.bottom() - thickness, width, thickness),
        Rect::new(x, y, thickness, height),
        Rect::new(area.right() - thickness, y, thickness, height),
    ];
    let filled =
        |area: Rect| Panel { area, rgba: [red, green, blue, 255].repeat((area.width * area.height).max(0) as usize) };
    strips.map(filled).into()
}

pub(crate) struct Painter {
    fonts: FontSystem,
    glyphs: SwashCache,
}

impl Painter {
    pub fn new() -> Self {
        Self { fonts: FontSystem::new(), glyphs: SwashCache::new() }
    }

    /// Lays text out, with whatever fonts have its characters.
    fn shape(&mut self, text: &str, wrap_width: Option<f32>, scale: f32) -> ShapedText {
        let mut buffer = Buffer::new(&mut self.fonts, Metrics::new(FONT_SIZE * scale, LINE_HEIGHT * scale));
        buffer.set_size(wrap_width.map(|width| width * scale), None);
        buffer.set_text(text, &Attrs::new(), Shaping::Advanced, None);
        buffer.shape_until_scroll(&mut self.fonts, false);
        let width = buffer.layout_runs().map(|run| run.line_w).fold(0.0, f32::max) / scale;
        let height = buffer.layout_runs().count() as f32 * LINE_HEIGHT;
        ShapedText { buffer, width, height }
    }

    fn write(&mut self, canvas: &mut Canvas, mut text: ShapedText, position: TextPosition, [red, green, blue]: Rgb) {
        let left = (position.left * canvas.scale).round();
        let top = (position.top * canvas.scale).round();
        let right = position.right * canvas.scale;
        let draw_dot = |x: i32, y: i32, width: u32, height: u32, colour: Color| {
            let dot = tiny_skia::Rect::from_xywh(left + x as f32, top + y as f32, width as f32, height as f32);
            if let Some(dot) = dot
                && dot.right() <= right
                && colour.a() > 0
            {
                let paint = paint_of([colour.r(), colour.g(), colour.b()], colour.a());
                canvas.pixels.fill_rect(dot, &paint, Transform::identity(), None);
            }
        };
        text.buffer.draw(&mut self.fonts, &mut self.glyphs, Color::rgb(red, green, blue), draw_dot);
    }

    /// The last actions, in the lower right corner.
    pub fn feed(&mut self, lines: &[&FeedLine], monitor: Monitor) -> Option<Panel> {
        if lines.is_empty() {
            return None;
        }
        let height = lines.len() as f32 * LINE_HEIGHT + PADDING;
        let mut canvas = Canvas::new(FEED_WIDTH, height, monitor.scale, BACKGROUND)?;
        for (row, line) in lines.iter().enumerate() {
            let top = PADDING / 2.0 + row as f32 * LINE_HEIGHT;
            let outcome = self.shape(&line.outcome, None, monitor.scale);
            let outcome_left = FEED_WIDTH - PADDING - outcome.width;
            self.write(&mut canvas, outcome, TextPosition { left: outcome_left, top, right: FEED_WIDTH }, line.tone);
            let action = self.shape(&line.action, None, monitor.scale);
            self.write(&mut canvas, action, TextPosition { left: PADDING, top, right: outcome_left - PADDING }, TEXT);
        }
        let gap = (2.0 * PADDING * monitor.scale) as i32;
        let x = monitor.area.right() - canvas.pixels.width() as i32 - gap;
        let y = monitor.area.bottom() - canvas.pixels.height() as i32 - 2 * gap;
        Some(canvas.into_panel(x, y))
    }

    /// One line at the top of the screen.
    pub fn banner(&mut self, text: &str, monitor: Monitor) -> Option<Panel> {
        let text = self.shape(text, None, monitor.scale);
        let width = text.width + 2.0 * PADDING;
        let mut canvas = Canvas::new(width, LINE_HEIGHT + PADDING, monitor.scale, AMBER)?;
        self.write(&mut canvas, text, TextPosition { left: PADDING, top: PADDING / 2.0, right: width }, BACKGROUND);
        let x = monitor.area.center().x - canvas.pixels.width() as i32 / 2;
        Some(canvas.into_panel(x, monitor.area.y))
    }

    /// A question, with the areas of its buttons: to refuse, to approve always, and to approve once.
    pub fn prompt(&mut self, question: &str, offers_always: bool, monitor: Monitor) -> Option<(Panel, [Rect; 3])> {
        const MARGIN: f32 = 2.0 * PADDING;
        let scale = monitor.scale;
        let question = self.shape(question, Some(PROMPT_WIDTH - 2.0 * MARGIN), scale);
        let buttons_top = question.height + LINE_HEIGHT + 3.5 * PADDING;
        let height = buttons_top + BUTTON_HEIGHT + 1.5 * PADDING;
        let mut canvas = Canvas::new(PROMPT_WIDTH, height, scale, AMBER)?;
        canvas.fill_rounded(Area { left: 2.0, top: 2.0, width: PROMPT_WIDTH - 4.0, height: height - 4.0 }, BACKGROUND);

        let line_at = |top| TextPosition { left: MARGIN, top, right: PROMPT_WIDTH };
        let title = self.shape("offhand asks for your approval", None, scale);
        self.write(&mut canvas, title, line_at(1.5 * PADDING), AMBER);
        self.write(&mut canvas, question, line_at(MARGIN + LINE_HEIGHT), TEXT);

        let button_at = |left| Area { left, top: buttons_top, width: BUTTON_WIDTH, height: BUTTON_HEIGHT };
        let middle = button_at((PROMPT_WIDTH - BUTTON_WIDTH) / 2.0);
        let always = offers_always.then(|| self.button(&mut canvas, "Always for this control", middle, BUTTON));
        let buttons = [
            self.button(&mut canvas, "Refuse", button_at(MARGIN), BUTTON),
            always.unwrap_or_default(),
            self.button(&mut canvas, "Approve once", button_at(PROMPT_WIDTH - MARGIN - BUTTON_WIDTH), BLUE),
        ];
        let x = monitor.area.center().x - (PROMPT_WIDTH * scale) as i32 / 2;
        let y = monitor.area.y + monitor.area.height / 6;
        let on_desktop = buttons.map(|button| Rect { x: x + button.x, y: y + button.y, ..button });
        Some((canvas.into_panel(x, y), on_desktop))
    }

    /// Draws a button, and gives its area in the canvas's own pixels.
    fn button(&mut self, canvas: &mut Canvas, label: &str, area: Area, colour: Rgb) -> Rect {
        canvas.fill_rounded(area, colour);
        let label = self.shape(label, None, canvas.scale);
        let left = area.left + (area.width - label.width) / 2.0;
        let top = area.top + (area.height - LINE_HEIGHT) / 2.0;
        self.write(canvas, label, TextPosition { left, top, right: PROMPT_WIDTH }, TEXT);
        let scaled = |size: f32| (size * canvas.scale) as i32;
        Rect::new(scaled(area.left), scaled(area.top), scaled(area.width), scaled(area.height))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panel_grows_with_its_monitors_scale_and_stays_on_it() {
        let line = FeedLine { action: "click button \"保存\"".into(), outcome: "changed".into(), tone: GREEN };
        let mut painter = Painter::new();
        let [small, large] = [1.0, 2.0].map(|scale| {
            let monitor = Monitor { area: Rect::new(-1920, 0, 1920, 1080), scale };
            let panel = painter.feed(&[&line], monitor).unwrap();
            assert_eq!(panel.area.intersect(monitor.area), Some(panel.area));
            assert!(panel.rgba.chunks(4).filter(|pixel| pixel[0] > 0xa0).count() > 100, "no text was drawn");
            panel.area
        });
        assert_eq!((large.width, large.height), (2 * small.width, 2 * small.height));
    }
}
