//! Finding the JSON in a model's answer.

/// Why an answer gave no JSON.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum NoJson {
    /// Nothing in the answer starts like JSON.
    #[error("the answer holds no JSON; ask again, and name the format")]
    Absent,
    /// JSON starts, and the answer ends before it does.
    #[error("the answer's JSON is cut off; allow a longer answer, or ask for less")]
    CutOff,
}

/// The first JSON object in `answer`, exactly as it is written and not validated.
///
/// ```
/// use moonkeep_guard::{NoJson, find_json_object};
///
/// assert_eq!(find_json_object(r#"For {name}: {"a": "}"} Enjoy!"#), Ok(r#"{"a": "}"}"#));
/// assert_eq!(find_json_object(r#"Here: {"a": [1, 2"#), Err(NoJson::CutOff));
/// ```
///
/// # Errors
/// There is none, or it does not end.
pub fn find_json_object(answer: &str) -> Result<&str, NoJson> {
    let mut candidates = from_each(answer, '{').map(|(_, rest)| rest);
    if let Some(object) = candidates.clone().find(|rest| opens_object(rest)) {
        return balanced(object, b'{', b'}').ok_or(NoJson::CutOff);
    }
    // Whatever else stands in braces goes to the parser, which can say what is wrong with it.
    let first = candidates.clone().next().ok_or(NoJson::Absent)?;
    balanced(first, b'{', b'}').ok_or_else(|| {
        if candidates.any(opens_loose_object) { NoJson::CutOff } else { NoJson::Absent }
    })
}

/// The first list of objects in `answer`, or `[]`, exactly as it is written and not validated.
/// Citations such as `[1]`, Markdown links and task boxes are passed over.
///
/// # Errors
/// There is none, or it does not end.
pub fn find_json_list(answer: &str) -> Result<&str, NoJson> {
    let mut candidates = from_each(answer, '[');
    let is_list =
        |&(before, rest): &(&str, &str)| opens_object(inside(rest)) || is_empty_list(before, rest);
    let is_loose_list =
        |&(_, rest): &(&str, &str)| inside(rest).is_empty() || opens_loose_object(inside(rest));
    let found = candidates.clone().find(is_list).or_else(|| candidates.find(is_loose_list));
    let (_, list) = found.ok_or(NoJson::Absent)?;
    balanced(list, b'[', b']').ok_or(NoJson::CutOff)
}

/// The text split before each `bracket`.
fn from_each(text: &str, bracket: char) -> impl Iterator<Item = (&str, &str)> + Clone {
    text.match_indices(bracket).map(|(start, _)| text.split_at(start))
}

/// What follows the bracket with which `text` starts.
fn inside(text: &str) -> &str {
    text[1..].trim_start()
}

fn opens_object(text: &str) -> bool {
    text.starts_with('{') && inside(text).starts_with(['"', '}', '/'])
}

/// A brace before a bare or single-quoted key, or at the very end.
fn opens_loose_object(text: &str) -> bool {
    text.starts_with('{') && {
        let after_key =
            inside(text).trim_start_matches(|it: char| it.is_alphanumeric() || "_'".contains(it));
        inside(text).is_empty() || after_key.trim_start().starts_with(':')
    }
}

/// Empty brackets that are no link, no task box and no type such as `string[]`.
fn is_empty_list(before: &str, text: &str) -> bool {
    let is_task_box = text.starts_with("[ ]") && (before.ends_with("- ") || before.ends_with("* "));
    let is_type =
        before.ends_with(|it: char| it.is_ascii_alphanumeric()) && !before.ends_with("```json");
    inside(text)
        .strip_prefix(']')
        .is_some_and(|after| !after.starts_with('(') && !is_task_box && !is_type)
}

/// `text` up to the bracket that closes its first one, passing over strings and comments.
fn balanced(text: &str, open: u8, close: u8) -> Option<&str> {
    let bytes = text.as_bytes();
    // A comment that never ends is none. Knowing the last ends keeps that test from searching.
    let comments = [("//", "\n"), ("/*", "*/")].map(|(start, end)| (start, end, text.rfind(end)));
    let (mut depth, mut at, mut in_string) = (0_usize, 0, false);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' => in_string = !in_string,
            b'\\' if in_string => at += 1,
            _ if in_string => {}
            // After a colon, the slashes are those of an address that lacks its quotes.
            b'/' if !text[..at].ends_with(':') => {
                let mut ending = comments.iter().filter(|(.., last)| *last >= Some(at + 2));
                if let Some((_, end, _)) = ending.find(|(start, ..)| text[at..].starts_with(start))
                {
                    at += 1 + text[at + 2..].find(end)? + end.len();
                }
            }
            _ if byte == open => depth += 1,
            _ if byte == close && depth == 1 => return Some(&text[..=at]),
            _ if byte == close => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    None
}
