//! Live content.

use moonkeep_ai_studio::live::{ApiKeyPrompt, Introduction, MailboxProvider, MandatoryInfo};
use moonkeep_objects::LiveContent;

use crate::support::{Home, lines};

#[test]
fn introductions_are_sorted_and_a_bad_index_refuses_one() {
    let home = Home::with(&["local function text(n, index)
            return { Id = id(n), Title = 'T' .. n, Version = '1', Markdown = 'M', Index = index }
        end
        CONFIG.INTRODUCTIONS = { text(1, 2), text(3), text(2, 1), text(4, 1.5), text(5, -1) }"]);
    let host = home.open();
    let titles: Vec<_> =
        host.live::<Introduction>().iter().map(|it| it.fields.title.to_string()).collect();
    assert_eq!(titles, ["T5", "T2", "T3", "T1"]);
    insta::assert_snapshot!(lines(&host.findings()), @"error: `CONFIG.INTRODUCTIONS[4].Index` must be a whole number, found 1.5");
}

#[test]
fn the_terms_cover_the_text_without_its_indentation_and_not_the_buttons() {
    let home = Home::with(&[r"CONFIG.MANDATORY_INFOS = { {
        Id = id(1), Title = 'Rules', Version = '2', Markdown = '\n    # One\r\n      two\n  ',
        AcceptButtonText = 'Yes', RejectButtonText = 'No',
    } }"]);
    let terms = home.open().live::<MandatoryInfo>()[0].fields.terms().unwrap();
    assert_eq!(terms.hash(), "27305238B6DA34C4C63F477AAA822614933FCC7E2B8D01A8F52C9590D6854CC1");
}

/// The port of the mailbox provider with these fields, or why there is none.
fn mailbox(fields: &str) -> String {
    let entry = format!("{{ Id = id(1), Name = 'Mail', {fields} }}");
    let home = Home::with(&[&format!("CONFIG.MAILBOX_PROVIDERS = {{ {entry} }}")]);
    let host = home.open();
    let port = host.live::<MailboxProvider>().pop().map(|it| it.fields.port().to_string());
    port.unwrap_or_default() + &lines(&host.findings())
}

#[test]
fn a_password_encoding_must_leave_ascii_unchanged() {
    let with = |name| mailbox(&format!("Host = 'imap.example.org', PasswordEncoding = '{name}'"));
    assert_eq!(["utf-8", "Windows-1252", "shift_jis"].map(with), ["993"; 3]);
    assert!(["utf-16", "klingon"].map(with).iter().all(|it| it.starts_with("error: ")));
}

#[test]
fn a_mail_servers_port_follows_its_transport_security() {
    assert_eq!(mailbox("Host = 'imap.example.org', HelpUrl = 'https://example.org/mail'"), "993");
    assert_eq!(mailbox("Host = '2001:db8::1', TransportSecurity = 'starttls'"), "143");
    assert_eq!(mailbox("Host = '192.0.2.1', Port = 1993"), "1993");
}

#[test]
fn any_bad_field_refuses_a_mail_server() {
    let faults = [
        "Host = 'imaps://example.org'",
        "Host = 'example.org:993'",
        "Host = 'mail', TransportSecurity = 'NONE'",
        "Host = 'mail', Port = 0",
        "Host = 'mail', UsernameHint = true",
        "Host = 'mail', HelpUrl = '/help'",
    ];
    insta::assert_snapshot!(faults.map(mailbox).join("\n"), @r#"
    error: `Host` must be a host name or an IP address
    error: `Host` must be a host name or an IP address
    error: `CONFIG.MAILBOX_PROVIDERS[1].TransportSecurity` must be one of SSL_ON_CONNECT, STARTTLS, found "NONE"
    error: `CONFIG.MAILBOX_PROVIDERS[1].Port` must be a whole number from 1 to 65535, found 0
    error: `CONFIG.MAILBOX_PROVIDERS[1].UsernameHint` must be a string, found a boolean
    error: `HelpUrl` must be an http or https URL
    "#);
}

#[test]
fn the_key_prompt_is_one_table_that_only_later_releases_know() {
    let home = Home::with(&["CONFIG.USER_API_KEY_PROMPT = { Markdown = '  Ask IT.' }"]);
    assert_eq!(home.open().live::<ApiKeyPrompt>()[0].fields.markdown.as_str(), "Ask IT.");
    insta::assert_snapshot!(home.findings_for("26.8.1"), @"error: `USER_API_KEY_PROMPT` is newer than release 26.8.1");
}
