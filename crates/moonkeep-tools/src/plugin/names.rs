//! Who gets a name. Tools and collections share one set of names, because settings name both.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use moonkeep_plugins::Authority;
use moonkeep_value::{Finding, KeyPath};

use super::{Definition, ToolPlugin};
use crate::codes::DUPLICATE_TOOL;
use crate::text::shortened;

/// The names in use within one plugin.
#[derive(Default)]
pub(super) struct Taken<'a> {
    tools: HashSet<&'a str>,
    collections: HashSet<&'a str>,
}

impl<'a> Taken<'a> {
    /// An invalid tool takes its names too, so that mending it changes no other tool.
    pub(super) fn claim(
        &mut self,
        id: Option<&'a str>,
        collection: Option<&'a str>,
        tool: &KeyPath,
    ) -> Option<Finding> {
        if let Some(id) = id.filter(|id| !self.tools.insert(id) || self.collections.contains(id)) {
            return Some(clash(id, "this plugin", tool.join("Id")));
        }
        let collection = collection?;
        self.collections.insert(collection);
        (self.tools.contains(collection))
            .then(|| clash(collection, "a tool of this plugin", tool.join("Collection")))
    }
}

/// A running plugin that wants names for its tools.
pub(crate) struct Contender<'a> {
    pub(crate) content: &'a ToolPlugin,
    pub(crate) name: &'a str,
    /// Its location and its priority.
    pub(crate) rank: (Authority, i64),
}

/// A valid tool of a running plugin.
pub(crate) struct Claim {
    /// The plugin's position.
    pub(crate) position: usize,
    pub(crate) tool: Arc<Definition>,
    /// Why the tool is withheld, if another has one of its names.
    pub(crate) clash: Option<Finding>,
}

/// Gives each name to the app if it is `reserved`, and else to the plugin in the stronger location,
/// then with the higher priority, then earlier in `plugins`.
pub(crate) fn settle<'a>(
    plugins: impl IntoIterator<Item = Contender<'a>>,
    reserved: impl IntoIterator<Item = &'a str>,
) -> Vec<Claim> {
    let plugins: Vec<Contender<'a>> = plugins.into_iter().collect();
    let mut running: Vec<_> = plugins.iter().enumerate().collect();
    running.sort_by_key(|(_, plugin)| Reverse(plugin.rank));

    let mut owners: HashMap<&str, Option<usize>> =
        reserved.into_iter().map(|it| (it, None)).collect();
    let mut claims = Vec::new();
    for (position, Contender { content, .. }) in running {
        for tool in &content.tools {
            let names = [("Id", Some(&tool.id)), ("Collection", tool.collection.as_ref())];
            let clash = names.into_iter().find_map(|(field, name)| {
                let holder = match *owners.entry(name?).or_insert(Some(position)) {
                    Some(owner) if owner == position => return None,
                    Some(owner) => format!("the plugin {:?}", plugins[owner].name),
                    None => "the app".to_owned(),
                };
                Some(clash(name?, &holder, tool.path.join(field)))
            });
            claims.push(Claim { position, tool: Arc::clone(tool), clash });
        }
        // A slip in the organization's tool must not hand its name and settings to a weaker one.
        for (id, _) in &content.withheld {
            owners.entry(id).or_insert(Some(position));
        }
    }
    claims
}

fn clash(name: &str, holder: &str, path: KeyPath) -> Finding {
    Finding::error(DUPLICATE_TOOL, format!("{holder} already uses the name `{}`", shortened(name)))
        .with_help("choose another, such as one that starts with the plugin's name")
        .at(path)
}
