//! Approvals, audits and categories.

use moonkeep_ai_studio::assistant::Obstacle::*;
use moonkeep_ai_studio::assistant::Usability::{self, *};
use moonkeep_ai_studio::assistant::{Audit, usability};
use moonkeep_ai_studio::settings::AuditLevel;
use moonkeep_host::Host;

use super::*;
use crate::support::id;

fn judge(host: &Host, audit: Option<&Audit>) -> Usability {
    usability(host, &host.plugin(id(1).parse().unwrap()).unwrap(), audit)
}

fn hash(host: &Host) -> String {
    host.plugin(id(1).parse().unwrap()).unwrap().hash.unwrap().to_string()
}

#[test]
fn the_first_matching_row_decides() {
    let home = Home::with(&[&form("", "")]);
    let host = home.open();
    let audit = |level| Some(Audit::new(&hash(&host).to_lowercase(), level));
    let rows = [
        (None, Blocked(NotAudited), Usable),
        (audit(AuditLevel::Unknown), Blocked(NotAudited), Usable),
        (Some(Audit::new("00", AuditLevel::Safe)), Blocked(Changed), Usable),
        (audit(AuditLevel::Dangerous), Blocked(BelowMinimum), NeedsConfirmation),
        (audit(AuditLevel::Caution), Usable, Usable),
    ];
    let set = |field, on: bool| host.set(&format!("DataAssistantPluginAudit.{field}"), on).unwrap();
    for (audit, if_required, otherwise) in &rows {
        set("RequireAuditBeforeActivation", false);
        assert_eq!(judge(&host, audit.as_ref()), *otherwise, "{audit:?}");
        set("RequireAuditBeforeActivation", true);
        assert_eq!(judge(&host, audit.as_ref()), *if_required, "{audit:?}");
    }
    set("BlockActivationBelowMinimum", false);
    assert_eq!(judge(&host, rows[3].0.as_ref()), NeedsConfirmation);

    let key = "DataAssistantPluginAudit.EnterpriseApprovedPlugins";
    let approval = format!(
        "ID = '{}' CONFIG.SETTINGS['{key}'] = {{ {{ PluginHash = '{}' }} }}",
        id(2),
        hash(&host)
    );
    home.deploy("2", &approval);
    host.reload().unwrap();
    assert!(rows.iter().all(|(audit, ..)| judge(&host, audit.as_ref()) == Usable));
    host.disable_plugin(id(1).parse().unwrap()).unwrap();
    assert_eq!(judge(&host, None), Blocked(Disabled));
}

#[test]
fn disabled_categories_hide_a_local_assistant_and_not_a_deployed_one() {
    let policy = "CONFIG.SETTINGS['DataApp.DisabledAssistantCategories'] = { 'COMMON' }
        CONFIG.SETTINGS['DataAssistantPluginAudit.RequireAuditBeforeActivation'] = false";
    let home = Home::with(&[&form("", ""), policy]);
    assert_eq!(judge(&home.open(), None), Usable);
    std::fs::rename(home.folder("1"), home.path().join("plugins/own")).unwrap();
    assert_eq!(judge(&home.open(), None), Blocked(Category));
}
