//! The codes of the findings that only AI Studio's plugins can get.

use moonkeep_value::Code;

/// A plugin says that nobody maintains it.
pub const UNMAINTAINED: Code = Code::new("unmaintained");
/// A deployed configuration lies in the folder of another `ID`.
pub const MISPLACED_CONFIGURATION: Code = Code::new("misplaced-configuration");
/// AI Studio would not find the plugin's `ID` in its text.
pub const ID_NOT_LITERAL: Code = Code::new("id-not-literal");
/// The plugin uses syntax or a library that Lua 5.2 lacks.
pub const NEWER_LUA: Code = Code::new("newer-lua");
/// A name is in a letter case that the targeted release does not know.
pub const LETTER_CASE: Code = Code::new("letter-case");
/// A reference that AI Studio keeps as text is not spelt like the `Id` that it means.
pub const REFERENCE_SPELLING: Code = Code::new("reference-spelling");
/// No approval has the hash of an assistant.
pub const UNAPPROVED_ASSISTANT: Code = Code::new("unapproved-assistant");
/// No finding has this code. It stays for programs that name it.
pub const UNCHECKED_ASSISTANT: Code = Code::new("unchecked-assistant");
/// A weaker plugin locks what a stronger one makes an editable default.
pub const LOCK_UNDER_DEFAULT: Code = Code::new("lock-under-default");
/// Two plugins have a text with one `Id`, and the targeted release shows both.
pub const REPEATED_TEXT: Code = Code::new("repeated-text");
/// A plugin is of a type that Moonkeep runs and AI Studio does not.
pub const MOONKEEP_ONLY: Code = Code::new("moonkeep-only");
/// A plugin reads a global that nothing sets.
pub const UNDEFINED_NAME: Code = Code::new("undefined-name");
/// An assignment undoes other lines of a plugin.
pub const OVERWRITTEN: Code = Code::new("overwritten");
/// A self-hosted provider's `Hostname` is no URL.
pub const INCOMPLETE_ADDRESS: Code = Code::new("incomplete-address");
/// A placeholder of a new plugin has not been filled in.
pub const PLACEHOLDER: Code = Code::new("placeholder");
/// A part of an assistant's form would be dropped or ignored.
pub const INVALID_FORM: Code = Code::new("invalid-form");
/// An assistant's function has returned something that cannot be used.
pub const INVALID_RESULT: Code = Code::new("invalid-result");
/// An image of an assistant is fetched from the web, or can change without changing the hash.
pub const UNREVIEWED_IMAGE: Code = Code::new("unreviewed-image");
/// A language lacks texts that the base language has.
pub const MISSING_TEXTS: Code = Code::new("missing-texts");
/// A language has texts that the base language lacks.
pub const OBSOLETE_TEXTS: Code = Code::new("obsolete-texts");
/// A translation has other placeholders than the base language's text.
pub const OTHER_PLACEHOLDERS: Code = Code::new("other-placeholders");
