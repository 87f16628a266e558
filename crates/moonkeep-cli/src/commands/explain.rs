use std::fmt::Write as _;

use anyhow::Result;
use moonkeep_host::{Error, ExplainedLayer, Explanation, Host, MatchingObject, Precedence};
use moonkeep_settings::{Fate, Source};

use crate::context::Context;
use crate::render::{self, Plain};

/// Show every value that anyone gives a setting, the winner, and why the others lost
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  moonkeep explain DataApp.StartPage\n  moonkeep explain \"add provider\""
)]
pub(crate) struct Explain {
    /// The setting with its section, or words to look for among settings and objects
    key: String,
}

impl Explain {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        let explanation = match host.explain(&self.key) {
            Err(unknown @ Error::Unknown { .. }) => {
                return search(context, &host, &self.key, unknown);
            }
            explanation => explanation?,
        };
        let of_app = context.catalog().settings().find(&self.key);
        let of_plugin = || {
            host.describe()
                .into_iter()
                .find(|it| it.state.key == explanation.state.key)?
                .description
        };
        let description = of_app
            .and_then(|it| it.field().contract().description().map(str::to_owned))
            .or_else(of_plugin);
        context.emit(&explanation, |out| {
            render::setting(out, &explanation.state)?;
            description
                .iter()
                .flat_map(|it| it.lines())
                .try_for_each(|line| writeln!(out, "{}", Plain(line)))?;
            writeln!(out)?;
            let layers = &explanation.layers;
            let rows = layers.iter().map(|layer| {
                let part = layer.part.as_ref().map(|key| format!("{key} = ")).unwrap_or_default();
                [who(layer), format!("{part}{}", layer.value), fate(layer, layers)]
            });
            render::table(out, ["LAYER", "VALUE", "OUTCOME"], rows)?;
            let advice = advice(&explanation, context.program());
            advice.iter().try_for_each(|advice| writeln!(out, "\n{}", Plain(advice)))
        })
    }
}

/// Shows what `words` may stand for, or else gives the error that there is no such setting.
fn search(context: &Context, host: &Host, words: &str, unknown: Error) -> Result<()> {
    let matches = host.search(words);
    if matches.settings.is_empty() && matches.objects.is_empty() {
        return Err(unknown.into());
    }
    context.emit(&matches, |out| {
        matches.settings.iter().try_for_each(|state| render::setting(out, state))?;
        for MatchingObject { table, object, .. } in &matches.objects {
            let (origin, name, id) = (&object.origin, &object.name, object.id);
            let supplier = if origin.plugin.is_some() {
                format!("comes from {origin}")
            } else {
                "is the user's own".to_owned()
            };
            let contact = origin
                .contact
                .as_ref()
                .map(|it| format!("; to have it changed, ask {it}"))
                .unwrap_or_default();
            writeln!(out, "{table} {name:?} ({id}) {}{}", Plain(supplier), Plain(contact))?;
        }
        match matches.settings.first() {
            Some(first) => writeln!(
                out,
                "\nFor the layers of one setting: {} explain {}",
                context.program(),
                Plain(&first.key)
            ),
            None => Ok(()),
        }
    })
}

pub(crate) fn who(layer: &ExplainedLayer) -> String {
    let source = render::source(layer.source, &layer.origin, layer.layer.as_deref());
    match layer.authority.zip(layer.priority) {
        Some((authority, priority)) => format!("{source} ({authority}, priority {priority})"),
        None => source,
    }
}

/// What becomes of one of `layers`.
pub(crate) fn fate(layer: &ExplainedLayer, layers: &[ExplainedLayer]) -> String {
    let strongest = layers.iter().find(|it| it.part == layer.part && it.fate != Fate::Invalid);
    if let (Some(precedence), Some(ExplainedLayer { origin, .. })) = (layer.outranked_on, strongest)
    {
        return match precedence {
            Precedence::Authority => format!("loses: {origin} is in a stronger location"),
            Precedence::Priority => format!("loses: {origin} has a higher priority"),
            _ => format!("loses: the path of {origin} sorts later"),
        };
    }
    let outcome = match layer.fate {
        Fate::Applies => "applies",
        Fate::Overridden => "loses: the user chose a value of their own",
        Fate::UnderLock => "kept: it returns when the lock goes",
        Fate::UnderDefault => "kept: it was chosen before the editable default came",
        Fate::UnderLayer => "kept: a layer of the app's hides it",
        Fate::Invalid => "ignored: it is not valid",
        Fate::Incompatible => "ignored: it does not go with the other values of its section",
        _ => "not needed",
    };
    outcome.to_owned()
}

fn advice(Explanation { state, layers, .. }: &Explanation, program: &str) -> Option<String> {
    let key = &state.key;
    match state.source {
        Source::Lock => Some(format!("To have it changed, ask {}", state.origin.contact.as_ref()?)),
        Source::EditableDefault => {
            Some(format!("To choose another value: {program} set {key} VALUE"))
        }
        Source::User if layers.iter().any(|layer| layer.fate == Fate::Overridden) => {
            Some(format!("To follow the editable default again: {program} reset {key}"))
        }
        _ => None,
    }
}
