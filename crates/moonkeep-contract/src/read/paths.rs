//! Paths, and what must lie at their end.

use std::path::Path;

use moonkeep_value::{Finding, KeyPath, Value};

use super::{Mode, Reader, Reading, quoted, subject};
use crate::shape::{Existing, PathRules};
use crate::{Contract, PluginPath, codes};

/// What lies at a relative path. See [`Reader::with_files`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Found {
    /// A file of this many bytes.
    File(u64),
    /// A folder.
    Folder,
    /// Nothing.
    Nothing,
    /// A link that leads out of the folder.
    Outside,
}

impl Reader<'_> {
    pub(super) fn path(
        &mut self,
        contract: &Contract,
        rules: &PathRules,
        value: &Value,
        at: &KeyPath,
    ) -> Reading {
        let text = value.as_str().ok_or_else(|| self.wrong_type(contract, value, at))?;
        let fault = match text.parse::<PluginPath>() {
            Ok(path) if path.is_empty() && contract.nullable => return Ok(serde_json::Value::Null),
            Ok(path) => match self.fault_of(&path, rules) {
                Some(fault) => fault,
                None => return Ok(path.as_str().into()),
            },
            Err(_) => "leads out of its folder".to_owned(),
        };
        let help = match (self.mode, rules.inside_plugin) {
            (Mode::UserInput, _) => "give an absolute path",
            (_, true) => "give a path inside the plugin's folder, relative to it",
            (_, false) => "give an absolute path, or one inside the plugin's folder",
        };
        let message = format!("{} is {}, which {fault}", subject(at), quoted(text));
        Err(self.refuse(Finding::error(codes::INVALID_PATH, message).with_help(help), at))
    }

    fn fault_of(&self, path: &PluginPath, rules: &PathRules) -> Option<String> {
        if path.is_empty() {
            return None;
        }
        if let Some((wanted, _)) = &rules.file_of
            && !Path::new(path.as_str())
                .extension()
                .is_some_and(|it| it.eq_ignore_ascii_case(wanted))
        {
            return Some(format!("does not end in `.{wanted}`"));
        }
        let look_up = self.look_up?;
        if !path.is_relative() {
            let must_be_inside = rules.inside_plugin && self.mode != Mode::UserInput;
            return must_be_inside.then(|| "is absolute".to_owned());
        }
        let largest = rules.file_of.as_ref().map_or(u64::MAX, |(_, bytes)| *bytes);
        Some(match (look_up(path.as_str()), rules.existing) {
            (Found::Outside, _) => "is a link that leads out of its folder".to_owned(),
            (Found::Nothing, Some(_)) => "does not exist".to_owned(),
            (Found::Folder, Some(Existing::File)) => "is a folder, not a file".to_owned(),
            (Found::File(_), Some(Existing::Folder)) => "is a file, not a folder".to_owned(),
            (Found::File(bytes), _) if bytes > largest => format!("is larger than {largest} bytes"),
            _ => return None,
        })
    }
}
