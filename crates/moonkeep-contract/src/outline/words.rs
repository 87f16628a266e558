//! What there is to say about a field beyond its type, the same wherever it is shown.

use super::{Kind, Outline};
use crate::shape::{Existing, Shape, Variant};
use crate::{Contract, Field, History, Target};

impl Outline<'_> {
    /// The values that the release has, under the names that they have there.
    pub(super) fn values<'v>(
        &self,
        variants: &'v [Variant],
    ) -> impl Iterator<Item = (&'v str, &'v Variant)> + use<'v> {
        let target = self.target;
        variants.iter().filter_map(move |it| Some((it.history.name_in(&it.name, target)?, it)))
    }

    /// Its doc comment and its rules, as one paragraph.
    pub(super) fn about(&self, field: &Field) -> String {
        let flags = field.flags;
        let policy = [
            (flags.user_only, "No plugin may set it."),
            (flags.organization_only, "Only the organization's plugins may set it."),
            (flags.additive, "Every plugin adds to it."),
            (
                flags.merged,
                "`KEY.NAME` sets one entry, and `KEY.NAME.Forbidden = true` forbids one.",
            ),
            (flags.no_override, "It cannot be an editable default."),
            (flags.strict, "A bad value refuses the whole entry."),
        ];
        let policy = policy.into_iter().filter(|(applies, _)| *applies);
        let mut sentences = Vec::from_iter(field.contract.description().map(paragraph));
        sentences.extend(self.rules(&field.contract));
        sentences.extend(policy.map(|(_, sentence)| sentence.to_owned()));
        sentences.extend(self.history(field.history()));
        sentences.join(" ")
    }

    fn rules(&self, contract: &Contract) -> Option<String> {
        match &*contract.shape {
            Shape::List { item, .. } | Shape::Map { value: item, .. } => self.rules(item),
            Shape::Integer { advisory: Some(usual), .. } => {
                Some(format!("Usually {} to {}.", usual.start(), usual.end()))
            }
            Shape::String(rules) => {
                let is_meant =
                    |kind| rules.refers_to.iter().any(|name| kind == Kind::Objects(name));
                let tables = self.tables.iter().filter(|table| is_meant(table.kind));
                let tables: Vec<_> = tables.map(|table| format!("`{}`", table.name)).collect();
                (!tables.is_empty())
                    .then(|| format!("Refers to an `Id` in {}.", tables.join(" or ")))
            }
            Shape::Path(rules) => {
                let what = match (&rules.file_of, rules.existing) {
                    (Some((extension, bytes)), _) => {
                        format!("A `.{extension}` file of at most {bytes} bytes")
                    }
                    (None, Some(Existing::File)) => "A file".to_owned(),
                    (None, Some(Existing::Folder)) => "A folder".to_owned(),
                    (None, None) => "A place".to_owned(),
                };
                let or_absolute = if rules.inside_plugin { "" } else { ", or an absolute path" };
                Some(format!("{what} inside the plugin's folder{or_absolute}."))
            }
            Shape::Struct { shorthand: Some(field), .. } => {
                Some(format!("A string stands for a table with only `{field}`."))
            }
            _ => None,
        }
    }

    /// An outline of an earlier release speaks of that release alone.
    pub(super) fn history(&self, history: &History) -> Vec<String> {
        if self.target != Target::Latest {
            return Vec::new();
        }
        let added = history.added_after.map(|release| match history.unsure_until {
            Some(_) => format!("Newer than {release}, in an unknown release."),
            None => format!("Newer than {release}."),
        });
        let former = history.former_names.iter();
        added
            .into_iter()
            .chain(former.map(|(name, until)| format!("Called `{name}` up to {until}.")))
            .collect()
    }
}

/// A doc comment on one line.
pub(super) fn paragraph(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `text` as a sentence.
pub(super) fn sentence(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

/// A paragraph, broken into lines that suit a comment.
pub(super) fn wrapped(text: &str) -> String {
    const WIDTH: usize = 96;
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        match lines.last_mut() {
            Some(line) if line.len() + word.len() < WIDTH => line.extend([" ", word]),
            _ => lines.push(word.to_owned()),
        }
    }
    lines.join("\n")
}
