//! AI Studio's rules for installing, approving and downloading plugins.

use std::collections::BTreeMap;

use moonkeep_host::{Approval, Approvals, Distribution, Host, PluginType as _};
use moonkeep_plugins::{ExtraRoots, PluginHash};
use serde::Deserialize as _;
use serde_json::{Value as Json, json};

use crate::plugins::{Assistant, Language, Models};
use crate::settings::{App, AssistantPluginAudit};

pub(crate) fn rules() -> Distribution {
    Distribution::default()
        .managed_flag("DEPLOYED_USING_CONFIG_SERVER")
        .deployed_only(Models::TYPE)
        .essential(Language::BASE)
        .extra_roots(extra_roots)
}

pub(crate) fn approvals() -> Approvals {
    let key = "DataAssistantPluginAudit.EnterpriseApprovedPlugins";
    Approvals::new(Assistant::TYPE, key, read_approvals, write_approval)
}

fn extra_roots(host: &Host) -> ExtraRoots {
    let app = host.cached_settings::<App>();
    let bundle = app.external_http_custom_root_certificate_bundle_path.clone();
    ExtraRoots::new(bundle, app.external_http_custom_root_certificate_allowed_hosts.clone())
        .enabled(app.external_http_custom_root_certificates_enabled)
}

fn read_approvals(list: &Json) -> BTreeMap<String, Approval> {
    let enterprise_approved_plugins = Vec::deserialize(list).unwrap_or_default();
    let audit = AssistantPluginAudit { enterprise_approved_plugins, ..Default::default() };
    let written = |text: String| (!text.trim().is_empty()).then_some(text);
    let approvals = audit.approvals().into_iter().map(|(hash, merged)| {
        let mut approval = Approval::default();
        approval.required = merged.activate && !merged.allow_user_override;
        approval.approved_by = written(merged.approved_by);
        approval.comment = written(merged.comment);
        (hash, approval)
    });
    approvals.collect()
}

fn write_approval(hash: &PluginHash, name: &str) -> Json {
    json!({ "PluginHash": hash, "DisplayName": name, "ApprovedBy": "", "Comment": "" })
}
