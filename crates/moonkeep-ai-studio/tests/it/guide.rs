//! The administrator's guide.

use crate::support::Home;

#[test]
fn its_examples_add_up_to_a_faultless_plugin() {
    let guide = include_str!("../../../../docs/configuration.md");
    let examples = guide.split("```lua\n").skip(1).filter_map(|rest| rest.split("```").next());
    let home = Home::with(&[]);
    home.write("company/plugin.lua", &examples.collect::<String>());
    assert_eq!(home.findings_for("26.8.1"), "");
    assert_eq!(home.findings_for("latest"), "");
    assert_eq!(home.open().infos().len(), 1);
}
