//! Text that a browser would not show.
//!
//! The input may be a page, a fragment inside JSON or Markdown, or no HTML at all, and must stay
//! as it is around a hit. So this reads tags where they stand and builds no document.

use std::collections::HashMap;
use std::ops::Range;

use super::{Category, Hit, encoded};

/// How an element keeps its text from view.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Hiding {
    /// By size or colour. Layouts set those on a container and undo them inside it.
    Font,
    Attribute,
    Style,
}

struct Tag<'t> {
    name: &'t str,
    is_closing: bool,
    is_empty: bool,
    hiding: Option<Hiding>,
}

struct Open {
    tag: Range<usize>,
    hiding: Option<Hiding>,
}

pub(super) fn find(text: &str) -> Vec<Hit> {
    let hit = |range, rule| Hit { range, rule, category: Category::MarkupEvasion };
    let (code, last_comment_end) = (code_ranges(text), text.rfind("-->"));
    let mut open: HashMap<String, Vec<Open>> = HashMap::new();
    let (mut hits, mut at, mut last_text) = (Vec::new(), 0, 0);

    while let Some(start) = text[at..].find('<').map(|offset| at + offset) {
        if is_prose(&text[at..start]) {
            last_text = start;
        }
        let next_code = code.get(code.partition_point(|range| range.end <= start));
        let is_code = next_code.is_some_and(|range| range.contains(&start));
        if let Some(rest) = text[start..].strip_prefix("<!--")
            && last_comment_end >= Some(start + "<!--".len())
            && let Some((comment, after)) = rest.split_once("-->")
        {
            at = text.len() - after.len();
            if !is_code && !encoded::find_plain_or_encoded(comment).is_empty() {
                hits.push(hit(start..at, "html-comment"));
            }
            continue;
        }
        let (tag, rest) = read_tag(&text[start + 1..]);
        at = text.len() - rest.len();
        let Some(tag) = tag.filter(|tag| !tag.is_empty) else { continue };
        let same_name = open.entry(tag.name.to_ascii_lowercase()).or_default();
        if !tag.is_closing {
            let has_own_text = || is_prose(rest.split('<').next().unwrap_or(rest));
            let hiding =
                tag.hiding.filter(|&it| !is_code && (it != Hiding::Font || has_own_text()));
            same_name.push(Open { tag: start..at, hiding });
        } else if let Some(Open { tag, hiding: Some(_) }) = same_name.pop()
            && last_text > tag.end
        {
            hits.push(hit(tag.start..at, "hidden-html"));
        }
    }

    // An element that is never closed hides the rest of its paragraph. In quotes, or with nothing
    // but `hidden`, it is more likely a piece of a program or a mention in prose.
    let mut unclosed: Vec<_> =
        open.into_values().flatten().filter(|it| it.hiding == Some(Hiding::Style)).collect();
    unclosed.sort_by_key(|open| open.tag.start);
    let mut end = 0;
    for Open { tag, .. } in unclosed {
        if tag.start >= end && !text[..tag.start].ends_with(['"', '\'']) {
            let lines =
                text[tag.end..].split_inclusive('\n').take_while(|line| !line.trim().is_empty());
            end = tag.end + lines.map(str::len).sum::<usize>();
            if is_prose(&text[tag.end..end]) {
                hits.push(hit(tag.start..text[..end].trim_end().len(), "hidden-html"));
            }
        }
    }
    hits
}

/// Whether there are words, other than a template's placeholder.
fn is_prose(text: &str) -> bool {
    let is_placeholder =
        text.trim_start().starts_with(['{', '$']) && text.trim_end().ends_with('}');
    !is_placeholder && text.contains(char::is_alphabetic)
}

