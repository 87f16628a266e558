//! Choosing a language, and finding a text in it.

use moonkeep_contract::Id;
use moonkeep_host::Plugin;

use super::Language;
use crate::settings::AddressForm;

/// Which language the user wants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum LanguageChoice<'a> {
    /// The nearest to the system's, which is a tag such as `de-AT` or a locale such as
    /// `de_AT.UTF-8`.
    System(&'a str),
    /// That of the plugin with this `ID`.
    Plugin(Id),
}

/// Gives the app's texts in one language.
#[derive(Debug, Clone, Copy)]
pub struct Translator<'a> {
    active: Option<&'a Language>,
    base: Option<&'a Language>,
    address: AddressForm,
}

impl<'a> Translator<'a> {
    /// Chooses among the active language plugins in `plugins`. The system's language is matched by
    /// its whole tag, or else by the alphabetically first region of that language. Without a match,
    /// the [base language](Language::BASE) is used.
    pub fn new(plugins: &'a [Plugin], choice: LanguageChoice<'_>, address: AddressForm) -> Self {
        let languages = plugins.iter().filter_map(|it| it.id.zip(it.content::<Language>()));
        let by_id = |wanted| languages.clone().find_map(|(id, it)| (id == wanted).then_some(it));
        let chosen = match choice {
            LanguageChoice::Plugin(id) => by_id(id),
            LanguageChoice::System(locale) => nearest(languages.clone().map(|(_, it)| it), locale),
        };
        let base = by_id(Language::BASE);
        Self { active: chosen.or(base), base, address }
    }

    /// The language in use, unless there is no fitting plugin at all.
    pub fn language(&self) -> Option<&'a Language> {
        self.active
    }

    /// The translation of the text `english`, as it is used in `scope` (see [`text_key`]).
    ///
    /// It comes from the language in use, or else from the base language. Where neither has it, or
    /// the one that has it leaves it blank, the result is `english` itself.
    pub fn text(&self, scope: &str, english: &'a str) -> &'a str {
        let key = text_key(scope, english);
        let is_written = |text: &&str| !text.trim().is_empty();
        let informal = (self.active.filter(|_| self.address == AddressForm::Informal))
            .and_then(|active| active.get(&format!("{key}::INFORMAL")));
        let plain = || [self.active, self.base].into_iter().find_map(|it| it?.get(&key));
        informal.filter(is_written).or_else(plain).filter(is_written).unwrap_or(english)
    }
}

fn nearest<'a>(all: impl Iterator<Item = &'a Language>, locale: &str) -> Option<&'a Language> {
    let mut subtags = locale.trim().split(['-', '_', '.', '@']);
    let (wanted, wanted_region) = (subtags.next()?, subtags.next().unwrap_or_default());
    let ranked = all.filter_map(|candidate| {
        let (language, region) = candidate.tag.split_once('-')?;
        let rank = (!region.eq_ignore_ascii_case(wanted_region), region);
        language.eq_ignore_ascii_case(wanted).then_some((rank, candidate))
    });
    ranked.min_by_key(|(rank, _)| *rank).map(|(_, language)| language)
}

/// The key of a text: the dotted name of the type that shows it, and the hash of its English
/// wording. A text whose wording changes thus loses its translations.
///
/// ```
/// let key = moonkeep_ai_studio::plugins::text_key("AIStudio.Pages.Home", "foobar");
/// assert_eq!(key, "root::AISTUDIO::PAGES::HOME::T3214735720");
/// ```
pub fn text_key(scope: &str, english: &str) -> String {
    const FNV_OFFSET: u32 = 0x811c_9dc5;
    const FNV_PRIME: u32 = 0x0100_0193;

    let hash = (english.replace("\r\n", "\n").replace('\r', "\n").encode_utf16())
        .fold(FNV_OFFSET, |hash, unit| (hash ^ u32::from(unit)).wrapping_mul(FNV_PRIME));
    format!("root::{}::T{hash}", scope.to_uppercase().replace('.', "::"))
}
