//! The codes of the findings that only AI Studio's plugins can get.

use moonkeep_value::Code;

/// A plugin says that nobody maintains it.
pub const UNMAINTAINED: Code = Code::new("unmaintained");
/// A deployed configuration lies in the folder of another `ID`.
pub const MISPLACED: Code = Code::new("misplaced-configuration");
