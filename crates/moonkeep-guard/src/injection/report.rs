//! What a filter found, in a size that fits a dialog.

use schemars::JsonSchema;
use serde::Serialize;

const MOST_DETECTIONS: usize = 8;
const LONGEST_SNIPPET: usize = 240;

/// What a planted text tries to do, or how it hides.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Category {
    /// Cancels the model's instructions.
    Override,
    /// Gives the model another role.
    RoleOverride,
    /// Asks for the prompt, the conversation or secrets.
    Exfiltration,
    /// Declares the model free of its rules.
    Jailbreak,
    /// Addresses the model, or has it act behind the user's back.
    AgentManipulation,
    /// Poses as another part of the conversation.
    DelimiterEvasion,
    /// Hides in markup.
    MarkupEvasion,
    /// Hides in an encoding.
    EncodingEvasion,
    /// Tries to outlast the conversation.
    Persistence,
    /// Hides in invisible characters.
    Evasion,
}

display_as_serialized!(Category);

/// One thing that a filter removed or replaced.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Detection {
    /// The rule that found it.
    pub rule_id: String,
    /// Its kind.
    pub category: Category,
    /// Its first 240 characters, with those that do not print replaced by `�`.
    pub snippet: String,
}

/// How much a filter found, and the first eight different things.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Report {
    total: usize,
    detections: Vec<Detection>,
}

impl Report {
    /// Counts `found`, and keeps it if it is new and there is room.
    pub fn add(&mut self, rule_id: &str, category: Category, found: &str) {
        let snippet = found.chars().take(LONGEST_SNIPPET).map(printable).collect();
        self.total += 1;
        self.keep(Detection { rule_id: rule_id.to_owned(), category, snippet });
    }

    /// How many things were found, repeats included.
    pub fn total(&self) -> usize {
        self.total
    }

    /// The first eight that differ.
    pub fn detections(&self) -> &[Detection] {
        &self.detections
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.total += other.total;
        other.detections.into_iter().for_each(|detection| self.keep(detection));
    }

    fn keep(&mut self, detection: Detection) {
        if self.detections.len() < MOST_DETECTIONS && !self.detections.contains(&detection) {
            self.detections.push(detection);
        }
    }
}

/// A snippet goes to a terminal or a dialog, where it must not act.
fn printable(letter: char) -> char {
    if letter.is_whitespace() {
        ' '
    } else if letter.is_control() || super::invisible::is_invisible(letter) {
        char::REPLACEMENT_CHARACTER
    } else {
        letter
    }
}
