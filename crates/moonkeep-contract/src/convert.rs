//! Values that had another type in an earlier release.
//!
//! A JSON Schema cannot hold a function. So while a [`Contract`] is compiled, the attribute
//! [`converted`](crate::policy::converted) puts its function into a list of this thread, and only
//! its position into the schema.

use std::cell::RefCell;
use std::panic::RefUnwindSafe;
use std::sync::Arc;

use moonkeep_value::{Finding, KeyPath, Value};
use serde_json::Value as Json;

use crate::read::{Reading, subject};
use crate::{Contract, Reader, Version, codes};

pub(crate) type Convert = Arc<dyn Fn(&Json) -> Option<Json> + Send + Sync + RefUnwindSafe>;

/// A former type of a value.
#[derive(Clone)]
pub(crate) struct Conversion {
    /// The last release in which the value had that type.
    pub(crate) until: Version,
    pub(crate) convert: Convert,
}

thread_local! {
    static COLLECTED: RefCell<Option<Vec<Convert>>> = const { RefCell::new(None) };
}

/// Runs `generate`, and returns the functions that it has [noted](note) with its result.
pub(crate) fn collect<T>(generate: impl FnOnce() -> T) -> (T, Vec<Convert>) {
    let outer = COLLECTED.replace(Some(Vec::new()));
    let result = generate();
    (result, COLLECTED.replace(outer).unwrap_or_default())
}

/// Returns the position of `convert`, unless the schema is only generated to be published.
pub(crate) fn note(convert: Convert) -> Option<usize> {
    COLLECTED.with_borrow_mut(|collected| {
        let collected = collected.as_mut()?;
        collected.push(convert);
        Some(collected.len() - 1)
    })
}

impl Reader<'_> {
    /// Reads a value of a contract that has former types. Today's type has the first try.
    pub(crate) fn convertible(
        &mut self,
        contract: &Contract,
        value: &Value,
        path: &mut KeyPath,
    ) -> Reading {
        let data = value.to_json().ok();
        let converted = |it: &Conversion| Some(Value::from(&(it.convert)(data.as_ref()?)?));
        let target = self.target();
        if let Some(former) = contract.conversions.iter().rfind(|it| !target.is_after(it.until)) {
            let Some(value) = converted(former) else {
                let message = format!("release {target} has another type for {}", subject(path));
                let finding = Finding::error(codes::NOT_IN_RELEASE, message);
                let help = "write it as that release does, or target a later one";
                return Err(self.refuse(finding.with_help(help), path));
            };
            return self.shaped(contract, &value, path);
        }

        let takes = |reader: &Self, value: &Value| {
            reader.trial().shaped(contract, value, &mut path.clone()).is_ok()
        };
        let mut formers = contract.conversions.iter().filter(|_| !takes(self, value));
        let former =
            formers.find_map(|it| Some((it.until, converted(it).filter(|it| takes(self, it))?)));
        let Some((until, value)) = former else { return self.shaped(contract, value, path) };
        let message = format!("{} has the type that it had up to release {until}", subject(path));
        let finding = Finding::warning(codes::FORMER_TYPE, message).at(path.clone());
        self.report(
            finding
                .with_help(format!("write {}", contract.expected()))
                .with_note("it is converted"),
        );
        self.shaped(contract, &value, path)
    }
}
