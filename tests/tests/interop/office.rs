//! Files that LibreOffice has made.

use moonkeep_tests::machine;
use serde_json::json;

use crate::programs::shell;

const SOURCE: &str = r#"<html lang="de"><meta charset="utf-8"><body>
<h1>Reisen</h1><p>Fahrkarten bucht das Büro in der Hauptstraße.</p>
<h1 style="page-break-before: always">Freizeit</h1><p>Den <b>Urlaubs</b>antrag prüft die Abteilung offiziell.</p>
<table><tr><td>Łódź</td><td>Ёлка</td></tr></table>"#;

#[test]
fn its_pdf_docx_and_html_are_found_by_page_and_heading() {
    let machine = machine!();
    machine.write("book.html", SOURCE);
    let password = r#"{"EncryptFile":{"type":"boolean","value":"true"},"DocumentOpenPassword":{"type":"string","value":"a"}}"#;
    let no_printing = r#"{"RestrictPermissions":{"type":"boolean","value":"true"},"PermissionPassword":{"type":"string","value":"a"}}"#;
    shell(&machine, &format!(
        "convert() {{ soffice --headless --infilter='HTML (StarWriter)' --convert-to \"$2\" --outdir \"$1\" book.html; }}
        convert pdf pdf; convert docx docx; convert html html
        convert locked 'pdf:writer_pdf_Export:{password}'; convert restricted 'pdf:writer_pdf_Export:{no_printing}'"
    ));
    for (folder, place, expected) in [
        ("pdf", "page", json!(2)),
        ("restricted", "page", json!(2)),
        ("docx", "heading", json!("Freizeit")),
        ("html", "heading", json!("Freizeit")),
    ] {
        machine.json(&["knowledge", "add", folder]);
        let hit = &machine.json(&["knowledge", "search", "Urlaubsantrag offiziell Lodz елка"])[0];
        assert_eq!([&hit[place], &hit["similarity"]], [&expected, &json!(1.0)], "{folder}: {hit}");
        machine.json(&["knowledge", "remove", folder]);
    }
    let locked = machine.run(&["knowledge", "add", "locked"]);
    assert!(locked.stderr.contains("it is encrypted"), "{locked}");
}
