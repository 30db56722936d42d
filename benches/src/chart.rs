//! A bar chart of the cost of an ID, as SVG.

use std::fmt::Write;

const WIDTH: f64 = 720.0;
const LABEL_WIDTH: f64 = 180.0;
const BAR_WIDTH_MAX: f64 = 470.0;
const ROW_HEIGHT: f64 = 24.0;
const TOP: f64 = 58.0;

pub fn draw(machine: &str, bars: &[(String, f64, bool)]) -> String {
    let mut bars = bars.to_vec();
    bars.sort_by(|left, right| left.1.total_cmp(&right.1));
    let (longest_ns, height) = (bars.last().unwrap().1, TOP + ROW_HEIGHT * bars.len() as f64 + 8.0);
    let mut svg = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="13" fill="#1f2328">
<rect width="100%" height="100%" fill="#fff"/>
<text x="12" y="22" font-size="15" font-weight="bold">Nanoseconds a row: less is better</text>
<text x="12" y="42" fill="#59636e">id_gen in blue, PostgreSQL's own in grey. {machine}.</text>
"##
    );
    for (row, (label, ns, is_ours)) in bars.iter().enumerate() {
        let (top, width) = (TOP + ROW_HEIGHT * row as f64, BAR_WIDTH_MAX * ns / longest_ns);
        let (colour, baseline) = (if *is_ours { "#0969da" } else { "#afb8c1" }, top + 13.0);
        writeln!(
            svg,
            r#"<text x="{}" y="{baseline}" text-anchor="end">{label}</text><rect x="{LABEL_WIDTH}" y="{top}" width="{width:.1}" height="17" fill="{colour}"/><text x="{:.1}" y="{baseline}">{ns:.0}</text>"#,
            LABEL_WIDTH - 8.0,
            LABEL_WIDTH + width + 6.0
        )
        .unwrap();
    }
    svg + "</svg>\n"
}
