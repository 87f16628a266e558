//! Files and folders as users have them.

use std::fs;
use std::path::Path;

use moonkeep_knowledge::{Index, Visible};

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
}

#[test]
fn text_is_added_and_all_else_is_skipped_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for name in ["book/a.md", "book/more/B.TXT", "book/c.pdf", "book/.git/d.md", "e.md", "x/e.md"] {
        write(root, name, "apples");
    }
    write(root, "book/binary.txt", b"ap\0ples");
    write(root, "book/blank.md", " \n");
    write(root, "book/latin.txt", b"\xC4pfel");
    write(root, "book/large.md", "apples ".repeat(9));

    let (index, mut heard) = (Index::in_memory().unwrap().with_max_document_bytes(50), Vec::new());
    let paths = ["book", "e.md", "x/e.md"].map(|name| root.join(name));
    let addition = index.add_files(paths, &mut |done, total| heard.push((done, total))).unwrap();

    let added: Vec<_> = addition.added.iter().map(|it| it.name.as_str()).collect();
    assert_eq!(added, ["book/a.md", "book/more/B.TXT", "e.md"]);
    let skipped: Vec<_> =
        addition.skipped.iter().map(|it| format!("{}: {}", it.path, it.cause)).collect();
    let skipped = skipped.join("\n").replace(root.to_str().unwrap(), "").replace('\\', "/");
    insta::assert_snapshot!(skipped, @r#"
    /book/.git: it is hidden
    /book/c.pdf: it is not a .txt or .md file
    /x/e.md: /e.md has the same name; add the folder above them
    /book/binary.txt: it holds binary data; save it as UTF-8 text
    /book/blank.md: the document "book/blank.md" is blank; give it some text
    /book/large.md: it passes the limit of 50 bytes; split it
    /book/latin.txt: the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8
    "#);
    assert!(heard.is_sorted() && heard.last() == Some(&(95, 95)), "{heard:?}");
}

#[test]
fn every_way_of_saving_gives_the_same_passage() {
    let (folder, clean) = (tempfile::tempdir().unwrap(), "Äpfel\n\nund Birnen");
    let utf16 = "\u{FEFF}Äpfel\r\n\r\nund Birnen\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    write(folder.path(), "utf16.txt", utf16.collect::<Vec<_>>());
    write(folder.path(), "bom.txt", format!("\u{FEFF}{clean}\n"));
    write(folder.path(), "cr.txt", clean.replace('\n', "\r"));

    let index = Index::in_memory().unwrap();
    index.add_files([folder.path()], &mut |_, _| {}).unwrap();
    let hits = index.search(Visible::All, "äpfel", 9).unwrap();
    assert_eq!(hits.iter().map(|hit| &hit.text).collect::<Vec<_>>(), [clean; 3]);
}

#[test]
fn a_missing_path_adds_nothing() {
    let (folder, index) = (tempfile::tempdir().unwrap(), Index::in_memory().unwrap());
    write(folder.path(), "a.md", "apples");
    let paths = ["a.md", "typo.md"].map(|name| folder.path().join(name));
    assert!(index.add_files(paths, &mut |_, _| {}).unwrap_err().to_string().contains("typo.md"));
    assert_eq!(index.documents(Visible::All).unwrap(), []);
}
