//! Finding the encrypted values in one file's bytes, and replacing them where they stand.

use std::collections::HashMap;
use std::path::Path;

use moonkeep_store::{EncryptionFormat, OrganizationKey};
use moonkeep_value::{Finding, Location, Severity};

use super::Rotation;
use crate::codes;
use crate::error::Error;

const PREFIX: &str = "ENC:v";

/// Turns values of one secret into values of another.
pub(super) struct Rotator<'a> {
    from: &'a OrganizationKey,
    to: &'a OrganizationKey,
    /// Equal values must stay equal, or two plugins that agreed would seem to differ.
    done: HashMap<String, String>,
}

impl<'a> Rotator<'a> {
    pub(super) fn new(from: &'a OrganizationKey, to: &'a OrganizationKey) -> Self {
        Self { from, to, done: HashMap::new() }
    }

    /// Replaces the values in `bytes`, and counts them. What it leaves is noted in `rotation`.
    pub(super) fn rotate(
        &mut self,
        path: &Path,
        bytes: &mut [u8],
        rotation: &mut Rotation,
    ) -> Result<usize, Error> {
        let encoding = Encoding::of(bytes);
        let text = encoding.ascii(bytes);
        let (mut count, mut line_start) = (0, 0);
        for (number, line) in (1..).zip(text.split_inclusive('\n')) {
            for (column, value, is_joined) in values_in(line) {
                let place = || Location::file(path.display().to_string()).at_line(number);
                // A first piece can have the form of a whole value.
                let is_whole =
                    !is_joined || [self.from, self.to].iter().any(|it| it.decrypt(value).is_ok());
                let Some(format) = EncryptionFormat::of(value).ok().filter(|_| is_whole) else {
                    let message = "this is not a whole `ENC:v1:` or `ENC:v2:` value, and stays";
                    let finding = Finding::warning(codes::NOT_ROTATED, message)
                        .with_help("if it is in use, write it in one piece and rotate again");
                    rotation.findings.push(finding.located(place()));
                    continue;
                };
                if let Some(new) = self.translate(value, format)? {
                    encoding.overwrite(bytes, line_start + column, new);
                    count += 1;
                } else if self.to.decrypt(value).is_ok() {
                    rotation.already_rotated += 1;
                } else {
                    let is_comment = line.trim_start().starts_with("--");
                    let severity = if is_comment { Severity::Warning } else { Severity::Error };
                    let message = "this value opens with neither the old nor the new secret";
                    let finding = Finding::new(severity, codes::UNDECRYPTABLE, message)
                        .with_help("check the old secret, or encrypt this value again");
                    rotation.findings.push(finding.located(place()));
                }
            }
            line_start += line.len();
        }
        Ok(count)
    }

    /// `None` if the old secret does not open it. The same text in the same format has the same
    /// length.
    fn translate(&mut self, value: &str, format: EncryptionFormat) -> Result<Option<&str>, Error> {
        if !self.done.contains_key(value) {
            let Ok(text) = self.from.decrypt(value) else { return Ok(None) };
            self.done.insert(value.to_owned(), self.to.encrypt(text.expose(), format)?);
        }
        Ok(self.done.get(value).map(String::as_str))
    }
}

/// Each stretch of `line` that starts like a value, with its position and whether Lua joins
/// something to it. Otherwise a prefix that stands alone is prose.
fn values_in(line: &str) -> impl Iterator<Item = (usize, &str, bool)> {
    line.match_indices(PREFIX).filter_map(|(start, _)| {
        let version =
            line[start + PREFIX.len()..].trim_start_matches(|it: char| it.is_ascii_digit());
        let payload = version.strip_prefix(':')?;
        let rest =
            payload.trim_start_matches(|it: char| it.is_ascii_alphanumeric() || "+/".contains(it));
        let rest = rest.trim_start_matches('=');
        let is_joined = rest.trim_start_matches(['"', '\'']).trim_start().starts_with("..")
            && rest.starts_with(['"', '\'']);
        (rest.len() < payload.len() || is_joined)
            .then(|| (start, &line[start..line.len() - rest.len()], is_joined))
    })
}

/// Where a file has the bytes of its ASCII characters.
#[derive(Clone, Copy)]
struct Encoding {
    /// The bytes of one code unit.
    width: usize,
    /// Which of them is the low one.
    low: usize,
}

impl Encoding {
    /// Without a byte order mark of UTF-16, it may be any encoding that extends ASCII.
    fn of(bytes: &[u8]) -> Self {
        match bytes {
            [0xFF, 0xFE, ..] => Self { width: 2, low: 0 },
            [0xFE, 0xFF, ..] => Self { width: 2, low: 1 },
            _ => Self { width: 1, low: 0 },
        }
    }

    /// One character for each code unit, with a space in place of any that is not ASCII.
    fn ascii(self, bytes: &[u8]) -> String {
        let character = |unit: &[u8]| {
            let is_ascii =
                unit[self.low].is_ascii() && (self.width == 1 || unit[1 - self.low] == 0);
            if is_ascii { char::from(unit[self.low]) } else { ' ' }
        };
        bytes.chunks_exact(self.width).map(character).collect()
    }

    /// Writes ASCII `text` over as many ASCII characters, from the code unit `start` on.
    fn overwrite(self, bytes: &mut [u8], start: usize, text: &str) {
        for (unit, byte) in bytes.chunks_exact_mut(self.width).skip(start).zip(text.bytes()) {
            unit[self.low] = byte;
        }
    }
}
