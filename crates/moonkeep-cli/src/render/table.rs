use std::fmt::{self, Write as _};

use unicode_width::UnicodeWidthStr as _;

use super::{Plain, style};

/// Aligned columns under a header. The cells are made safe here.
pub(crate) fn table<const N: usize>(
    out: &mut String,
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> fmt::Result {
    let rows = rows.into_iter().map(|row| row.map(|cell| Plain(cell).to_string()));
    let rows: Vec<[String; N]> = std::iter::once(header.map(str::to_owned)).chain(rows).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    for (position, row) in rows.iter().enumerate() {
        let padded =
            row.iter().zip(widths).map(|(it, width)| it.clone() + &" ".repeat(width - it.width()));
        let line = padded.collect::<Vec<_>>().join("  ");
        let style = if position == 0 { style::BOLD } else { anstyle::Style::new() };
        writeln!(out, "{style}{}{style:#}", line.trim_end())?;
    }
    Ok(())
}
