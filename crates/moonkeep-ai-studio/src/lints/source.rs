//! Lints on a plugin's text.

use moonkeep_contract::Id;
use moonkeep_host::Subject;
use moonkeep_plugins::ENTRY_FILE;
use moonkeep_snippet::{GlobalUse, newer_syntax};
use moonkeep_value::{Finding, Location, Source};

use crate::codes;

/// AI Studio searches the text for this before it runs anything, so comments and longer names count.
const ID_MARK: &str = "ID = \"";

/// What Lua 5.3 and 5.4 added to the libraries, each with a way to do without it.
const NEWER_GLOBALS: &[(&str, &str)] = &[
    ("utf8", "write the characters themselves, and use the functions of `string`"),
    ("warn", "use `print`"),
    ("table.move", "copy the items in a loop"),
    ("math.tointeger", "use `math.floor`"),
    ("math.type", "test `x == math.floor(x)`"),
    ("math.ult", "compare with `<`"),
    ("math.maxinteger", "write the number, or use `math.huge`"),
    ("math.mininteger", "write the number, or use `-math.huge`"),
    ("string.pack", "use `string.char`"),
    ("string.unpack", "use `string.byte`"),
    ("string.packsize", "write the size as a number"),
    ("coroutine.close", "let the coroutine run to its end"),
    ("coroutine.isyieldable", "use `coroutine.running`"),
];

pub(super) fn literal_id(subject: &Subject<'_>) -> Option<Finding> {
    let entry = subject.sources().into_iter().find(|source| source.name() == ENTRY_FILE)?;
    let finding = match first_id_mark(&entry) {
        Some((_, true)) => return None,
        Some((location, false)) => {
            let message = format!("the first `{ID_MARK}` in the file is not followed by a GUID");
            let finding = Finding::warning(codes::ID_NOT_LITERAL, message).located(location);
            finding.with_help("put the plugin's `ID = \"<GUID>\"` above this line")
        }
        None => Finding::warning(codes::ID_NOT_LITERAL, "`ID` is not written as `ID = \"<GUID>\"`")
            .with_help("write exactly that, with one space on each side of `=` and double quotes")
            .at("ID".into()),
    };
    Some(finding.with_note("AI Studio looks for that text first, and so refuses this plugin"))
}

/// Where the mark first stands, and whether a GUID and a closing quote follow it.
fn first_id_mark(source: &Source) -> Option<(Location, bool)> {
    (1..).zip(source.lines()).find_map(|(number, line)| {
        let (before, after) = line.split_once(ID_MARK)?;
        let is_guid = after.split_once('"').is_some_and(|(text, _)| text.parse::<Id>().is_ok());
        let column = u32::try_from(before.chars().count() + 1).ok()?;
        let location = Location::file(source.name()).at_line(number);
        Some((location.at_column(column, ID_MARK.len() as u32), is_guid))
    })
}

pub(super) fn newer_lua(subject: &Subject<'_>, uses: &[GlobalUse]) -> Vec<Finding> {
    let sources = subject.sources();
    let beyond = |what: String, help: &str, location: Location| {
        let message = format!("AI Studio runs Lua 5.2, where {what} does not exist");
        Finding::warning(codes::NEWER_LUA, message).with_help(help).located(location)
    };
    let syntax = sources.iter().flat_map(newer_syntax);
    let mut findings: Vec<Finding> =
        syntax.map(|it| beyond(it.syntax.to_string(), it.syntax.hint(), it.location)).collect();

    for (name, help) in NEWER_GLOBALS {
        let within = uses.iter().filter(|used| used.is_within(name));
        // A plugin may bring its own, as in `table.move = table.move or function … end`.
        if !within.clone().any(|used| used.is_assigned && used.path.to_string() == *name) {
            findings
                .extend(within.map(|it| beyond(format!("`{name}`"), help, it.location.clone())));
        }
    }
    findings
}
