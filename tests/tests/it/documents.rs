//! PDF, Word and HTML files.

use std::io::{Cursor, Write as _};

use moonkeep_tests::machine;
use serde_json::json;

use crate::tools::tool_plugin;

/// A PDF whose pages draw these operations, with `trailer` among the entries of its trailer.
fn pdf(pages: &[&str], trailer: &str) -> Vec<u8> {
    let kids = String::from_iter((0..pages.len()).map(|at| format!("{} 0 R ", 5 + 2 * at)));
    let key = "00".repeat(32);
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!("<< /Type /Pages /Kids [{kids}] /Count {} /MediaBox [0 0 600 800] >>", pages.len()),
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
            .to_owned(),
        format!("<< /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >>"),
    ];
    for page in pages {
        let (content, fonts) = (objects.len() + 2, "<< /Font << /F 3 0 R >> >>");
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /Resources {fonts} /Contents {content} 0 R >>"
        ));
        objects.push(format!("<< /Length {} >>\nstream\n{page}\nendstream", page.len()));
    }
    let (mut file, count) = ("%PDF-1.4\n".to_owned(), objects.len() + 1);
    let mut table = format!("xref\n0 {count}\n0000000000 65535 f \n");
    for (at, object) in objects.iter().enumerate() {
        table += &format!("{:010} 00000 n \n", file.len());
        file += &format!("{} 0 obj\n{object}\nendobj\n", at + 1);
    }
    let start = file.len();
    format!(
        "{file}{table}trailer\n<< /Size {count} /Root 1 0 R {trailer} >>\nstartxref\n{start}\n%%EOF"
    )
    .into()
}

const PAGES: [&str; 2] = [
    "BT /F 12 Tf 50 700 Td (Trains are late.) Tj ET",
    r"BT /F 12 Tf 50 700 Td (Der Urlaubs-) Tj 0 -14 Td (antrag f\374r alle.) Tj ET",
];

fn docx(body: &str) -> Vec<u8> {
    let style = r#"<w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style>"#;
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, xml) in [("styles", style), ("document", body)] {
        archive
            .start_file(format!("word/{name}.xml"), zip::write::SimpleFileOptions::default())
            .unwrap();
        write!(archive, r#"<w:{name} xmlns:w="urn:w">{xml}</w:{name}>"#).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

const BODY: &str = r#"<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>Reisen</w:t></w:r></w:p>
    <w:p><w:r><w:t>Fahr</w:t></w:r><w:del><w:r><w:delText>zeug</w:delText></w:r></w:del><w:r><w:t>karten &amp; Hotels</w:t></w:r></w:p>"#;

#[test]
fn a_hit_names_its_page_or_heading_and_a_bad_file_its_cause() {
    let machine = machine!();
    machine.write("d/book.pdf", pdf(&PAGES, ""));
    machine.write("d/rules.DOCX", docx(BODY));
    machine.write(
        "d/wiki.html",
        "<style>p {}</style><nav><a>Canteen</a></nav><h2>Lunch &amp; more</h2><script>if (a<b) canteen()</script>\
         <p>The <b>c</b>anteen\n opens<table><tr><td>at<td>noon</table>",
    );
    machine.write("d/deep.html", "<div>".repeat(100_000));
    machine.write("d/cut.pdf", &pdf(&PAGES, "")[..200]);
    machine.write("d/font.pdf", pdf(&["BT /Missing 12 Tf (a) Tj ET"], ""));
    machine.write("d/locked.pdf", pdf(&PAGES, "/Encrypt 4 0 R /ID [<00> <00>]"));
    machine.write("d/scan.pdf", pdf(&["0 0 600 800 re f"], ""));
    machine.write("d/cut.docx", &docx(BODY)[..200]);
    machine.write("d/locked.docx", [0xD0, 0xCF, 0x11, 0xE0, 0xA1, 0xB1, 0x1A, 0xE1]);
    machine.write("d/~$rules.docx", "Ada");
    let runs =
        ["add d", "search Urlaubsantrag", "search Fahrkarte", "search canteen noon"].map(|line| {
            let arguments = Vec::from_iter(["knowledge"].into_iter().chain(line.split(' ')));
            format!("$ {line}\n{}", machine.run(&arguments))
        });
    insta::assert_snapshot!(runs.join("\n"));
}

#[test]
fn a_file_cannot_unpack_beyond_the_limit() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("a.docx"), docx(&" ".repeat(100_000))).unwrap();
    let index = moonkeep_knowledge::Index::in_memory().unwrap().with_max_document_bytes(1000);
    let addition = index.add_files([folder.path()], &mut |_, _| {}).unwrap();
    assert_eq!(addition.skipped[0].cause, "unpacked, it passes the limit of 8000 bytes; split it");
}

#[test]
fn a_tool_reads_and_ingests_them() {
    let machine = machine!();
    let run = "Run = function(ctx)
        ctx.rag.ingestFile('book.pdf')
        return { ctx.rag.search('Antrag')[1].page, ctx.fs.readDocument('rules.docx')[1].heading }
    end";
    machine.deploy("p", tool_plugin(1, "P", "'rag'", &[("a", run)]));
    machine.write("home/plugins/.config/p/book.pdf", pdf(&PAGES, ""));
    machine.write("home/plugins/.config/p/rules.docx", docx(BODY));
    assert_eq!(machine.json(&["tool", "run", "a"])["result"], json!([2, "Reisen"]));
}
