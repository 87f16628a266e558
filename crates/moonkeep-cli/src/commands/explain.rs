use std::fmt::Write as _;

use anyhow::Result;
use moonkeep_host::{ExplainedLayer, Explanation, Precedence};
use moonkeep_settings::{Fate, Source};

use crate::context::Context;
use crate::render::{self, Plain};

/// Show every value that anyone gives a setting, the winner, and why the others lost
#[derive(clap::Args)]
#[command(after_help = "Example:\n  moonkeep explain DataApp.StartPage")]
pub(crate) struct Explain {
    /// The setting, with its section
    key: String,
}

impl Explain {
    pub(super) fn run(self, context: &Context) -> Result<()> {
        let host = context.open()?;
        let explanation = host.explain(&self.key)?;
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
                let strongest =
                    layers.iter().find(|it| it.part == layer.part && it.fate != Fate::Invalid);
                let part = layer.part.as_ref().map(|key| format!("{key} = ")).unwrap_or_default();
                [who(layer), format!("{part}{}", layer.value), fate(layer, strongest)]
            });
            render::table(out, ["LAYER", "VALUE", "OUTCOME"], rows)?;
            let advice = advice(&explanation, context.program());
            advice.iter().try_for_each(|advice| writeln!(out, "\n{}", Plain(advice)))
        })
    }
}

fn who(layer: &ExplainedLayer) -> String {
    let source = render::source(layer.source, &layer.origin, layer.layer.as_deref());
    match layer.authority.zip(layer.priority) {
        Some((authority, priority)) => format!("{source} ({authority}, priority {priority})"),
        None => source,
    }
}

fn fate(layer: &ExplainedLayer, strongest: Option<&ExplainedLayer>) -> String {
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
