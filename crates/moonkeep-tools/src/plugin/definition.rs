//! One entry of `TOOLS`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use moonkeep_contract::codes::{INVALID_VALUE, MISSING_FIELD, WRONG_TYPE};
use moonkeep_contract::policy::except;
use moonkeep_contract::{Contract, Mode, Reader, Text};
use moonkeep_guard::ConfidenceLevel;
use moonkeep_value::{Finding, KeyPath, Opaque, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::schema::Parameters;
use crate::text::shortened;

/// Model APIs take 64 characters, and clients put the server's name in front.
const LONGEST_NAME: usize = 48;

/// A valid tool.
#[derive(Debug)]
pub(crate) struct Definition {
    pub(crate) id: String,
    pub(crate) description: String,
    pub(crate) title: Option<String>,
    pub(crate) annotations: Annotations,
    pub(crate) parameters: Parameters,
    pub(crate) output: Option<Parameters>,
    pub(crate) settings: BTreeMap<String, Setting>,
    pub(crate) minimum: ConfidenceLevel,
    pub(crate) collection: Option<String>,
    pub(crate) path: KeyPath,
}

/// What a tool's author says of its effects. Clients may use it to decide whether to ask first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase", rename = "ToolAnnotations")]
#[non_exhaustive]
pub struct Annotations {
    /// It changes nothing.
    pub read_only: Option<bool>,
    /// It may delete or overwrite something, and not only add.
    pub destructive: Option<bool>,
    /// Repeating a call has no further effect.
    pub idempotent: Option<bool>,
}

/// A value that the user or the organization gives a tool, and that the model never sees.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
pub(crate) struct Setting {
    pub(crate) description: Option<String>,
    pub(crate) secret: bool,
    pub(crate) required: bool,
    pub(crate) default: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
struct Fields {
    id: String,
    description: Text,
    title: Option<Text>,
    #[serde(default)]
    annotations: Annotations,
    #[serde(default)]
    settings: BTreeMap<String, Setting>,
    #[serde(default)]
    #[schemars(transform = except("UNKNOWN"))]
    minimum_confidence: ConfidenceLevel,
    collection: Option<String>,
    /// These three are read apart, and stand here so that a misspelling of them is recognized.
    #[serde(rename = "Parameters")]
    _parameters: Option<bool>,
    #[serde(rename = "OutputSchema")]
    _output_schema: Option<bool>,
    #[serde(rename = "Run")]
    _run: Option<bool>,
}

static FIELDS: LazyLock<Contract> =
    LazyLock::new(|| Contract::of::<Fields>().expect("the fields are fixed, and tests read them"));

impl Definition {
    /// Reports every fault. The tool is valid only if none of them is an error.
    pub(super) fn read(entry: &Value, path: &KeyPath, findings: &mut Vec<Finding>) -> Option<Self> {
        let mut plain = entry.clone();
        if let Value::Map(fields) = &mut plain {
            fields
                .retain(|name, _| !matches!(name.as_str(), "Parameters" | "OutputSchema" | "Run"));
        }
        // An unknown field is an error: it may be a misspelt `MinimumConfidence` or `Secret`.
        let mut reader = Reader::new(Mode::UserInput);
        let fields: Option<Fields> = reader.read(&FIELDS, &plain, path);
        findings.extend(reader.into_findings());
        entry.as_map()?;

        for field in ["Id", "Collection"] {
            findings.extend(entry[field].as_str().and_then(|it| bad_name(it, path.join(field))));
        }
        findings.extend(bad_function(&entry["Run"], path));
        let parameters = Parameters::read(&entry["Parameters"], &path.join("Parameters"), findings);
        findings.extend(
            parameters
                .iter()
                .flat_map(|it| it.refusals(&path.join("Parameters")).collect::<Vec<_>>()),
        );
        let output = Some(&entry["OutputSchema"]).filter(|it| !it.is_nil());
        let output =
            output.and_then(|it| Parameters::read(it, &path.join("OutputSchema"), findings));

        let Fields {
            id,
            description,
            title,
            annotations,
            settings,
            minimum_confidence,
            collection,
            ..
        } = fields?;
        for (name, setting) in &settings {
            let path = path.join("Settings").join(name.as_str());
            if setting.secret && setting.default.is_some() {
                let finding = Finding::error(
                    moonkeep_contract::codes::PLAINTEXT_SECRET,
                    format!("`{path}` is a secret, so it can have no `Default`"),
                );
                findings.push(finding.with_help("remove the default").at(path.join("Default")));
            }
            findings.extend(bad_name(name, path));
        }
        Some(Self {
            id,
            description: description.to_string(),
            title: title.map(|it| it.to_string()),
            annotations,
            parameters: parameters?,
            output,
            settings,
            minimum: minimum_confidence,
            collection,
            path: path.clone(),
        })
    }
}

pub(crate) fn bad_name(name: &str, path: KeyPath) -> Option<Finding> {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
    let is_valid = (1..=LONGEST_NAME).contains(&name.len()) && name.chars().all(is_allowed);
    (!is_valid).then(|| {
        Finding::error(INVALID_VALUE, format!("`{}` cannot be a name here", shortened(name)))
            .with_help(format!("use 1 to {LONGEST_NAME} ASCII letters, digits, `_` or `-`"))
            .at(path)
    })
}

fn bad_function(run: &Value, tool: &KeyPath) -> Option<Finding> {
    let finding = match run {
        Value::Opaque(Opaque::Function) => return None,
        Value::Nil => Finding::error(MISSING_FIELD, format!("`{tool}` lacks the field `Run`"))
            .at(tool.clone()),
        _ => {
            let message = format!("`{tool}.Run` must be a function, found {}", run.kind());
            Finding::error(WRONG_TYPE, message).at(tool.join("Run"))
        }
    };
    Some(finding.with_help("write `Run = function(ctx, params) … end`"))
}
