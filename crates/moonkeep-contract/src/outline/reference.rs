//! The reference page.

use super::glossary::{Content, Glossary};
use super::samples::Sampler;
use super::words::paragraph;
use super::{Kind, Member, OVERRIDE, Outline, Table};
use crate::shape::{MapKey, Shape, Variant};
use crate::{Contract, Id};

/// The example of the first table has the ID after this one, and so on.
const ID_BASE: u128 = 0x0000_0000_0000_4000_8000_0000_0000_0000;

struct Page<'a> {
    outline: &'a Outline<'a>,
    glossary: Glossary<'a>,
    sampler: Sampler<'a>,
}

/// A top-level part of the page. One without entries is left out.
struct Chapter {
    title: &'static str,
    introduction: String,
    /// Each with its heading.
    entries: Vec<(String, String)>,
}

impl Outline<'_> {
    /// A Markdown page with every global, setting, table and enum. It is the same in every run.
    pub fn reference(&self) -> String {
        let mut last = ID_BASE;
        let next_id = || {
            last += 1;
            Id::from_u128(last)
        };
        let page = Page {
            outline: self,
            glossary: Glossary::of(self),
            sampler: Sampler::new(self, next_id),
        };
        let mut chapters =
            vec![page.plugins(), page.settings(), page.objects(), page.live(), page.types()];
        chapters.retain(|chapter| !chapter.entries.is_empty());

        let links: Vec<String> = chapters.iter().map(|chapter| link(chapter.title)).collect();
        let mut blocks = vec![
            format!("# Plugin reference for {}", self.title()),
            "This page is generated from the declarations that read the plugins.".to_owned(),
            links.join(" · "),
        ];
        for Chapter { title, introduction, entries } in chapters {
            blocks.extend([format!("## {title}"), introduction]);
            blocks
                .extend(entries.into_iter().flat_map(|(name, body)| [format!("### {name}"), body]));
        }
        joined(blocks) + "\n"
    }
}

