//! What a tool asks to send, and how a redirect changes it. No error quotes an address or a
//! header's value, since either may hold a key.

use std::collections::BTreeMap;

use http::{HeaderMap, HeaderName, HeaderValue, Method, Uri, header};
use moonkeep_http::client::redirect;
use moonkeep_runtime::ByteString;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde::Deserialize;
use serde_json::Value as Json;
use url::{ParseError, Url};

use crate::ctx::time::Milliseconds;
use crate::ctx::{Error, Result};
use crate::{HostPattern, Permission};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// With these a request could reach another site than the granted one, behind the same address.
const FRAMING: [HeaderName; 5] = [
    header::HOST,
    header::CONTENT_LENGTH,
    header::TRANSFER_ENCODING,
    header::CONNECTION,
    header::UPGRADE,
];

/// Any other header may hold a key, and stays with the origin that it was meant for.
const HARMLESS: [HeaderName; 5] = [
    header::ACCEPT,
    header::ACCEPT_LANGUAGE,
    header::CONTENT_TYPE,
    header::RANGE,
    header::USER_AGENT,
];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(in crate::ctx) struct Options {
    headers: BTreeMap<String, Json>,
    query: BTreeMap<String, Json>,
    body: Option<ByteString>,
    json: Option<Json>,
    pub(super) timeout_ms: Option<Milliseconds>,
}

#[derive(Clone)]
pub(super) struct Request {
    pub(super) method: Method,
    pub(super) uri: Uri,
    pub(super) headers: HeaderMap,
    pub(super) body: Option<Vec<u8>>,
}

impl Request {
    pub(super) fn new(method: &str, url: &str, options: Options) -> Result<Self> {
        let method = match method.to_ascii_uppercase().parse() {
            Ok(method @ (Method::GET | Method::HEAD | Method::DELETE | Method::OPTIONS)) => method,
            Ok(method @ (Method::POST | Method::PUT | Method::PATCH)) => method,
            _ => {
                let known = "GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS";
                return Err(Error::new(format!("the method must be {known}")));
            }
        };
        let mut url = Url::parse(url).map_err(|cause| match cause {
            ParseError::InvalidPort => Error::new("the address has no valid port"),
            _ => invalid_address(),
        })?;
        let mut query = Vec::from_iter(url.query().map(str::to_owned));
        for (name, value) in &options.query {
            for value in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
                query.push(format!("{}={}", escape(name), escape(scalar(name, value)?)));
            }
        }
        url.set_query((!query.is_empty()).then(|| query.join("&")).as_deref());
        let mut headers = headers(&options.headers)?;
        let body = match (options.body, options.json) {
            (Some(_), Some(_)) => return Err(Error::new("give `body` or `json`, not both")),
            (None, Some(json)) => {
                let kind = HeaderValue::from_static("application/json");
                headers.entry(header::CONTENT_TYPE).or_insert(kind);
                Some(json.to_string().into_bytes())
            }
            (body, None) => body.map(|body| body.0),
        };
        let wants_body = matches!(method, Method::POST | Method::PUT | Method::PATCH);
        let body = body.or(wants_body.then(Vec::new));
        Ok(Self { method, uri: to_uri(&url)?, headers, body })
    }

    fn is_https(&self) -> bool {
        self.uri.scheme_str() == Some("https")
    }

    /// The narrowest permission that allows this request.
    pub(super) fn permission(&self) -> Result<Permission> {
        let port = self.uri.port_u16().unwrap_or(if self.is_https() { 443 } else { 80 });
        let host = self.uri.host().filter(|host| !host.contains('*')).unwrap_or_default();
        let pattern = format!("{host}:{port}").parse::<HostPattern>();
        pattern.map(Permission::Net).map_err(|_| Error::new("the address has no valid host"))
    }

    /// The request that a response with this status and `Location` asks for.
    pub(super) fn redirected(mut self, status: u16, location: &str) -> Result<Self> {
        let (was_https, origin) = (self.is_https(), self.permission()?);
        self.uri = (redirect::resolve(&self.uri, location).ok_or_else(invalid_address))
            .and_then(|url| to_uri(&url))
            .map_err(|cause| Error::new(format!("a redirect cannot be followed: {cause}")))?;
        if was_https && !self.is_https() {
            return Err(Error::new("a redirect leads from HTTPS to HTTP"));
        }
        if self.permission()? != origin {
            let kept = self.headers.iter().filter(|(name, _)| HARMLESS.contains(name));
            self.headers = kept.map(|(name, value)| (name.clone(), value.clone())).collect();
        }
        if matches!((status, &self.method), (301 | 302, &Method::POST))
            || (status == 303 && self.method != Method::HEAD)
        {
            (self.method, self.body) = (Method::GET, None);
            self.headers.remove(header::CONTENT_TYPE);
        }
        Ok(self)
    }
}

pub(crate) fn escape(text: impl AsRef<[u8]>) -> String {
    percent_encode(text.as_ref(), RESERVED).to_string()
}

fn to_uri(url: &Url) -> Result<Uri> {
    if url.authority().contains('@') {
        return Err(Error::new("the address holds a user; send an `Authorization` header instead"));
    }
    let uri = redirect::to_uri(url).filter(|_| matches!(url.scheme(), "http" | "https"));
    uri.ok_or_else(invalid_address)
}

fn invalid_address() -> Error {
    Error::new("the address is not valid; write it as `https://example.org/path`")
}

fn headers(given: &BTreeMap<String, Json>) -> Result<HeaderMap> {
    let mut headers = HeaderMap::new();
    for (name, value) in given {
        let header: HeaderName = name.parse().map_err(|_| {
            Error::new("a header's name is not valid; write `headers = { Accept = \"text/csv\" }`")
        })?;
        if FRAMING.contains(&header) {
            return Err(Error::new(format!("the header `{name}` is set for you; leave it out")));
        }
        let value = scalar(name, value)?.parse::<HeaderValue>().map_err(|_| {
            Error::new(format!("the header `{name}` holds a line break or control character"))
        })?;
        headers.try_append(header, value).map_err(|_| Error::new("there are too many headers"))?;
    }
    Ok(headers)
}

fn scalar(name: &str, value: &Json) -> Result<String> {
    match value {
        Json::String(text) => Ok(text.clone()),
        Json::Number(_) | Json::Bool(_) => Ok(value.to_string()),
        _ => Err(Error::new(format!("{name:?} must be a string, a number or a boolean"))),
    }
}
