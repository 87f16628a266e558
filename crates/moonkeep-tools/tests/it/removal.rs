//! What the two ways of removing a tool plugin do with its data.

use serde_json::json;

use crate::{call, chat, home};

const PLUGIN: &str = "TOOLS = { { Id = 'keep', Description = 'd', Run = function(ctx) ctx.storage.set('a', 1) end } }";

#[test]
fn the_hosts_removal_says_what_stays_and_the_toolboxs_clears_it() {
    for is_thorough in [false, true] {
        let (_folder, toolbox) = home(&[PLUGIN]);
        call(&toolbox, &chat(), "keep", json!({}));
        let (host, id) = (toolbox.host(), toolbox.host().plugins()[0].id.unwrap());
        let report = match is_thorough {
            true => toolbox.remove_plugin(id).unwrap(),
            false => host.remove_plugin(id).unwrap(),
        };
        let says_so =
            report.findings.iter().any(|it| it.message.ends_with("its data stays: storage"));
        assert_eq!(
            [says_so, toolbox.has_data(id), !host.leftovers().is_empty()],
            [!is_thorough; 3]
        );
    }
}