impl Page<'_> {
    fn plugins(&self) -> Chapter {
        let outline = self.outline;
        let entry = |(name, contract): (&str, &Contract)| {
            let globals = self.fields("Global", &outline.members(contract), Vec::new());
            let further = outline
                .further_reference
                .iter()
                .filter(|(of, _)| *of == name)
                .map(|(_, text)| *text)
                .collect();
            (name.to_owned(), joined([self.about(contract), globals, further]))
        };
        let all = outline.manifest.map(|it| ("Every plugin", it)).into_iter();
        Chapter {
            title: "Plugin types",
            introduction: "A plugin is a folder whose `plugin.lua` sets these globals.".to_owned(),
            entries: all.chain(outline.plugin_types.iter().copied()).map(entry).collect(),
        }
    }

    fn settings(&self) -> Chapter {
        let entries = self.outline.sections.iter().filter_map(|(section, contract)| {
            let keys = self.outline.keys(section, contract);
            let body = joined([self.about(contract), self.fields("Key", &keys, Vec::new())]);
            (!keys.is_empty()).then(|| ((*section).to_owned(), body))
        });
        let introduction = format!(
            "A configuration plugin writes `CONFIG[\"SETTINGS\"][KEY] = VALUE`, which locks the \
             setting. If it also sets `KEY{OVERRIDE}` to `true`, the value is a default that the \
             user may change. That flag has no effect on a setting that every plugin adds to, or \
             that only the organization may set."
        );
        Chapter { title: "Settings", introduction, entries: entries.collect() }
    }

    fn objects(&self) -> Chapter {
        let introduction = "Objects are stored, and the user can have their own beside a plugin's.";
        let entries = self.tables(|kind| matches!(kind, Kind::Objects(_)));
        Chapter { title: "Objects", introduction: introduction.to_owned(), entries }
    }

    fn live(&self) -> Chapter {
        let introduction = "Live content is shown while its plugin runs, and is never stored.";
        let entries = self.tables(|kind| !matches!(kind, Kind::Objects(_)));
        Chapter { title: "Live content", introduction: introduction.to_owned(), entries }
    }

    fn tables(&self, is_wanted: fn(Kind<'_>) -> bool) -> Vec<(String, String)> {
        let entry = |table: &Table<'_>| {
            let id = ["`Id`", "a GUID", "required", "It stays with this entry."].map(str::to_owned);
            let id = Vec::from_iter(table.is_list().then_some(id));
            let body = joined([
                self.about(table.contract),
                table.notes.join(" "),
                self.fields("Field", &self.outline.members(table.contract), id),
                format!("```lua\n{}```", self.sampler.statement(table)),
            ]);
            (table.name.to_owned(), body)
        };
        self.outline.tables.iter().filter(|table| is_wanted(table.kind)).map(entry).collect()
    }

    fn types(&self) -> Chapter {
        let entries = self.glossary.terms.iter().map(|(name, term)| {
            let content = match term.content {
                Content::Values(variants) => self.values(variants),
                Content::Fields(of) => self.fields("Field", &self.outline.members(of), Vec::new()),
            };
            let description = term.description.as_deref().map(paragraph).unwrap_or_default();
            (format!("Type {name}"), joined([description, content]))
        });
        let introduction = "A value is written as a string, in any letter case.".to_owned();
        Chapter { title: "Types", introduction, entries: entries.collect() }
    }

    fn about(&self, contract: &Contract) -> String {
        let description = contract.description().map(paragraph).into_iter();
        description.chain(self.outline.history(&contract.history)).collect::<Vec<_>>().join(" ")
    }

    /// A table of `members`, after the `rows` that are there already.
    fn fields(&self, noun: &str, members: &[Member<'_>], mut rows: Vec<[String; 4]>) -> String {
        rows.extend(members.iter().map(|Member { name, field }| {
            let default = match self.sampler.default(field) {
                _ if field.required => "required".to_owned(),
                Some(default) => code(&default.inline()),
                None => "none".to_owned(),
            };
            [code(name), self.expected(&field.contract), default, self.outline.about(field)]
        }));
        table([noun, "Value", "Default", "Meaning"], &rows)
    }

    /// A table where there is much to say about the values, and else a sentence.
    fn values(&self, variants: &[Variant]) -> String {
        let rows = self.outline.values(variants).map(|(name, variant)| {
            let description = variant.description.as_deref().map(paragraph).into_iter();
            let about: Vec<_> = description.chain(self.outline.history(&variant.history)).collect();
            [code(name), about.join(" ")]
        });
        let rows: Vec<[String; 2]> = rows.collect();
        if variants.iter().any(|variant| variant.description.is_some()) {
            return table(["Value", "Meaning"], &rows);
        }
        let listed = rows.iter().map(|[name, about]| match about.strip_suffix('.') {
            Some(remark) => format!("{name} ({remark})"),
            None => name.clone(),
        });
        listed.collect::<Vec<_>>().join(", ")
    }

    fn expected(&self, contract: &Contract) -> String {
        let name = self.glossary.name_of(contract);
        let term = || format!("[{name}](#type-{})", anchor(name));
        match &*contract.shape {
            Shape::Enum(_) | Shape::Struct { .. } => term(),
            Shape::List { item, .. } => {
                format!("{}, each {}", contract.expected(), self.expected(item))
            }
            Shape::Tuple(items) => {
                format!(
                    "a list of {}",
                    items.iter().map(|it| self.expected(it)).collect::<Vec<_>>().join(", then ")
                )
            }
            Shape::Union(cases) => {
                let entry = |name: &str, is_required, value: &str| {
                    format!(
                        "{} = {value}{}",
                        code(name),
                        if is_required { "" } else { " (optional)" }
                    )
                };
                self.outline.alternatives(cases, |it| self.expected(it), entry).join(", or ")
            }
            Shape::Map { key, value } => {
                let key = match key {
                    MapKey::Text => "strings".to_owned(),
                    MapKey::Integer { .. } => "numbers".to_owned(),
                    MapKey::Enum(_) => term(),
                };
                format!("a table keyed by {key}, each value {}", self.expected(value))
            }
            _ => contract.expected(),
        }
    }
}

fn table<const N: usize>(head: [&str; N], rows: &[[String; N]]) -> String {
    if rows.is_empty() {
        return String::new();
    }
    let rows =
        rows.iter().map(|row| row.each_ref().map(|cell| cell.replace('|', "\\|")).join(" | "));
    let rows: String = rows.map(|row| format!("\n| {row} |")).collect();
    format!("| {} |\n|{}{rows}", head.join(" | "), "---|".repeat(N))
}

/// A code span, fenced by more backticks than it holds in a row.
fn code(text: &str) -> String {
    match text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0) {
        0 => format!("`{text}`"),
        longest => format!("{0} {text} {0}", "`".repeat(longest + 1)),
    }
}

fn link(heading: &str) -> String {
    format!("[{heading}](#{})", anchor(heading))
}

fn anchor(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "-_".contains(*letter);
    heading.to_lowercase().replace(' ', "-").chars().filter(is_kept).collect()
}

fn joined(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n")
}
