use moonkeep_contract::policy::{added_after, except, strict, trimmed, unsure_until};
use moonkeep_contract::{Secret, Text};
use moonkeep_guard::{OutboundRestriction, SecurityPolicy};
use moonkeep_objects::{Descriptor, Exporting, Import, Importing, Owner, Rules};
use moonkeep_value::Remedy;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::refuse_users_secret;
use crate::V26_8_1;
use crate::address::host_of;
use crate::choices::choices;

/// The most characters that AI Studio's form takes for a name.
const LONGEST_NAME: usize = 40;

/// What an export writes for a shared name that is blank.
const SHARED_USERNAME: &str = "<shared username>";

const KERBEROS: &str = "a data source that signs in with Kerberos cannot be shared as a snippet";

/// A server that finds passages for a chat, through the External Retrieval Interface (ERI).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[non_exhaustive]
pub struct DataSource {
    /// The name that the user sees.
    pub name: Text,
    /// The protocol that the server speaks.
    #[serde(rename = "Type")]
    pub kind: DataSourceType,
    /// The server's address, without the port.
    #[schemars(transform = trimmed)]
    #[schemars(example = &"https://search.example.org")]
    pub hostname: Text,
    /// The server's port.
    #[schemars(range(min = 1))]
    #[schemars(example = 443)]
    pub port: u16,
    /// How to sign in.
    pub auth_method: AuthMethod,
    /// The token for the method `TOKEN`, encrypted.
    pub token: Option<Secret>,
    /// Whose name and password the method `USERNAME_PASSWORD` uses.
    #[schemars(transform = strict)]
    pub username_password_mode: Option<UsernamePasswordMode>,
    /// The name to sign in with, unless the operating system's is used.
    #[serde(default)]
    pub username: String,
    /// The password for the method `USERNAME_PASSWORD`, encrypted.
    pub password: Option<Secret>,
    /// Which providers may see the data.
    #[schemars(transform = except("NOT_SPECIFIED"))]
    pub security_policy: SecurityPolicy,
    /// Which of the server's retrieval processes to use.
    pub selected_retrieval_id: Text,
    /// The most passages for one search.
    #[schemars(range(min = 1))]
    #[schemars(example = 10)]
    pub max_matches: u16,
    /// Where tools may send data once a chat holds passages from here.
    #[serde(default = "default_restriction")]
    #[schemars(transform = strict, transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub outbound_data_restriction: OutboundRestriction,
}

fn default_restriction() -> OutboundRestriction {
    OutboundRestriction::OnlyLinksFromChat
}

choices! {
    /// The protocol of a data source.
    pub enum DataSourceType { EriV1 }

    /// How to sign in to a data source.
    pub enum AuthMethod { None, Kerberos, UsernamePassword, Token }

    /// Whose name and password sign in to a data source.
    pub enum UsernamePasswordMode {
        /// The user's own. A plugin cannot choose this.
        UserManaged,
        /// One name and one password for everyone.
        SharedUsernameAndPassword,
        /// The name of the operating system's account, and one password for everyone.
        OsUsernameSharedPassword,
    }
}

impl Descriptor for DataSource {
    const TABLE: &str = "DATA_SOURCES";
    const IMPORT: Import = Import::Allowed(&["DataApp.AllowUserToImportERIDataSource"]);

    fn name(&self) -> &str {
        &self.name
    }

    fn check(&mut self, rules: &mut Rules<'_>) {
        self.check_name(rules);
        match self.hostname.strip_suffix('/').unwrap_or(&self.hostname).parse() {
            Ok(hostname) => self.hostname = hostname,
            Err(_) => rules.refuse("Hostname", "`Hostname` names no server", "write its address"),
        }
        self.check_mode(rules);
        self.check_username(rules);
        let method = self.auth_method;
        check_secret("Token", &mut self.token, method == AuthMethod::Token, rules);
        check_secret("Password", &mut self.password, method == AuthMethod::UsernamePassword, rules);
    }

