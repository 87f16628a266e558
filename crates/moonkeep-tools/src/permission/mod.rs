//! What a tool plugin must declare, and be granted, to reach beyond its own files.

mod folder;

use std::borrow::Cow;
use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::folder::FolderPath;

/// One thing that a tool may do, written as in a plugin's `PERMISSIONS`.
///
/// ```
/// use moonkeep_tools::Permission;
///
/// let allowed: Permission = "net:*.example.org".parse()?;
/// assert!(allowed.covers(&"net:API.example.org:8443".parse()?));
/// assert!(!allowed.covers(&"net:example.com".parse()?));
/// # Ok::<(), moonkeep_tools::InvalidPermission>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Permission {
    /// `env:NAME`: read one environment variable.
    Env(VariableName),
    /// `net:HOST`: send HTTP requests to these hosts.
    Net(HostPattern),
    /// `rag`: search the knowledge base and add to it.
    Rag,
    /// `shell`: start programs.
    Shell,
    /// `shell:network`: started programs may use the network, with any host.
    ShellNetwork,
    /// `shell:unconfined`: start programs also on a system that cannot confine them.
    ShellUnconfined,
    /// `workdir`: read the files in the working directory.
    Workdir,
    /// `read:FOLDER`: read the files in this folder. A plain `read` asks the user to name one, and
    /// opens nothing by itself.
    Read(Option<FolderPath>),
}

const PLAIN: [(&str, Permission); 6] = [
    ("read", Permission::Read(None)),
    ("rag", Permission::Rag),
    ("shell", Permission::Shell),
    ("shell:network", Permission::ShellNetwork),
    ("shell:unconfined", Permission::ShellUnconfined),
    ("workdir", Permission::Workdir),
];

impl Permission {
    /// Whether holding `self` allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Net(wide), Self::Net(narrow)) => wide.covers(narrow),
            (Self::Read(None), Self::Read(_)) => true,
            (Self::Read(Some(wide)), Self::Read(Some(narrow))) => wide.covers(narrow),
            _ => self == other,
        }
    }
}

/// Text that is no [`Permission`]. Shows the cause and the remedy.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct InvalidPermission(String);

impl FromStr for Permission {
    type Err = InvalidPermission;

    fn from_str(text: &str) -> Result<Self, InvalidPermission> {
        let text = text.trim();
        match text.split_once(':') {
            Some((kind, host)) if kind.eq_ignore_ascii_case("net") => host.parse().map(Self::Net),
            Some((kind, name)) if kind.eq_ignore_ascii_case("env") => name.parse().map(Self::Env),
            Some((kind, folder)) if kind.eq_ignore_ascii_case("read") => {
                folder.parse().map(|it| Self::Read(Some(it)))
            }
            _ => {
                let found = PLAIN.into_iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
                found.map(|(_, permission)| permission).ok_or_else(|| {
                    InvalidPermission(format!(
                        "{text:?} is no permission; use `rag`, `net:HOST`, `shell`, \
                         `shell:network`, `shell:unconfined`, `workdir`, `read:FOLDER` or \
                         `env:NAME`"
                    ))
                })
            }
        }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Env(name) => write!(formatter, "env:{name}"),
            Self::Net(host) => write!(formatter, "net:{host}"),
            Self::Rag => formatter.write_str("rag"),
            Self::Shell => formatter.write_str("shell"),
            Self::ShellNetwork => formatter.write_str("shell:network"),
            Self::ShellUnconfined => formatter.write_str("shell:unconfined"),
            Self::Workdir => formatter.write_str("workdir"),
            Self::Read(None) => formatter.write_str("read"),
            Self::Read(Some(folder)) => write!(formatter, "read:{folder}"),
        }
    }
}

impl Serialize for Permission {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Permission {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl JsonSchema for Permission {
    fn schema_name() -> Cow<'static, str> {
        "Permission".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "string",
            "description": "`rag`, `net:HOST`, `shell`, `shell:network`, `shell:unconfined`, \
                            `workdir`, `read`, `read:FOLDER` or `env:NAME`.",
        })
    }
}

/// The name of an environment variable. Letter case counts.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VariableName(String);

impl VariableName {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for VariableName {
    type Err = InvalidPermission;

    fn from_str(name: &str) -> Result<Self, InvalidPermission> {
        let name = name.trim();
        if name.is_empty() || !name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_') {
            // Not quoted, since `env:TOKEN=value` is a likely slip.
            let remedy = "`env:` takes one variable's name, of letters, digits and `_`, \
                          as in `env:REPORT_TOKEN`";
            return Err(InvalidPermission(remedy.to_owned()));
        }
        Ok(Self(name.to_owned()))
    }
}

impl fmt::Display for VariableName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

/// A host name or IP address, `*.domain` for everything below a domain, or `*` for any host.
/// Without a `:PORT` it stands for every port.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HostPattern {
    /// Lower case, without a final dot. An IPv6 address is in its shortest form, in brackets.
    host: String,
    port: Option<u16>,
}

impl HostPattern {
    fn covers(&self, other: &Self) -> bool {
        let covers_host = match self.host.strip_prefix('*') {
            Some(suffix) => other.host.ends_with(suffix),
            None => self.host == other.host,
        };
        covers_host && self.port.is_none_or(|port| other.port == Some(port))
    }
}

