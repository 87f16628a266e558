use std::collections::HashSet;

use moonkeep_contract::Text;
use moonkeep_contract::codes::{INVALID_VALUE, NOT_IN_RELEASE};
use moonkeep_contract::policy::{added_after, except, read_apart, strict, trimmed, unsure_until};
use moonkeep_host::Loading;
use moonkeep_value::Finding;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::address::{is_mail_url, is_web_url};
use crate::choices::choices;
use crate::{V26_9_1, V26_11_1, codes};

/// The globals that AI Studio asks of every plugin, beside `ID`, `NAME`, `VERSION` and `TYPE`.
///
/// A plugin type takes them in with `#[serde(flatten)]`, and calls [`finish`](Self::finish).
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub struct Metadata {
    /// What the plugin is for.
    pub description: Text,
    /// Who wrote it.
    #[schemars(length(min = 1))]
    pub authors: Vec<String>,
    /// Whom to ask about it.
    #[schemars(transform = trimmed)]
    pub support_contact: Text,
    /// Where it comes from: an `http`, `https` or `mailto` URL.
    #[schemars(transform = trimmed, example = &"https://example.org")]
    pub source_url: String,
    /// What it is about.
    #[schemars(length(min = 1), transform = except("NONE"))]
    pub categories: Vec<Category>,
    /// The names that the category `CUSTOM` stands for.
    #[serde(default)]
    #[schemars(example = Vec::<String>::new())]
    #[schemars(transform = trimmed, transform = strict, transform = added_after("26.11.1"))]
    pub custom_categories: Vec<Text>,
    /// Whom it is meant for.
    #[schemars(length(min = 1), transform = except("NONE"))]
    pub target_groups: Vec<TargetGroup>,
    /// Whether someone still looks after it.
    pub is_maintained: bool,
    /// Why it should no longer be used. Empty while it should.
    #[schemars(example = &"")]
    pub deprecation_message: String,
    /// Its icon, as SVG source.
    pub icon_svg: Option<String>,
    /// When it was last changed, in UTC and exactly like `2026-10-12T14:30:05Z`. It is only shown.
    #[serde(skip)]
    #[schemars(!skip, rename = "LAST_CHANGED", example = &"2026-10-12T14:30:05Z")]
    #[schemars(transform = read_apart, transform = added_after("26.9.1"))]
    pub last_changed: Option<String>,
    /// Says that a configuration server delivers it. This gives it no authority.
    #[serde(default)]
    pub deployed_using_config_server: bool,
}

choices! {
    /// What a plugin is about.
    pub enum Category {
        None, Core, Business, Industry, Utility, SoftwareDevelopment, Gaming, Education,
        Entertainment, Social, Shopping, Travel, Health, Fitness, Food, Party, Sports, News,
        Weather, Music, Political, Science, Technology, Art, Fiction, Writing, ContentCreation,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        Common,
        #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
        AiStudioDevelopment,
        #[schemars(transform = added_after("26.11.1"))]
        Custom,
    }

    /// Whom a plugin is meant for.
    pub enum TargetGroup {
        None, Everyone, Children, Teenagers, Students, Adults, IndustrialWorkers, OfficeWorkers,
        BusinessProfessionals, SoftwareDevelopers, Scientists, Teachers, Artists,
    }
}

impl Metadata {
    /// Applies the rules that the fields cannot state.
    pub fn finish(&mut self, loading: &mut Loading<'_>) {
        if !is_web_url(&self.source_url) && !is_mail_url(&self.source_url) {
            let cause = "`SOURCE_URL` must be an http, https or mailto URL";
            let remedy = "write the whole address, starting with `https://` or `mailto:`";
            loading.refuse(invalid("SOURCE_URL", cause, remedy));
        }
        if loading.target().is_after(V26_11_1) {
            self.finish_custom_categories(loading);
        }
        self.read_last_changed(loading);
        if !self.is_maintained {
            let finding = Finding::warning(codes::UNMAINTAINED, "the plugin is not maintained");
            loading.report(finding.with_help("look for a successor").at("IS_MAINTAINED".into()));
        }
    }

    /// No release minds a bad one, so this only warns.
    fn read_last_changed(&mut self, loading: &mut Loading<'_>) {
        const GLOBAL: &str = "LAST_CHANGED";
        let (written, target) = (loading.global(GLOBAL), loading.target());
        let is_exact = |text: &&str| {
            text.parse::<jiff::Timestamp>()
                .is_ok_and(|it| it.strftime("%Y-%m-%dT%H:%M:%SZ").to_string() == *text)
        };
        self.last_changed = written.as_str().filter(is_exact).map(str::to_owned);
        let finding = if written.is_nil() {
            return;
        } else if self.last_changed.is_none() {
            Finding::warning(
                INVALID_VALUE,
                format!("`{GLOBAL}` is no time in UTC, so it is ignored"),
            )
            .with_help(r#"write it exactly like "2026-10-12T14:30:05Z""#)
        } else if !target.is_after(V26_9_1) {
            Finding::warning(NOT_IN_RELEASE, format!("release {target} ignores `{GLOBAL}`"))
                .with_help("remove it, or target a later release")
        } else {
            return;
        };
        loading.report(finding.at(GLOBAL.into()));
    }

    fn finish_custom_categories(&mut self, loading: &mut Loading<'_>) {
        let mut seen = HashSet::new();
        self.custom_categories.retain(|name| seen.insert(name.to_lowercase()));
        match (self.categories.contains(&Category::Custom), self.custom_categories.is_empty()) {
            (true, true) => loading.refuse(invalid(
                "CATEGORIES",
                "the category CUSTOM has no names",
                "list them in `CUSTOM_CATEGORIES`, or remove CUSTOM",
            )),
            (false, false) => loading.refuse(invalid(
                "CUSTOM_CATEGORIES",
                "`CUSTOM_CATEGORIES` needs the category CUSTOM",
                "add \"CUSTOM\" to `CATEGORIES`, or remove these names",
            )),
            _ => {}
        }
    }
}

/// An error about the value of `global`.
pub(super) fn invalid(global: &str, cause: &str, remedy: &str) -> Finding {
    Finding::error(INVALID_VALUE, cause).with_help(remedy).at(global.into())
}
