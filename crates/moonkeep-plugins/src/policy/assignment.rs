//! Which configuration to fetch from which server.

use moonkeep_contract::Id;
use moonkeep_value::{Code, Finding, Location};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Serialize;

use super::source::{Field, Slot, Source, Written, malformed};

/// A configuration that the organization assigns to this machine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Assignment {
    /// The configuration's GUID.
    id: Id,
    /// The address of its archive.
    url: String,
    /// The file, variable or registry value that names it.
    origin: String,
}

impl Assignment {
    /// The configuration's GUID, which is also the name of its folder.
    pub fn id(&self) -> Id {
        self.id
    }

    /// The address of its archive: `<server URL>/<id>.zip`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The file, variable or registry value that names it.
    pub fn origin(&self) -> &str {
        &self.origin
    }
}

/// An ID and a server URL as they are written.
pub(super) struct Pair<'a> {
    id: (&'a str, &'a Location),
    url: (&'a str, &'a Location),
}

/// The complete pairs of a source, in order. The incomplete ones are added to `findings`.
pub(super) fn pairs<'a>(source: &'a Source, findings: &mut Vec<Finding>) -> Vec<Pair<'a>> {
    let (mut pairs, mut single) = (Vec::new(), None);
    for (field, Written { text, place }) in &source.values {
        let mut incomplete =
            |cause: &str, help| findings.push(malformed(place.clone(), cause, help));
        match field {
            Field::Id(slot) => match source.values.get(&Field::Url(slot.clone())) {
                Some(url) => {
                    let pair = Pair { id: (text, place), url: (&url.text, &url.place) };
                    if *slot == Slot::Single { single = Some(pair) } else { pairs.push(pair) }
                }
                None => incomplete("this ID has no server URL", "add one, or remove the ID"),
            },
            Field::Url(slot) if !source.values.contains_key(&Field::Id(slot.clone())) => {
                incomplete("this server URL has no ID", "add one, or remove the URL");
            }
            Field::List => {
                for (number, item) in
                    (1..).zip(text.split(';')).filter(|(_, it)| !it.trim().is_empty())
                {
                    match item.split_once('@').map(|(id, url)| (id.trim(), url.trim())) {
                        Some(("", _) | (_, "")) | None => {
                            incomplete(
                                &format!("item {number} is incomplete"),
                                "write `id@url;id@url`",
                            );
                        }
                        Some((id, url)) => pairs.push(Pair { id: (id, place), url: (url, place) }),
                    }
                }
            }
            Field::Url(_) | Field::Secret | Field::PreviousSecret => {}
        }
    }
    pairs.extend(single);
    pairs
}

impl Pair<'_> {
    /// The assignment, or nothing and an error in `findings`.
    pub(super) fn check(&self, findings: &mut Vec<Finding>) -> Option<Assignment> {
        let (id, server) = (self.id(findings), self.server(findings));
        let (id, server) = (id?, server?);
        Some(Assignment { url: format!("{server}/{id}.zip"), id, origin: self.id.1.file.clone() })
    }

    fn id(&self, findings: &mut Vec<Finding>) -> Option<Id> {
        let (text, place) = self.id;
        let id = text.parse().ok().filter(|id| *id != Id::NIL);
        if id.is_none() {
            let help = "copy the `ID` of the configuration plugin, with nothing after it";
            findings.push(malformed(place.clone(), "the ID is not a GUID", help));
        }
        id
    }

    /// The URL without credentials and without its last slash.
    fn server(&self, findings: &mut Vec<Finding>) -> Option<String> {
        let (text, place) = self.url;
        let (scheme, rest) =
            text.strip_suffix('/').unwrap_or(text).split_once("://").unwrap_or_default();
        let scheme = scheme.to_ascii_lowercase();
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let host = authority.rsplit('@').next().unwrap_or_default();
        let is_plain = !rest.contains(|c: char| c.is_control() || "?#\"<>\\".contains(c));
        if !matches!(&*scheme, "http" | "https")
            || host.is_empty()
            || host.contains(' ')
            || !is_plain
        {
            let help =
                "write it like `https://example.org/configs`, with no query or comment after it";
            findings.push(malformed(place.clone(), "the server URL is not valid", help));
            return None;
        }
        if host != authority {
            let warning = Finding::warning(
                Code::new("credentials-in-url"),
                "the URL's user name and password are not sent",
            );
            findings.push(warning.with_help("remove them").located(place.clone()));
        }
        if path.to_ascii_lowercase().ends_with(".zip") {
            let message = "the server URL names an archive, and `/<ID>.zip` is added to it";
            let warning = Finding::warning(Code::new("archive-in-url"), message);
            findings.push(warning.with_help("end it with the folder").located(place.clone()));
        }
        // People type spaces and letters beyond ASCII, which a request cannot carry.
        const UNFIT: &AsciiSet = &CONTROLS.add(b' ');
        Some(format!("{scheme}://{host}{}", utf8_percent_encode(path, UNFIT)))
    }
}
