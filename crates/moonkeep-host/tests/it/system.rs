//! The system folder, and what the user can try against it.

use std::collections::BTreeSet;

use insta::assert_snapshot;
use moonkeep_contract::policy::{additive, organization_only};
use moonkeep_host::{ErrorKind, Host, HostBuilder, PluginState, RefusalKind};
use moonkeep_plugins::{Authority, DeploymentNames, Environment};
use moonkeep_runtime::Limits;
use moonkeep_settings::Fate;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::support::{Scratch, app, configuration, findings, id};

const WIDTH: &str = "Prefs.Width";
const DEMOTE: &str = "UNSYNCED_PLUGINS_ARE_LOCAL = true";

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
struct Audit {
    #[schemars(transform = additive, transform = organization_only)]
    approved: BTreeSet<u8>,
}

/// A home, and a system folder outside it.
struct Device {
    home: Scratch,
    etc: Scratch,
}

impl Device {
    /// Its system has plugin 1 in the folder `p1`, with this body.
    fn new(body: &str) -> Self {
        let device = Self { home: Scratch::new(), etc: Scratch::new() };
        device.provide(1, body);
        device
    }

    fn provide(&self, number: u8, body: &str) {
        self.etc.write(&format!("plugins/p{number}/plugin.lua"), &configuration(number, body));
        self.etc.protect();
    }

    fn builder(&self) -> HostBuilder {
        let catalog = app().settings::<Audit>("Audit").build().unwrap();
        Host::builder(catalog, self.home.path("")).system_folder(self.etc.path("plugins"))
    }

    fn open(&self) -> Host {
        self.builder().open().unwrap()
    }

    fn get(&self, key: &str) -> Json {
        self.open().get(key).unwrap().value
    }

    fn edit_stored(&self, edit: impl FnOnce(&mut Json)) {
        let mut stored = self.home.stored().parse().unwrap();
        edit(&mut stored);
        self.home.write("settings.json", &stored.to_string());
    }

    fn findings(&self) -> String {
        findings(&self.open()).replace(self.etc.path("").to_str().unwrap(), "/etc/notes/")
    }
}

#[test]
#[cfg(target_os = "linux")]
fn every_app_has_a_system_folder_whatever_the_variables_say() {
    let system_folder = |builder: HostBuilder| {
        let root = builder.build().unwrap().roots().last().cloned().unwrap();
        (root.authority() == Authority::System).then(|| root.path().display().to_string())
    };
    let home = Scratch::new();
    let builder = |catalog: moonkeep_host::CatalogBuilder| {
        let environment = Environment::current().with_variable("XDG_CONFIG_DIRS", home.path(""));
        Host::builder(catalog.build().unwrap(), home.path("")).environment(environment)
    };
    assert_eq!(system_folder(builder(app())).unwrap(), "/etc/notes/plugins");
    let named = app().role(DeploymentNames::new("acme-notes"));
    assert_eq!(system_folder(builder(named)).unwrap(), "/etc/acme-notes/plugins");

    assert_eq!(system_folder(builder(app()).environment(Environment::empty())), None);
    // An app that searched this path before there were system folders goes on as it did.
    assert_eq!(system_folder(builder(app()).deployed_folder("system", "/etc/notes/plugins")), None);
}

