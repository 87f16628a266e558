//! Granting and revoking the permissions that plugins ask for.

use moonkeep_contract::Id;
use moonkeep_store::Lock;
use serde::Deserialize;

use super::Host;
use crate::catalog::{DataOwner, Grants, Names, PermissionRules};
use crate::error::{Error, Refusal, RefusalKind};
use crate::pass::{Plugin, State, View};

impl Host {
    /// Where a plugin stands with its permissions. One of the organization's has what it declares,
    /// within the cap.
    ///
    /// # Errors
    /// There is no such plugin, its type has no permissions, or the grants cannot be read.
    pub fn grants(&self, plugin: Id) -> Result<Grants, Error> {
        self.grants_in(&self.snapshot().view, &self.plugin(plugin)?)
    }

    /// Grants a local plugin permissions that it declares, or narrower ones. They outlive its
    /// updates and go when it does.
    ///
    /// # Errors
    /// It is not the user's, does not declare one of them, or the cap leaves one out. Nothing is then
    /// granted.
    pub fn grant(&self, plugin: Id, permissions: &[impl AsRef<str>]) -> Result<Grants, Error> {
        let (found, rules, wanted) = self.request(plugin, permissions)?;
        let cap = self.snapshot().view.cap(rules);
        for permission in &wanted {
            if !found.permissions().any(|it| rules.language.covers(it, permission)) {
                let hint = match Vec::from_iter(found.permissions()).join("`, `") {
                    _ if found.candidate.as_ref().is_none_or(|it| it.loaded().is_none()) => {
                        "see that it loads, and that it is enabled".to_owned()
                    }
                    declared if declared.is_empty() => "it needs no permission".to_owned(),
                    declared => format!("it asks for `{declared}`"),
                };
                return Err(Refusal::permission(
                    format!("the plugin does not ask for `{permission}`"),
                    hint,
                )
                .into());
            }
            let alone = Names::from([permission.clone()]);
            if rules.language.grants(&alone, &alone, cap.as_ref()).held.is_empty() {
                let message = format!("`{}` does not allow `{permission}`", rules.cap);
                return Err(Refusal::permission(message, "ask whoever manages that setting").into());
            }
        }
        self.change_grants(plugin, rules, |granted| Ok(&granted | &wanted))
    }

    /// Takes back each grant that one of `permissions` covers.
    ///
    /// # Errors
    /// The plugin is not the user's, or a wider grant would still cover one of them.
    pub fn revoke(&self, plugin: Id, permissions: &[impl AsRef<str>]) -> Result<Grants, Error> {
        let (_, rules, revoked) = self.request(plugin, permissions)?;
        let covers = |wide: &String, narrow: &String| rules.language.covers(wide, narrow);
        self.change_grants(plugin, rules, |mut granted| {
            granted.retain(|grant| !revoked.iter().any(|it| covers(it, grant)));
            let Some(wider) =
                granted.iter().find(|grant| revoked.iter().any(|it| covers(grant, it)))
            else {
                return Ok(granted);
            };
            let hint = format!("revoke `{wider}`, and grant what is to stay");
            Err(Refusal::permission(format!("the grant `{wider}` covers more than that"), hint)
                .into())
        })
    }

    /// Like [`grants`](Self::grants), for any version of a plugin.
    pub(super) fn grants_in(&self, view: &View, plugin: &Plugin) -> Result<Grants, Error> {
        let rules = self.permission_rules(plugin)?;
        let declared: Names = plugin.permissions().map(str::to_owned).collect();
        let granted = match plugin.id {
            Some(id) if !plugin.authority.is_organization() => {
                self.granted(id, rules, &view.state)?
            }
            _ => declared.clone(),
        };
        Ok(rules.language.grants(&declared, &granted, view.cap(rules).as_ref()))
    }

    /// Ends the grants of a plugin that is gone, and returns them. Without a `lock`, only `state`
    /// changes.
    pub(super) fn end_grants(
        &self,
        plugin: Id,
        rules: &PermissionRules,
        state: &mut State,
        lock: Option<&Lock>,
    ) -> Result<Names, Error> {
        let granted = self.granted(plugin, rules, state)?;
        match (rules.file, lock) {
            (Some((_, write)), Some(lock)) if !granted.is_empty() => {
                write(plugin, Names::new(), lock)?
            }
            (Some(_), _) => {}
            (None, _) => {
                state.user.plugin_choices.of_mut(local(plugin)).granted.clear();
                state.user.plugin_choices.drop_empty();
            }
        }
        Ok(granted)
    }

    fn granted(&self, plugin: Id, rules: &PermissionRules, state: &State) -> Result<Names, Error> {
        Ok(match rules.file {
            Some((read, _)) => read(plugin, self.home())?,
            None => state
                .user
                .plugin_choices
                .of(local(plugin))
                .map(|it| it.granted.clone())
                .unwrap_or_default(),
        })
    }

    fn change_grants(
        &self,
        plugin: Id,
        rules: &PermissionRules,
        change: impl FnOnce(Names) -> Result<Names, Error>,
    ) -> Result<Grants, Error> {
        if let Some((read, write)) = rules.file {
            let lock = self.home().lock()?;
            write(plugin, change(read(plugin, self.home())?)?, &lock)?;
        } else {
            self.edit(|edit| {
                let granted = &mut edit.state.user.plugin_choices.of_mut(local(plugin)).granted;
                change(granted.clone()).map(|changed| *granted = changed)
            })?;
        }
        self.grants(plugin)
    }

    /// The local plugin whose grants are to change, its rules, and the usual spelling of each permission.
    fn request(
        &self,
        plugin: Id,
        permissions: &[impl AsRef<str>],
    ) -> Result<(Plugin, &PermissionRules, Names), Error> {
        let plugin = self.plugin(plugin)?;
        let rules = self.permission_rules(&plugin)?;
        if plugin.authority.is_organization() {
            let message = "the organization deploys this plugin, so it has what it declares";
            return Err(Refusal::permission(
                message,
                "ask your administrator, or disable the plugin",
            )
            .into());
        }
        let spelled = permissions
            .iter()
            .map(|it| rules.language.usual_spelling(it.as_ref()))
            .collect::<Result<_, _>>();
        let spelled =
            spelled.map_err(|cause: String| Refusal::new(RefusalKind::Permission, cause))?;
        Ok((plugin, rules, spelled))
    }

    fn permission_rules(&self, plugin: &Plugin) -> Result<&PermissionRules, Refusal> {
        let rules = plugin
            .plugin_type
            .as_ref()
            .and_then(|it| self.catalog().plugin_type(it)?.permissions.as_ref());
        rules.ok_or_else(|| {
            Refusal::permission("this type of plugin has no permissions", "name another plugin")
        })
    }
}

impl View {
    fn cap(&self, rules: &PermissionRules) -> Option<Names> {
        Names::deserialize(&self.settings.get(rules.cap)?.resolved.value).ok()
    }
}

fn local(plugin: Id) -> DataOwner {
    DataOwner::new(plugin, false)
}
