//! Dates and times in .NET's custom formats, with English names.

use jiff::civil::DateTime;

/// `time` as `pattern` describes it, such as `dd. MMMM yyyy`.
pub(super) fn format(time: DateTime, pattern: &str) -> String {
    let (mut text, mut letters) = (String::new(), pattern.chars().peekable());
    while let Some(letter) = letters.next() {
        match letter {
            '\'' | '"' => text.extend(letters.by_ref().take_while(|it| *it != letter)),
            '\\' => text.extend(letters.next()),
            '%' => {}
            _ => {
                let count = 1 + std::iter::from_fn(|| letters.next_if_eq(&letter)).count();
                text +=
                    &field(time, letter, count).unwrap_or_else(|| letter.to_string().repeat(count));
            }
        }
    }
    text
}

fn field(time: DateTime, letter: char, count: usize) -> Option<String> {
    let name = |directive| time.strftime(directive).to_string();
    let number = |number: i8| format!("{number:0width$}", width = count.min(2));
    Some(match (letter, count) {
        ('y', 1 | 2) => number(time.year().rem_euclid(100) as i8),
        ('y', _) => format!("{:0width$}", time.year(), width = count.min(9)),
        ('M', 1 | 2) => number(time.month()),
        ('M', 3) => name("%b"),
        ('M', _) => name("%B"),
        ('d', 1 | 2) => number(time.day()),
        ('d', 3) => name("%a"),
        ('d', _) => name("%A"),
        ('H', _) => number(time.hour()),
        ('h', _) => number((time.hour() + 11) % 12 + 1),
        ('m', _) => number(time.minute()),
        ('s', _) => number(time.second()),
        ('f', _) => format!("{:09}", time.subsec_nanosecond())[..count.min(7)].to_owned(),
        ('t', _) => name("%p")[..count.min(2)].to_owned(),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_field_has_its_widths() {
        let time = jiff::civil::date(2026, 3, 11).at(14, 3, 2, 500_000_000);
        for (pattern, expected) in [
            ("dd. MMMM yyyy", "11. March 2026"),
            ("ddd, MMM d 'at' h:mm tt", "Wed, Mar 11 at 2:03 PM"),
            ("dddd M/yy hh t", "Wednesday 3/26 02 P"),
            ("yyyy-MM-ddTHH:mm:ss.fffffff\\Z", "2026-03-11T14:03:02.5000000Z"),
        ] {
            assert_eq!(super::format(time, pattern), expected);
        }
    }
}
