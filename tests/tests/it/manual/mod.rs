//! The manual's commands and Lua, tried as a reader would. Its Rust code runs as doctests.

mod lua;
mod shell;

use moonkeep_tests::{PAGES, repository};

/// Fenced code.
struct Block {
    language: String,
    /// The line of the opening fence.
    line: usize,
    /// How many headings come before it.
    section: usize,
    /// Its lines, without the indentation of the fence.
    code: String,
}

fn blocks(page: &str) -> Vec<Block> {
    let (mut blocks, mut section, mut lines) = (Vec::new(), 0, page.lines().zip(1..));
    while let Some((text, line)) = lines.next() {
        section += usize::from(text.starts_with('#'));
        let Some(language) = text.trim_start().strip_prefix("```") else { continue };
        let indentation = &text[..text.len() - text.trim_start().len()];
        let code = lines.by_ref().map(|(it, _)| it).take_while(|it| it.trim() != "```");
        let code = code.map(|it| format!("{}\n", it.strip_prefix(indentation).unwrap_or(it)));
        blocks.push(Block { language: language.to_owned(), line, section, code: code.collect() });
    }
    blocks
}

/// What came of each thing that was tried on a page, by its line.
type Trials = Vec<(usize, Result<(), String>)>;

/// Reports the faults of all pages at once.
fn try_each_page(try_page: impl Fn(&[Block]) -> Trials) {
    let (mut tried, mut faults) = (0, String::new());
    for page in PAGES {
        let text = std::fs::read_to_string(repository().join(page)).unwrap();
        for (line, outcome) in try_page(&blocks(&text)) {
            tried += 1;
            faults.extend(outcome.err().map(|fault| format!("\n{page}:{line}: {fault}\n")));
        }
    }
    assert!(faults.is_empty(), "{faults}");
    assert!(tried > 0, "the pages are not understood");
}

#[test]
fn every_command_works_and_prints_what_is_shown() {
    try_each_page(shell::try_page);
}

#[test]
fn all_lua_passes_check_or_import() {
    try_each_page(lua::try_page);
}

/// A block of commands under another name, such as `bash`, would never be run.
#[test]
fn every_block_names_a_known_language() {
    let known = ["console", "diff", "json", "lua", "nginx", "rust", "sh", "text", "toml", "yaml"];
    try_each_page(|blocks| {
        let judge = |block: &Block| match block.language.split(',').next() {
            Some(language) if known.contains(&language) => Ok(()),
            _ => Err(format!("mark the block as one of {known:?}")),
        };
        blocks.iter().map(|block| (block.line, judge(block))).collect()
    });
}

#[test]
fn a_page_that_is_wrong_is_caught() {
    let faults = |trials: Trials| -> Vec<usize> {
        trials.into_iter().filter(|(_, it)| it.is_err()).map(|(line, _)| line).collect()
    };
    let page = blocks(
        r#"```console
$ moonkeep set DataApp.StartPage CHAT
DataApp.StartPage = "CHAT" …
$ moonkeep get DataApp.StartPage
DataApp.StartPage = "HOME" …
$ moonkeep get DataApp.StartPgae
$ moonkeep watch --every 5
$ unheard-of
```
```lua
CONFIG["SETTINGS"]["DataApp.StartPgae"] = "CHAT"
```
```lua
CONFIG["PROFILES"][#CONFIG["PROFILES"]+1] = {}
```"#,
    );
    assert_eq!(faults(shell::try_page(&page)), [4, 6, 7, 8]);
    assert_eq!(faults(lua::try_page(&page)), [10, 13]);
}
