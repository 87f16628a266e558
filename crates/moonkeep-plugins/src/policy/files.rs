//! Policy files: flat `key: value` lines, which only look like YAML.

use std::path::{Path, PathBuf};
use std::{fs, io, mem};

use moonkeep_value::{Code, Finding, Location, decode_text};

use super::source::{
    Field, PREVIOUS_SECRET_KEY, SECRET_KEY, Slot, Source, Written, malformed, unlike_ai_studio,
    unreadable,
};
use crate::absence::is_absent;

const MAX_FILE_BYTES: u64 = 64 << 10;
const KEYS: &str = "trusted_keys";
const PAIR_KEYS: [&str; 2] = ["id", "server_url"];

/// The files of all folders as one source. For each value, the first folder wins.
pub(super) fn read_folders(folders: &[PathBuf]) -> Source {
    let mut source = Source::default();
    for folder in folders {
        match list(folder) {
            Ok(paths) => paths.iter().for_each(|path| add_file(&mut source, path)),
            Err(error) if is_absent(folder, &error) => {}
            Err(error) => source.faults.push(unreadable(place(folder), error)),
        }
    }
    source
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<_>>>()?;
    // Backwards, so that `config_1.yaml` comes before `config1.yaml`.
    paths.sort_by(|a, b| b.cmp(a));
    Ok(paths)
}

fn add_file(source: &mut Source, path: &Path) {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let is_like_key_folder = name.replace(['-', '_', ' '], "").starts_with("trustedkey");
    if name.ends_with(".pub") || (is_like_key_folder && !path.with_file_name(KEYS).exists()) {
        let finding = Finding::warning(Code::new("misplaced-key"), "no key here is trusted");
        let help = format!("put public keys into {}", path.with_file_name(KEYS).display());
        source.faults.push(finding.with_help(help).located(place(path)));
    }
    let Some((stem, extension @ ("yaml" | "yml" | "yaml.txt"))) = name.split_once('.') else {
        return;
    };
    let misnamed =
        |help: String| Box::new(malformed(place(path), "a file of this name is not read", help));
    if stem == SECRET_KEY {
        let values = match extension {
            "yaml" => read(path, [SECRET_KEY, PREVIOUS_SECRET_KEY], &mut source.secret_faults),
            _ => Err(misnamed(format!("rename it to `{stem}.yaml`"))),
        };
        match values {
            Ok([secret, previous]) => {
                source.offer(Field::Secret, secret);
                source.offer(Field::PreviousSecret, previous);
            }
            Err(fault) => source.secret_faults.push(*fault),
        }
    } else if let Some(slot) = stem.strip_prefix("config").and_then(Slot::parse) {
        let has_pair = || matches!(read(path, PAIR_KEYS, &mut Vec::new()), Ok([Some(_), Some(_)]));
        let values = match (&slot, extension) {
            // An app may well keep a `config.yaml` of its own here.
            (Slot::Single, _) if !has_pair() => return,
            (Slot::Single, _) => {
                Err(misnamed("give it a number, as in `config_1.yaml`".to_owned()))
            }
            (_, "yaml") => read(path, PAIR_KEYS, &mut source.faults),
            _ => Err(misnamed(format!("rename it to `{stem}.yaml`"))),
        };
        match values {
            Ok([id, url]) => {
                source.offer(Field::Id(slot.clone()), id);
                source.offer(Field::Url(slot), url);
            }
            Err(fault) => source.faults.push(*fault),
        }
    }
}

/// The values of `keys` in one file. Other keys are ignored, and one malformed line voids the file.
///
/// As in AI Studio, keys are exact and the last of two counts. Both surprise, so they get `warnings`.
pub(super) fn read<const N: usize>(
    path: &Path,
    keys: [&str; N],
    warnings: &mut Vec<Finding>,
) -> Result<[Option<Written>; N], Box<Finding>> {
    let bytes = read_bytes(path).map_err(|error| unreadable(place(path), error))?;
    let text = decode_text(&bytes).ok().filter(|text| !text.contains('\0')).ok_or_else(|| {
        malformed(place(path), "the file's encoding is not known", "save it as UTF-8")
    })?;
    warnings.extend(misread_by_ai_studio(path, &bytes));

    let mut values = [const { None }; N];
    let (mut has_known_key, mut has_other_key) = (false, false);
    for (number, line) in (1..).zip(moonkeep_value::Source::new("", &*text).lines().map(str::trim))
    {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let place = place(path).at_line(number);
        let Some((key, value)) = split_line(line) else {
            let help = "write `key: value`, without `---`, a comment after it or a lone quote";
            return Err(
                malformed(place, "this line is malformed, so the file is ignored", help).into()
            );
        };
        let Some(index) = keys.iter().position(|known| *known == key) else {
            has_other_key = true;
            if let Some(meant) = keys.iter().find(|known| letters(known) == letters(key)) {
                warnings.push(ignored(place, "it is misspelt", format!("write `{meant}`")));
            }
            continue;
        };
        has_known_key = true;
        if let Some(earlier) = mem::replace(&mut values[index], Written::new(value, place)) {
            let help = "write each key once; another configuration needs a file of its own";
            warnings.push(ignored(earlier.place, &format!("line {number} replaces it"), help));
        }
    }
    // Commenting every line out is deliberate. An empty file is more often a failed write.
    if !has_known_key && (has_other_key || text.trim().is_empty()) {
        let needed: Vec<_> = keys.into_iter().filter(|it| *it != PREVIOUS_SECRET_KEY).collect();
        let help = format!("write `{}: …`, or delete the file", needed.join(": …` and `"));
        return Err(malformed(place(path), "the file has no known key", help).into());
    }
    Ok(values)
}

fn misread_by_ai_studio(path: &Path, bytes: &[u8]) -> Option<Finding> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let save_again = "save it as UTF-8 without a byte order mark".to_owned();
    let (message, help) = match bytes {
        _ if name != name.to_ascii_lowercase() => (
            "AI Studio would not read this file, because its name has capitals",
            format!("rename it to `{}`", name.to_ascii_lowercase()),
        ),
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] => {
            ("AI Studio would not read this file, because it is in UTF-16", save_again)
        }
        [0xEF, 0xBB, 0xBF, ..] => {
            ("AI Studio would misread the first line, because of a byte order mark", save_again)
        }
        _ => return None,
    };
    Some(unlike_ai_studio(place(path), message, help))
}

fn letters(key: &str) -> String {
    key.replace(['_', '-', ' '], "").to_ascii_lowercase()
}

fn ignored(place: Location, cause: &str, help: impl Into<String>) -> Finding {
    let message = format!("this key has no effect, because {cause}");
    Finding::warning(Code::new("ignored-policy-key"), message).with_help(help).located(place)
}

fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!(
            "it is not a file of at most {} KiB",
            MAX_FILE_BYTES >> 10
        )));
    }
    fs::read(path)
}

fn split_line(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(':')?;
    let (key, value) = (key.trim(), value.trim());
    let value = match value.chars().next() {
        Some(quote @ ('"' | '\'')) => value[1..].strip_suffix(quote)?,
        _ => value,
    };
    (!key.is_empty()).then_some((key, value))
}

fn place(path: &Path) -> Location {
    Location::file(path.display().to_string())
}
