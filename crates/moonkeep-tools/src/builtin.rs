//! Tools that an app writes in Rust.

use std::sync::Arc;

use moonkeep_host::Host;
use moonkeep_value::{Finding, KeyPath, Value};
use serde_json::Value as Json;

use crate::plugin::{Definition, bad_name};
use crate::schema::Parameters;
use crate::{Call, Error, ErrorKind};

/// Why a [`Builtin`] failed. The model gets the message.
pub type BuiltinError = Box<dyn std::error::Error + Send + Sync>;

type Declare = dyn Fn(&Host, moonkeep_guard::Tool) -> moonkeep_guard::Tool + Send + Sync;
type Run = dyn Fn(&Call, Json) -> Result<Json, BuiltinError> + Send + Sync;

/// A tool of the app's own. It passes the same gate, argument check, filter and audit log as a
/// plugin's, and no plugin can take its name.
pub struct Builtin {
    pub(crate) definition: Arc<Definition>,
    pub(crate) declare: Box<Declare>,
    pub(crate) run: Box<Run>,
}

impl Builtin {
    /// A tool whose arguments follow the JSON Schema `parameters`. `run` gets them checked, and
    /// tells its [`Call`] what the result demands.
    ///
    /// # Errors
    /// The `id` is not 1 to 48 ASCII letters, digits, `_` or `-`, or the schema is not valid.
    pub fn new(
        id: &str,
        description: &str,
        parameters: &Json,
        run: impl Fn(&Call, Json) -> Result<Json, BuiltinError> + Send + Sync + 'static,
    ) -> Result<Self, Error> {
        let mut findings = Vec::from_iter(bad_name(id, KeyPath::root()));
        let has_valid_name = findings.is_empty();
        let parameters = Parameters::read(&Value::from(parameters), &id.into(), &mut findings);
        let parameters = parameters.filter(|_| has_valid_name).ok_or_else(|| {
            let causes: Vec<String> = findings.iter().map(Finding::to_string).collect();
            Error::new(ErrorKind::InvalidTool, causes.join("; "))
        })?;
        let definition = Definition {
            id: id.to_owned(),
            description: description.to_owned(),
            title: None,
            annotations: Default::default(),
            parameters,
            output: None,
            settings: Default::default(),
            minimum: Default::default(),
            collection: None,
            path: KeyPath::root(),
        };
        Ok(Self {
            definition: definition.into(),
            declare: Box::new(|_, tool| tool),
            run: Box::new(run),
        })
    }

    /// Tells the gate more about the tool, at each listing and call. Without this, it counts as
    /// ready, and as able to send data anywhere.
    #[must_use]
    pub fn declaring(
        self,
        declare: impl Fn(&Host, moonkeep_guard::Tool) -> moonkeep_guard::Tool + Send + Sync + 'static,
    ) -> Self {
        Self { declare: Box::new(declare), ..self }
    }
}

impl std::fmt::Debug for Builtin {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Builtin").field("id", &self.definition.id).finish_non_exhaustive()
    }
}