#[test]
fn a_folder_that_the_app_names_is_reported_while_it_is_missing() {
    let home = Scratch::new();
    let builder = Host::builder(app().build().unwrap(), home.path(""));
    let builder =
        builder.deployed_folder("site", home.path("site")).system_folder(home.path("etc"));
    let host = builder.open().unwrap();
    assert_snapshot!(findings(&host), @r"
    warning[missing-folder] etc: this folder of plugins does not exist; create it, or correct its path in the app
    warning[missing-folder] site: this folder of plugins does not exist; create it, or correct its path in the app
    ");
    home.write("site/README", "");
    home.write("etc/README", "");
    home.protect();
    assert_eq!(host.reload().unwrap().findings, []);
}

#[test]
fn low_limits_and_a_forged_hang_break_only_the_homes_plugins() {
    use sha2::{Digest as _, Sha256};

    let body = "S['Prefs.Width'] = 80";
    let device = Device::new(body);
    device.home.deploy(2, "S['Prefs.Height'] = 1");
    let states = |host: Host| host.plugins().iter().map(|it| it.state).collect::<Vec<_>>();
    let starved = device.builder().limits(Limits::default().with_source_size(1)).open().unwrap();
    assert_eq!(states(starved), [PluginState::Broken, PluginState::Active]);

    let hangs = [configuration(1, body), configuration(2, "S['Prefs.Height'] = 1")].map(|source| {
        let sources = json!({"plugin.lua": format!("{:x}", Sha256::digest(source))});
        json!({"sources": sources, "milliseconds": u32::MAX, "memory": u32::MAX})
    });
    device.home.write("hung-plugins.json", &json!({"hangs": hangs}).to_string());
    assert_eq!(states(device.open()), [PluginState::Broken, PluginState::Active]);
}

#[test]
#[cfg(unix)]
fn a_link_in_the_home_takes_no_folder_away_from_the_system() {
    let device = Device::new("S['Prefs.Width'] = 80");
    device
        .home
        .write("plugins/.config-tests/mine/plugin.lua", &configuration(2, "S['Prefs.Width'] = 1"));
    std::os::unix::fs::symlink(device.etc.path("plugins/p1"), device.home.path("plugins/.config"))
        .unwrap();
    assert_eq!(device.get(WIDTH), 80);
}

#[test]
#[cfg(unix)]
fn what_others_can_write_is_refused_and_withdraws_nothing() {
    use std::os::unix::fs::PermissionsExt as _;

    let mut refusals = String::new();
    for exposed in ["", "plugins", "plugins/p1", "plugins/p1/plugin.lua", "plugins/p1/lib/a.lua"] {
        let device = Device::new("S['Prefs.Width'] = 80");
        device.open();
        device.etc.write("plugins/p1/lib/a.lua", "");
        device.provide(1, "S['Prefs.Width'] = 1");
        std::fs::set_permissions(device.etc.path(exposed), std::fs::Permissions::from_mode(0o757))
            .unwrap();

        assert_eq!(device.get(WIDTH), 80, "{exposed}");
        assert_eq!(device.open().plugin(id(1)).unwrap().state, PluginState::Unreachable);
        refusals += &device
            .findings()
            .replace(device.etc.path("").to_str().unwrap().trim_end_matches('/'), "/etc/notes");
        device.etc.protect();
        assert_eq!(device.get(WIDTH), 1, "{exposed}");
    }
    assert_snapshot!(refusals);
}

#[test]
#[cfg(unix)]
fn a_link_from_the_system_into_an_open_folder_is_refused() {
    use std::os::unix::fs::{PermissionsExt as _, symlink};

    let (device, share) = (Device::new(""), Scratch::new());
    share.write("open/p2/plugin.lua", &configuration(2, "S['Prefs.Width'] = 1"));
    share.protect();
    symlink(share.path("open/p2"), device.etc.path("plugins/p2")).unwrap();
    assert_eq!(device.get(WIDTH), 1);

    std::fs::set_permissions(share.path("open"), std::fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(device.open().plugin(id(2)).unwrap().state, PluginState::Unreachable);
}

#[test]
#[cfg(unix)]
fn a_link_that_leads_through_an_open_folder_is_refused() {
    use std::os::unix::fs::{PermissionsExt as _, symlink};

    let (device, share) = (Device::new(""), Scratch::new());
    share.write("safe/p2/plugin.lua", &configuration(2, "S['Prefs.Width'] = 1"));
    share.write("open/readme", "");
    share.protect();
    symlink(share.path("safe/p2"), share.path("open/p2")).unwrap();
    symlink(share.path("open/p2"), device.etc.path("plugins/p2")).unwrap();
    assert_eq!(device.get(WIDTH), 1);

    std::fs::set_permissions(share.path("open"), std::fs::Permissions::from_mode(0o777)).unwrap();
    assert_eq!(device.open().plugin(id(2)).unwrap().state, PluginState::Unreachable);
}

#[test]
fn only_the_system_adds_to_what_it_reserves() {
    let device = Device::new("S['Prefs.Tags'] = { 1 }");
    device.home.deploy(2, "S['Audit.Approved'] = { 2 } S['Prefs.Tags'] = { 2 }");
    assert_eq!(device.get("Audit.Approved"), json!([2]));

    device.provide(1, "S['Audit.Approved'] = { 1 } S['Prefs.Tags'] = { 1 }");
    device.provide(3, "S['Audit.Approved'] = { 3 }");
    assert_eq!(
        [device.get("Audit.Approved"), device.get("Prefs.Tags")],
        [json!([1, 3]), json!([1, 2])]
    );
    let layers = device.open().explain("Audit.Approved").unwrap().layers;
    assert_eq!((layers[2].origin.plugin, layers[2].fate), (Some(id(2)), Fate::Outranked));

    // The record of a broken plugin lies in the home, where the user could add to it.
    device.provide(3, "error()");
    assert_eq!(device.get("Audit.Approved"), json!([1]));
    device.provide(1, "error()");
    assert_eq!(device.get("Audit.Approved"), json!([1, 3]));
}

#[test]
fn the_system_can_make_staged_and_hand_deployed_plugins_local() {
    let device = Device::new("");
    device.home.deploy(2, "S['Prefs.Audited'] = true");
    device.home.write("plugins/.config-tests/p3/plugin.lua", &configuration(3, ""));
    let authorities = || [2, 3].map(|it| device.open().plugin(id(it)).unwrap().authority);
    assert_eq!(authorities(), [Authority::Deployed, Authority::Staged]);

    device.provide(1, DEMOTE);
    assert_eq!((authorities(), device.get("Prefs.Audited")), ([Authority::Local; 2], json!(false)));
    assert_snapshot!(device.findings());

    // Removing it must not reach the local plugin that has the same folder name.
    device.home.write("plugins/p2/plugin.lua", &configuration(4, ""));
    let refusal = device.open().remove_plugin(id(2)).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::Refused(RefusalKind::ForeignFolder));

    device.provide(1, "UNSYNCED_PLUGINS_ARE_LOCAL = 'true'");
    assert_eq!(device.open().plugin(id(1)).unwrap().state, PluginState::LastGood);
    assert_eq!(authorities(), [Authority::Local; 2]);

    device.provide(1, "");
    device.home.deploy(5, DEMOTE);
    assert_eq!(authorities(), [Authority::Deployed, Authority::Staged]);
}

#[test]
fn a_record_without_a_folder_gets_no_authority_that_the_system_has_taken_away() {
    let device = Device::new(DEMOTE);
    device.home.write("plugins/mine/plugin.lua", &configuration(2, ""));
    device.open();
    device.home.remove("plugins/mine");
    device.edit_stored(|stored| {
        let record = &mut stored["plugins"][1];
        record["authority"] = "staged".into();
        record["root"] = "elsewhere".into();
        record["settings"] = json!({"Prefs.Audited": {"lock": true}});
    });
    assert_eq!(device.get("Prefs.Audited"), false);
}

#[test]
fn the_user_cannot_disable_a_system_plugin() {
    #[derive(Deserialize, JsonSchema)]
    struct Theme {}

    impl moonkeep_host::PluginType for Theme {
        const TYPE: &str = "THEME";
    }

    let (home, etc) = (Scratch::new(), Scratch::new());
    etc.write(
        "theme/plugin.lua",
        &configuration(1, "TYPE = 'THEME'").replacen("CONFIGURATION", "THEME", 1),
    );
    etc.protect();
    home.write("settings.json", &json!({"user": {"disabled_plugins": [id(1)]}}).to_string());
    let builder = Host::builder(app().plugin_type::<Theme>().build().unwrap(), home.path(""));
    let host = builder.system_folder(etc.path("")).open().unwrap();
    assert_eq!(host.plugin(id(1)).unwrap().state, PluginState::Active);
    assert_eq!(
        host.disable_plugin(id(1)).unwrap_err().kind(),
        ErrorKind::Refused(RefusalKind::Required)
    );
}