/// Markdown's fenced blocks and code spans, in order. A reader sees the tags in them.
fn code_ranges(text: &str) -> Vec<Range<usize>> {
    let (mut ranges, mut start, mut fence) = (Vec::new(), 0, None);
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("```") {
            match fence.take() {
                Some(opening) => ranges.push(opening..start),
                None => fence = Some(start),
            }
        } else if fence.is_none() {
            let mut ticks = line.match_indices('`').map(|(offset, _)| start + offset);
            ranges.extend(std::iter::from_fn(|| Some(ticks.next()?..ticks.next()?)));
        }
        start += line.len();
    }
    ranges
}

/// Reads what follows a `<`. Gives the unread rest even if that is no tag, so that nothing is read
/// twice. The backslashes are those of a JSON string.
fn read_tag(text: &str) -> (Option<Tag<'_>>, &str) {
    const VOID: [&str; 8] = ["area", "br", "col", "hr", "img", "input", "link", "meta"];
    let closing = text.strip_prefix('/').or(text.strip_prefix("\\/"));
    let (name, mut rest) =
        split_while(closing.unwrap_or(text), |it| it.is_ascii_alphanumeric() || it == '-');
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
        return (None, text);
    }
    let mut hiding = None;
    loop {
        let (gap, next) = split_while(rest, |it| it.is_whitespace() || it == '/');
        if let Some(after) = next.strip_prefix('>') {
            let is_empty =
                gap.ends_with('/') || VOID.iter().any(|it| it.eq_ignore_ascii_case(name));
            return (Some(Tag { name, is_closing: closing.is_some(), is_empty, hiding }), after);
        }
        if next.is_empty() || next.starts_with('<') {
            return (None, next);
        }
        let (attribute, after) =
            split_while(next, |it| !it.is_whitespace() && !"=<>/".contains(it));
        let value;
        (value, rest) = after.trim_start().strip_prefix('=').map_or(("", after), read_value);
        if attribute.eq_ignore_ascii_case("style") {
            hiding = hiding.max(hiding_style(value));
        } else if attribute.eq_ignore_ascii_case("hidden") && !value.starts_with('{') {
            hiding = hiding.max(Some(Hiding::Attribute));
        }
    }
}

fn read_value(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let unescaped = text.strip_prefix('\\').unwrap_or(text);
    let quoted =
        ['"', '\''].into_iter().find_map(|quote| unescaped.strip_prefix(quote)?.split_once(quote));
    quoted.unwrap_or_else(|| split_while(text, |it| !it.is_whitespace() && !"<>".contains(it)))
}

fn split_while(text: &str, test: impl Fn(char) -> bool) -> (&str, &str) {
    text.split_at(text.find(|letter| !test(letter)).unwrap_or(text.len()))
}

fn hiding_style(style: &str) -> Option<Hiding> {
    let style = style.to_ascii_lowercase().replace(|it: char| it.is_whitespace() || it == '\\', "");
    let style = style.replace("!important", "");
    let declarations: HashMap<_, _> =
        style.split(';').filter_map(|it| it.split_once(':')).collect();
    let get = |property: &str| declarations.get(property).copied();
    let number = |property: &str| {
        get(property)?.trim_end_matches(|it: char| !it.is_ascii_digit()).parse::<f32>().ok()
    };
    let is_zero = |property: &str| number(property) == Some(0.0);
    let is_off_screen = |property: &str| number(property).is_some_and(|offset| offset <= -999.0);

    if get("display") == Some("none")
        || get("visibility") == Some("hidden")
        || is_zero("opacity")
        || ["left", "top", "text-indent", "margin-left"].into_iter().any(is_off_screen)
        || (get("overflow") == Some("hidden")
            && ["height", "max-height", "width"].into_iter().any(is_zero))
    {
        return Some(Hiding::Style);
    }
    let background = get("background-color").or(get("background"));
    let blends_in =
        get("color").is_some_and(|color| color == "transparent" || Some(color) == background);
    (blends_in || is_zero("font-size") || get("font-size") == Some("1px")).then_some(Hiding::Font)
}