    fn export(&mut self, exporting: &mut Exporting) {
        use UsernamePasswordMode::{OsUsernameSharedPassword, SharedUsernameAndPassword};

        exporting.quote_all();
        let signs_in = self.auth_method == AuthMethod::UsernamePassword;
        if signs_in && self.username_password_mode == Some(SharedUsernameAndPassword) {
            if self.username.trim().is_empty() {
                SHARED_USERNAME.clone_into(&mut self.username);
            }
        } else {
            self.username_password_mode = signs_in.then_some(OsUsernameSharedPassword);
            exporting.omit("Username");
        }
        // A secret from an earlier way of signing in stays at home.
        self.token.take_if(|_| self.auth_method != AuthMethod::Token);
        self.password.take_if(|_| !signs_in);
        let missing = match self.auth_method {
            AuthMethod::Kerberos => {
                return exporting.refuse(KERBEROS, "choose another `AuthMethod`");
            }
            AuthMethod::Token if self.token.is_none() => "Token",
            AuthMethod::UsernamePassword if self.password.is_none() => "Password",
            _ => return,
        };
        exporting.refuse(
            format!("this data source cannot be shared without its `{missing}`"),
            "export it with its secrets, once that one is in the secret store",
        );
        exporting.offer(Remedy::StoreSecret);
    }

    fn import(&mut self, importing: &mut Importing<'_>) {
        if self.auth_method == AuthMethod::Kerberos {
            importing.refuse("AuthMethod", KERBEROS, "ask your organization to deploy it");
        }
        if let Some(mode) = &mut self.username_password_mode {
            *mode = UsernamePasswordMode::UserManaged;
        }
        if self.username.trim() == SHARED_USERNAME {
            self.username.clear();
        }
        if self.auth_method == AuthMethod::UsernamePassword && self.username.is_empty() {
            importing.hint(
                "Username",
                "the snippet has no `Username`",
                "after the import, set yours",
            );
        }
        importing.contacts(format!("{}:{}", host_of(&self.hostname), self.port));
    }
}

impl DataSource {
    fn check_name(&self, rules: &mut Rules<'_>) {
        if !rules.target().is_after(V26_8_1) {
            return;
        }
        if self.name.contains(char::is_control) {
            rules.refuse("Name", "`Name` holds a control character", "write it on one line");
        } else if self.name.chars().count() > LONGEST_NAME {
            let remedy = format!("shorten it to {LONGEST_NAME} characters");
            rules.warn("Name", "`Name` is longer than AI Studio's form allows", remedy);
        }
    }

    fn check_mode(&mut self, rules: &mut Rules<'_>) {
        let is_needed = self.auth_method == AuthMethod::UsernamePassword;
        let cause = match (self.username_password_mode, rules.owner()) {
            (None, Owner::User) if is_needed => {
                self.username_password_mode = Some(UsernamePasswordMode::UserManaged);
                return;
            }
            (None, _) if is_needed => "this `AuthMethod` needs a `UsernamePasswordMode`",
            (Some(UsernamePasswordMode::UserManaged), Owner::Plugin) => {
                "a plugin's data source cannot be USER_MANAGED"
            }
            _ => return,
        };
        let remedy = "choose SHARED_USERNAME_AND_PASSWORD or OS_USERNAME_SHARED_PASSWORD";
        rules.refuse("UsernamePasswordMode", cause, remedy);
    }

    fn check_username(&mut self, rules: &mut Rules<'_>) {
        use UsernamePasswordMode::{OsUsernameSharedPassword, SharedUsernameAndPassword};

        let is_given = !self.username.trim().is_empty();
        let is_unused = self.auth_method != AuthMethod::UsernamePassword
            || self.username_password_mode == Some(OsUsernameSharedPassword);
        if is_unused {
            self.username.clear();
            if is_given {
                warn_of_unused("Username", rules);
            }
        } else if !is_given && self.username_password_mode == Some(SharedUsernameAndPassword) {
            let cause = "SHARED_USERNAME_AND_PASSWORD needs a `Username`";
            rules.refuse("Username", cause, "set it to the name that everyone signs in with");
        }
    }
}

fn check_secret(field: &str, secret: &mut Option<Secret>, is_used: bool, rules: &mut Rules<'_>) {
    match (rules.owner(), &secret) {
        (Owner::User, Some(_)) => refuse_users_secret(field, rules),
        (Owner::Plugin, None) if is_used => {
            let remedy = "encrypt one with the organization's secret, and write the `ENC:` value";
            rules.refuse(field, format!("this `AuthMethod` needs a `{field}`"), remedy);
            rules.offer(Remedy::EncryptSecret);
        }
        (_, Some(_)) if !is_used => {
            *secret = None;
            warn_of_unused(field, rules);
        }
        _ => {}
    }
}

fn warn_of_unused(field: &str, rules: &mut Rules<'_>) {
    let cause = format!("`{field}` is ignored, because this way of signing in does not use it");
    rules.warn(field, cause, "remove it");
}
