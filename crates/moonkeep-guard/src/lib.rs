//! Decides which tool and which text may reach which model.
//!
//! A [`Policy`] holds the rules in force and a [`Registry`] the tools; a [`Gate`] over the two says
//! what a [`Provider`] is offered. Data travels as a [`Payload`] and leaves its [`Restrictions`] on
//! each conversation that it enters. Beside these stand a model's [`Profile`], the
//! [`injection`] filter for tool results, and [`find_json_object`] for a model's answers.
//!
//! **Invariant:** this crate does no I/O. Listing and calling a tool ask the same function, and
//! restrictions only tighten.
//!
//! ```
//! use moonkeep_guard::*;
//!
//! let registry = Registry::new([Tool::new("read_web_page")], []);
//! let policy = Policy::default();
//! let gate = Gate::new(&registry, &policy);
//! let provider = Provider::new("office", ProviderFamily::SelfHosted);
//! let mut chat = Restrictions::default();
//! assert_eq!(gate.offered(&Request::new("chat", &provider, &chat)).len(), 1);
//!
//! let payroll = DataSource::local("payroll", 1, ConfidenceLevel::High);
//! let passage = Payload::new("Salaries rise by 3%.", payroll.restrictions(&policy)?);
//! passage.deliver(&policy, &provider, &mut chat)?;
//!
//! let block = gate.check("read_web_page", &Request::new("chat", &provider, &chat)).unwrap_err();
//! assert_eq!(block.code(), "OUTBOUND_DATA_RESTRICTED");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Displays the values of plain enums under the names that plugins write.
macro_rules! display_as_serialized {
    ($($type:ty),+) => {$(
        impl std::fmt::Display for $type {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                serde::Serialize::serialize(self, formatter)
            }
        }
    )+};
}

mod answer;
mod binding;
mod confidence;
pub mod injection;
mod model;
mod payload;
mod policy;
mod restrictions;
mod retrieval;
pub mod services;
mod tools;

pub use answer::{NoJson, find_json_list, find_json_object};
pub use binding::Binding;
pub use confidence::{ConfidenceLevel, ConfidenceScheme, ProviderFamily};
pub use model::{
    Capability, CapabilityOverrides, MatchKind, Model, ModelEntry, ModelKind, ModelPlugin, Profile,
    ProfileSource, Reasoning, TokenizerKind,
};
pub use payload::{Payload, Undelivered};
pub use policy::{Policy, Provider, Refusal, RefusalKind};
pub use restrictions::{DataSource, OutboundRestriction, Restrictions, SecurityPolicy};
pub use retrieval::RetrievalMode;
pub use tools::{
    Block, CatalogEntry, Collection, Destination, Gate, Readiness, Registry, Rejection, Request,
    Tool,
};

/// The codes of this crate's findings, beside those of [`moonkeep_contract::codes`].
pub mod codes {
    use moonkeep_value::Code;

    /// Two entries of one model plugin are for the same models.
    pub const REPEATED_MODEL: Code = Code::new("repeated-model");
}
