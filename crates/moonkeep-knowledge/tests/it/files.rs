//! Files and folders as users have them.

use std::fs;
use std::path::Path;

use moonkeep_knowledge::{Addition, Index, Visible};

fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
    fs::write(folder.join(name), bytes).unwrap();
}

fn add(index: &Index, path: impl AsRef<Path>) -> (Vec<String>, Addition) {
    let addition = index.add_files([path], &mut |_, _| {}).unwrap();
    (addition.added.iter().map(|it| it.name.clone()).collect(), addition)
}

#[cfg(feature = "documents")]
#[test]
fn text_is_added_and_all_else_is_skipped_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    for name in ["book/a.md", "book/more/B.TXT", "book/c.odt", "book/.git/d.md", "e.md", "x/e.md"] {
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
    assert_eq!(added, ["book/a.md", "book/more/B.TXT", "e.md", "x/e.md"]);
    let skipped: Vec<_> =
        addition.skipped.iter().map(|it| format!("{}: {}", it.path, it.cause)).collect();
    let skipped = skipped.join("\n").replace(root.to_str().unwrap(), "").replace('\\', "/");
    insta::assert_snapshot!(skipped, @r#"
    /book/.git: it is hidden
    /book/c.odt: it is not a .txt, .md, .pdf, .docx or .html file
    /book/binary.txt: it holds binary data; save it as UTF-8 text
    /book/blank.md: the document "book/blank.md" is blank; give it some text
    /book/large.md: it passes the limit of 50 bytes; split it
    /book/latin.txt: the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8
    "#);
    assert!(heard.is_sorted() && heard.last() == Some(&(101, 101)), "{heard:?}");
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

#[test]
fn two_folders_of_one_name_both_stay_and_a_moved_one_is_replaced() {
    let (folder, index) = (tempfile::tempdir().unwrap(), Index::in_memory().unwrap());
    let root = folder.path();
    write(root, "a/docs/index.md", "apples");
    write(root, "b/docs/index.md", "bananas");
    assert_eq!(add(&index, root.join("a/docs")).0, ["docs/index.md"]);
    assert_eq!(add(&index, root.join("b/docs")).0, ["b/docs/index.md"]);

    fs::rename(root.join("a"), root.join("c")).unwrap();
    assert_eq!(add(&index, root.join("b/docs")).1.unchanged, ["b/docs/index.md"]);
    assert_eq!(add(&index, root.join("c/docs")).0, ["docs/index.md"]);
    assert_eq!(index.documents(Visible::All).unwrap().len(), 2);
}

#[test]
fn adding_again_keeps_what_is_unchanged_and_names_what_is_gone_or_ignored() {
    let (folder, index) = (tempfile::tempdir().unwrap(), Index::in_memory().unwrap());
    let root = folder.path().join("docs");
    for name in ["a.md", "b.md", "c.md", "node_modules/d.md"] {
        write(&root, name, "apples");
    }
    write(folder.path(), ".gitignore", "*");
    assert_eq!(add(&index, &root).0.len(), 4);

    write(&root, "b.md", "pears!");
    write(&root, ".gitignore", "node_modules/\r\n");
    fs::remove_file(root.join("c.md")).unwrap();
    let (added, addition) = add(&index, &root);
    assert_eq!([added, addition.unchanged], [["docs/b.md"], ["docs/a.md"]]);
    assert_eq!(addition.gone, ["docs/c.md", "docs/node_modules/d.md"]);

    write(folder.path(), ".git/HEAD", "");
    write(folder.path(), ".gitignore", "a.md");
    assert!(add(&index, &root).1.gone.contains(&"docs/a.md".to_owned()));
}

#[test]
fn inline_data_is_left_out_and_a_hit_names_its_heading() {
    let (folder, index) = (tempfile::tempdir().unwrap(), Index::in_memory().unwrap());
    let (plain, wrapped) = ("QUJD".repeat(150_000), ("QUJD".repeat(19) + "\n").repeat(900));
    let text = format!(
        "# Book\n## Fruit ##\nApples. ![](data:image/png;base64,{plain})\n```\n# no heading\n```\n\
         ![](data:image/png;base64,{wrapped}QQ==) Pears.\n## Trains\nThey are late."
    );
    write(folder.path(), "a.md", text);
    assert_eq!(add(&index, folder.path().join("a.md")).1.added[0].chunks, 2);
    for (query, heading) in [("pears", "Fruit"), ("late", "Trains")] {
        assert_eq!(
            index.search(Visible::All, query, 1).unwrap()[0].heading.as_deref(),
            Some(heading)
        );
    }
}

#[cfg(all(unix, feature = "documents"))]
#[test]
fn a_child_that_hangs_or_dies_costs_only_its_file() {
    let failure = |script: &str, milliseconds| {
        let time = std::time::Duration::from_millis(milliseconds);
        let extractor = moonkeep_knowledge::Extractor::in_child_process("sh", ["-c", script], time);
        extractor.extract("a.pdf", &vec![0; 1 << 20]).unwrap_err().to_string()
    };
    assert!(failure("exec sleep 600", 100).contains("took more than 100ms"));
    assert!(failure("kill -KILL $$", 600_000).contains("it is damaged"));
}
