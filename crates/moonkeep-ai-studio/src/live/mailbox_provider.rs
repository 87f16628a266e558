use encoding_rs::Encoding;
use moonkeep_contract::Text;
use moonkeep_contract::policy::{added_after, strict, trimmed};
use moonkeep_objects::{LiveContent, Rules};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::address::{is_host, is_web_url};
use crate::choices::choices;

/// A mail server of the organization, offered when the user adds a mailbox.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "PascalCase")]
#[schemars(transform = added_after("26.9.1"))]
#[non_exhaustive]
pub struct MailboxProvider {
    /// The name that the user sees.
    pub name: Text,
    /// The server's name or IP address, without scheme and port.
    #[schemars(transform = trimmed)]
    #[schemars(example = &"imap.example.org")]
    pub host: Text,
    /// How the connection is encrypted.
    #[serde(default)]
    #[schemars(transform = strict)]
    pub transport_security: TransportSecurity,
    /// The server's port. Absent means 993, or 143 with `STARTTLS`.
    #[schemars(range(min = 1), transform = strict)]
    #[schemars(example = 993)]
    port: Option<u16>,
    /// Tells the user which name to sign in with.
    #[serde(default)]
    #[schemars(transform = strict)]
    pub username_hint: String,
    /// The encoding in which the server wants names and passwords. Absent means UTF-8.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = trimmed, transform = strict, transform = added_after("26.11.1"), example = &"utf-8")]
    pub password_encoding: Option<Text>,
    /// A web page that helps with signing in.
    #[serde(default)]
    #[schemars(transform = trimmed, transform = strict)]
    #[schemars(example = &"https://example.org/mail")]
    pub help_url: String,
}

choices! {
    /// When a connection to a mail server starts to be encrypted.
    #[derive(Default)]
    pub enum TransportSecurity { #[default] SslOnConnect, Starttls }
}

impl MailboxProvider {
    /// The server's port: the given one, or else the usual one for its transport security.
    pub fn port(&self) -> u16 {
        self.port.unwrap_or(match self.transport_security {
            TransportSecurity::SslOnConnect => 993,
            TransportSecurity::Starttls => 143,
        })
    }
}

impl LiveContent for MailboxProvider {
    const TABLE: &str = "MAILBOX_PROVIDERS";

    fn check(&mut self, rules: &mut Rules<'_>) {
        if !is_host(&self.host) {
            rules.refuse(
                "Host",
                "`Host` must be a host name or an IP address",
                "leave out the scheme, and give the port as `Port`",
            );
        }
        if let Some(name) = &self.password_encoding {
            let (field, remedy) =
                ("PasswordEncoding", "write one such as utf-8, windows-1252 or shift_jis");
            // .NET also has code pages that the web's list of encodings lacks.
            let may_be_a_code_page =
                ["ibm", "cp", "dos", "x-"].iter().any(|it| name.to_lowercase().starts_with(it));
            match Encoding::for_label(name.as_bytes()) {
                Some(encoding) if encoding.is_ascii_compatible() => {}
                Some(_) => rules.refuse(field, "`PasswordEncoding` must leave ASCII unchanged", remedy),
                None if may_be_a_code_page => rules.warn(field, "this encoding is not known here, and AI Studio drops the entry unless .NET has it", remedy),
                None => rules.refuse(field, "`PasswordEncoding` names no usable encoding", remedy),
            }
        }
        if !self.help_url.is_empty() && !is_web_url(&self.help_url) {
            let remedy = "write the whole address, starting with `https://`";
            rules.refuse("HelpUrl", "`HelpUrl` must be an http or https URL", remedy);
        }
    }
}