impl FromStr for HostPattern {
    type Err = InvalidPermission;

    fn from_str(text: &str) -> Result<Self, InvalidPermission> {
        // The text is not quoted, since an address may hold a password.
        let invalid = |remedy: &str| InvalidPermission(format!("`net:` takes {remedy}"));
        let text = text.trim();
        if text.contains(['/', '@', '?', '#']) {
            return Err(invalid("a host without scheme, user or path, as in `net:example.org`"));
        }
        let (host, port) = match text.rsplit_once(':') {
            Some((host, port)) if !text.ends_with(']') => (host, Some(port)),
            _ => (text, None),
        };
        let host = normal_host(host).ok_or_else(|| {
            invalid(
                "a host name in ASCII or an IP address, as in `net:example.org`, \
                 `net:*.example.org` or `net:[::1]`",
            )
        })?;
        let port = port.map(|port| port.parse().ok().filter(|port| *port != 0));
        let port = port.map(|port| port.ok_or_else(|| invalid("a port from 1 to 65535")));
        Ok(Self { host, port: port.transpose()? })
    }
}

fn normal_host(host: &str) -> Option<String> {
    if let Some(address) = host.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return address.parse::<Ipv6Addr>().ok().map(|address| format!("[{address}]"));
    }
    if host == "*" || host.parse::<Ipv4Addr>().is_ok() {
        return Some(host.to_owned());
    }
    let host = host.strip_suffix('.').unwrap_or(host).to_ascii_lowercase();
    let name = host.strip_prefix("*.").unwrap_or(&host);
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it))
    };
    // Resolvers read `0x7f.1` or `2130706433` as an address, which whoever grants it would not.
    let last = name.rsplit('.').next().unwrap_or(name);
    let is_number = last.starts_with("0x") || last.chars().all(|it| it.is_ascii_digit());
    (name.split('.').all(is_label) && !is_number).then_some(host)
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.host)?;
        self.port.map_or(Ok(()), |port| write!(formatter, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(text: &str) -> String {
        text.parse::<Permission>().map_or_else(|error| error.to_string(), |it| it.to_string())
    }

    #[test]
    fn each_permission_has_one_spelling() {
        for (typed, normal) in [
            (" RAG ", "rag"),
            ("shell", "shell"),
            ("Shell:Network", "shell:network"),
            ("shell:unconfined", "shell:unconfined"),
            ("workdir", "workdir"),
            ("Read", "read"),
            ("read: ~/My Notes//./", "read:~/My Notes"),
            (r"read:c:\Data\", "read:C:/Data"),
            (r"read:\\server\share", "read://server/share"),
            ("ENV:My_Token", "env:My_Token"),
            ("net: API.Example.org.", "net:api.example.org"),
            ("net:*.example.org:8443", "net:*.example.org:8443"),
            ("net:127.0.0.1:80", "net:127.0.0.1:80"),
            ("net:[0:0::1]", "net:[::1]"),
            ("net:*", "net:*"),
        ] {
            assert_eq!(check(typed), normal);
            let permission: Permission = serde_json::from_value(typed.into()).unwrap();
            assert_eq!(serde_json::to_value(permission).unwrap(), normal);
        }
    }

    #[test]
    fn a_slip_gets_its_remedy_and_no_secret_is_quoted() {
        for (typed, remedy) in [
            ("network", "\"network\" is no permission; use `rag`, `net:HOST`"),
            ("env:TOKEN=hunter2", "one variable's name"),
            ("read:notes", "an absolute path"),
            ("read:/srv/../etc", "without `..`"),
            ("read:/", "not the root"),
            ("env:", "one variable's name"),
            ("net:https://ada:hunter2@example.org/", "without scheme, user or path"),
            ("net:example.org:0", "a port from 1"),
            ("net:example.org:hunter2", "a port from 1"),
            ("net:", "a host name in ASCII"),
            ("net:::1", "`net:[::1]`"),
            ("net:*example.org", "a host name in ASCII"),
            ("net:bücher.example", "a host name in ASCII"),
            ("net:2130706433", "a host name in ASCII"),
            ("net:*.0.0.1", "a host name in ASCII"),
        ] {
            let message = check(typed);
            assert!(message.contains(remedy) && !message.contains("hunter2"), "{typed}: {message}");
        }
    }

    #[test]
    fn a_pattern_covers_whole_labels_and_its_port() {
        let covers = |wide: &str, narrow: &str| {
            wide.parse::<Permission>().unwrap().covers(&narrow.parse().unwrap())
        };
        assert!(covers("net:*", "net:*.a.test:1"));
        assert!(covers("net:*.a.test", "net:c.b.a.test"));
        assert!(covers("net:a.test", "net:a.test:8"));
        assert!(!covers("net:*.a.test", "net:a.test"));
        assert!(!covers("net:*.a.test", "net:ba.test"));
        assert!(!covers("net:a.test", "net:b.a.test"));
        assert!(!covers("net:a.test:8", "net:a.test"));
        assert!(!covers("net:a.test:8", "net:a.test:9"));
        assert!(!covers("shell", "shell:network"));
        assert!(covers("read", "read:/srv") && covers("read:/srv", "read:/srv/a"));
        assert!(!covers("read:/srv", "read:/srv2") && !covers("read:/srv", "read"));
        assert!(!covers("env:A", "env:a"));
    }
}
