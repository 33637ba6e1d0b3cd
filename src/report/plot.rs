//! Charts as inline SVG. Colours and strokes come from the page's style sheet, by class.

use super::escape;

const WIDTH: f64 = 570.0;
const HEIGHT: f64 = 340.0;
/// The edges of the area that holds the data.
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 14.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 44.0;

/// In the units of the axes.
pub type Point = (f64, f64);

pub struct Plot {
    x: Axis,
    y: Axis,
    marks: String,
}

pub struct Axis {
    title: String,
    pub low: f64,
    pub high: f64,
    is_logarithmic: bool,
    ticks: Vec<f64>,
}

impl Axis {
    /// From zero to at least `most`, with ticks no closer than `least_step`.
    pub fn linear(title: impl Into<String>, most: f64, least_step: f64) -> Self {
        let wanted = (most / 6.0).max(least_step);
        let decade = 10f64.powf(wanted.log10().floor());
        let step =
            decade * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * decade >= wanted).unwrap_or(10.0);
        let steps = (most / step).ceil().max(1.0) as u32;
        let ticks = (0..=steps).map(|tick| f64::from(tick) * step).collect();
        Self { title: title.into(), low: 0.0, high: f64::from(steps) * step, is_logarithmic: false, ticks }
    }

    /// With a tick at each power of ten, and also at 2 and 5 times those if the range is short.
    pub fn logarithmic(title: impl Into<String>, low: f64, high: f64) -> Self {
        let factors: &[f64] = if high / low < 1e3 { &[1.0, 2.0, 5.0] } else { &[1.0] };
        let decades =
            (low.log10().floor() as i32..=high.log10().ceil() as i32).map(|power| 10f64.powi(power));
        let ticks = decades.flat_map(|decade| factors.iter().map(move |factor| factor * decade));
        let ticks = ticks.filter(|tick| (low..=high).contains(tick)).collect();
        Self { title: title.into(), low, high, is_logarithmic: true, ticks }
    }

    /// How far along the axis a value lies, from 0 to 1.
    fn share(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        ((scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))).clamp(0.0, 1.0)
    }
}

impl Plot {
    pub fn new(x: Axis, y: Axis) -> Self {
        Self { x, y, marks: String::new() }
    }

    pub fn line(&mut self, class: &str, points: &[Point]) {
        let points: Vec<String> =
            points.iter().map(|point| self.place(*point)).map(|(x, y)| format!("{x:.1},{y:.1}")).collect();
        self.marks += &format!("<polyline class=\"{class}\" points=\"{}\"/>\n", points.join(" "));
    }

    /// `hint` shows under the pointer.
    pub fn dot(&mut self, class: &str, point: Point, radius: f64, hint: &str) {
        let ((x, y), hint) = (self.place(point), escape(hint));
        self.marks += &format!(
            "<circle class=\"{class}\" cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"{radius}\"><title>{hint}</title></circle>\n"
        );
    }

    /// Text below a point and to its right, as far as there is room.
    pub fn label(&mut self, point: Point, text: &str) {
        let ((x, y), width) = (self.place(point), 7.0 * text.len() as f64);
        let (x, y, text) = ((x + 8.0).min(RIGHT - width), y + 20.0, escape(text));
        self.marks += &format!("<text class=\"label\" x=\"{x:.1}\" y=\"{y:.1}\">{text}</text>\n");
    }

    /// `description` is for readers who cannot see the chart.
    pub fn svg(self, description: &str) -> String {
        let mut svg =
            format!("<svg viewBox=\"0 0 {WIDTH} {HEIGHT}\" role=\"img\" aria-label=\"{description}\">\n");
        for &tick in &self.x.ticks {
            let (x, label) = (self.place((tick, self.y.low)).0, tick_label(tick));
            svg += &format!("<path class=\"grid\" d=\"M{x:.1} {TOP}V{BOTTOM}\"/>");
            svg += &format!(
                "<text x=\"{x:.1}\" y=\"{}\" text-anchor=\"middle\">{label}</text>\n",
                BOTTOM + 17.0
            );
        }
        for &tick in &self.y.ticks {
            let (y, label) = (self.place((self.x.low, tick)).1, tick_label(tick));
            svg += &format!("<path class=\"grid\" d=\"M{LEFT} {y:.1}H{RIGHT}\"/>");
            svg += &format!(
                "<text x=\"{}\" y=\"{:.1}\" text-anchor=\"end\">{label}</text>\n",
                LEFT - 7.0,
                y + 4.0
            );
        }
        let (across, down) = ((LEFT + RIGHT) / 2.0, (TOP + BOTTOM) / 2.0);
        svg += &format!("<path class=\"grid\" fill=\"none\" d=\"M{LEFT} {TOP}H{RIGHT}V{BOTTOM}H{LEFT}Z\"/>");
        svg += &format!(
            "<text x=\"{across}\" y=\"{}\" text-anchor=\"middle\">{}</text>",
            HEIGHT - 6.0,
            self.x.title
        );
        svg += &format!(
            "<text transform=\"translate(12 {down}) rotate(-90)\" text-anchor=\"middle\">{}</text>",
            self.y.title
        );
        format!("{svg}\n{}</svg>", self.marks)
    }

    /// In pixels. A point outside the axes is moved to their edge.
    fn place(&self, (x, y): Point) -> Point {
        (LEFT + self.x.share(x) * (RIGHT - LEFT), BOTTOM - self.y.share(y) * (BOTTOM - TOP))
    }
}

/// Without the digits that only rounding has put there.
fn tick_label(value: f64) -> String {
    format!("{value:.9}").trim_end_matches('0').trim_end_matches('.').into()
}
