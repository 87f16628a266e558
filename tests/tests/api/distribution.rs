//! An administrator's own tools, from the plan to the devices' reports.

use std::time::Duration;

use moonkeep::host::{Fleet, RefusalKind, rotate_secret};
use moonkeep::plugins::{DeploymentNames, Environment};
use moonkeep::store::{EncryptionFormat, OrganizationKey};
use moonkeep::{Catalog, Change, Checker, Error};
use moonkeep_tests::machine;

use crate::objects::Server;
use crate::{builder, id, notes, plugin, width};

#[test]
fn each_department_gets_its_own_plan_and_archive() {
    let machine = machine!();
    for (side, legal) in [("old", 70), ("new", 72)] {
        machine.write(
            &format!("{side}/base/plugin.lua"),
            plugin(1, "CONFIGURATION", "CONFIG = { SETTINGS = {} }"),
        );
        machine.write(&format!("{side}/legal/plugin.lua"), width(2, legal));
        machine.write(&format!("{side}/sales/plugin.lua"), width(3, 100));
    }
    let checker = Checker::new(notes());
    let each = ["new/legal", "new/sales"].map(|it| machine.path(it));
    let plans =
        checker.compare_each(&[machine.path("old/base")], &[machine.path("new/base")], &each);
    let [legal, sales] = &plans[..] else { panic!("{plans:?}") };
    let [Change::Setting(change)] = &legal.report.changes[..] else { panic!("{legal:?}") };
    assert_eq!((change.old.value.as_u64(), change.new.value.as_u64()), (Some(70), Some(72)));
    assert_eq!((&sales.path, sales.report.changes.len()), (&each[1], 0));

    let output = machine.path("archives");
    std::fs::create_dir(&output).unwrap();
    let twins = checker.pack_all(&[&machine.path("old/legal"), &each[0]], &output);
    assert!(matches!(twins, Err(Error::Refused(it)) if it.kind() == RefusalKind::SameArchive));
    assert_eq!(output.read_dir().unwrap().count(), 0);
    let packed = checker.pack_all(&each, &output).unwrap();
    let packed = Vec::from_iter(packed.iter().map(|it| (it.id, it.archive.is_file())));
    assert_eq!(packed, [(id(2), true), (id(3), true)]);
}

#[test]
fn the_reports_of_devices_add_up_to_a_fleet() {
    let (office, managed, unmanaged) = (machine!(), machine!(), machine!());
    managed.deploy(&id(1).to_string(), width(1, 80));
    for (device, machine, deployed) in [("desk", &managed, 1), ("laptop", &unmanaged, 0)] {
        let host = builder(notes(), machine).open().unwrap();
        assert_eq!(host.deployed_plugins(id(1)).len(), deployed);
        assert!(host.deployed_plugins(id(2)).is_empty());
        let report = serde_json::to_string(&host.report(device)).unwrap();
        office.write(&format!("reports/{device}.json"), report);
    }

    let fleet = Fleet::read(&[office.path("reports")], Duration::from_secs(3600));
    assert_eq!((fleet.devices, fleet.findings.len()), (2, 0));
    assert_eq!(fleet.unmanaged, ["laptop"]);
    assert_eq!(fleet.versions[0].version.as_deref(), Some("1.0.0"));
    assert_eq!(fleet.versions[0].devices, ["desk"]);
}

#[test]
fn a_rotation_makes_values_open_with_the_new_secret() {
    let machine = machine!();
    let [old, new] = [(); 2].map(|()| OrganizationKey::generate().unwrap());
    let sealed = old.encrypt("hunter2", EncryptionFormat::V2).unwrap();
    let server = format!("{{ Id = '{}', Name = 'nas', Key = '{sealed}' }}", id(9));
    let body = format!("CONFIG = {{ SETTINGS = {{}}, SERVERS = {{ {server} }} }}");
    machine.deploy("base", plugin(1, "CONFIGURATION", &body));
    let catalog = Catalog::builder("notes").objects::<Server>().role(DeploymentNames::new("notes"));
    let environment = Environment::empty()
        .with_variable("NOTES_CONFIG_ENCRYPTION_SECRET", new.to_base64().expose());
    let host = builder(catalog.build().unwrap(), &machine).environment(environment).open().unwrap();
    assert_eq!(host.findings(), []);
    let findings = host.decryption_findings();
    assert_eq!(Vec::from_iter(findings.iter().map(|it| it.code.to_string())), ["undecryptable"]);

    let rotation = rotate_secret(&[machine.path("home/plugins/.config/base")], &old, &new).unwrap();
    assert_eq!((rotation.files.len(), rotation.files[0].values), (1, 1));
    host.reload().unwrap();
    assert_eq!(host.decryption_findings(), []);
    assert_eq!(host.reveal_secret("SERVERS", id(9), "Key").unwrap().unwrap().expose(), "hunter2");
}
