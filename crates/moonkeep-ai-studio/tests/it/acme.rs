//! The sample home.

use std::path::Path;

use moonkeep_ai_studio::live::Introduction;
use moonkeep_ai_studio::objects::{LlmProvider, Profile};
use moonkeep_ai_studio::settings::{App, Confidence, PreviewFeature, StartPage};
use moonkeep_guard::ConfidenceLevel;

use crate::support::{Home, lines};

fn copy(from: &Path, to: &Path) {
    std::fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            copy(&entry.path(), &target);
        } else {
            std::fs::copy(entry.path(), target).unwrap();
        }
    }
}

fn acme() -> Home {
    let home = Home::with(&[]);
    let plugins = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/acme/plugins");
    copy(&plugins, &home.path().join("plugins"));
    // Tools and document search are the binary's additions to this catalog.
    let base = home.path().join("plugins/.config/3f6c2a1e-8b47-4d09-a5c3-71e0d94b2f68/plugin.lua");
    let source = std::fs::read_to_string(&base).unwrap();
    std::fs::write(base, source.replace("[\"Knowledge.", "-- [\"Knowledge.")).unwrap();
    std::fs::remove_dir_all(home.path().join("plugins/tools")).unwrap();
    home
}

#[test]
fn only_the_overreach_is_reported() {
    let home = acme();
    insta::assert_snapshot!(lines(&home.open().findings()), @r#"
    warning: `DataApp.AllowUserToAddProvider` is managed by the organization, in "Acme base"
    warning: `DataConfidence.GlobalMinimumConfidence` is managed by the organization, in "Acme legal"
    "#);
    insta::assert_snapshot!(home.findings_for("26.8.1"), @"note: 1 encrypted value has the right form, but was not decrypted: this machine does not have the organization's secret");
}

#[test]
fn the_department_refines_the_base_and_the_local_plugin_fills_the_gaps() {
    let home = acme();
    let host = home.open();
    let app = host.settings::<App>();
    assert_eq!(app.start_page, StartPage::Assistants);
    assert!(!app.allow_user_to_add_provider && !app.show_vision);
    let previews = [PreviewFeature::PreRag2024, PreviewFeature::PreDocumentAnalysis2025];
    assert_eq!(app.enabled_preview_features, previews.into());
    assert_eq!(host.settings::<Confidence>().global_minimum_confidence, ConfidenceLevel::High);

    assert_eq!(host.objects::<LlmProvider>().len(), 2);
    assert_eq!(host.objects::<Profile>().len(), 2);
    assert_eq!((host.live::<Introduction>().len(), host.infos().len()), (1, 1));
}
