//! Reading one JSON-RPC message, as clients really send them.

use rmcp::model::{CallToolRequest, CallToolRequestParams, ClientRequest, GetMeta as _, RequestId};
use rmcp::service::RxJsonRpcMessage;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};

pub(super) type Incoming = RxJsonRpcMessage<RoleServer>;

pub(super) const LONGEST_LINE_MIB: usize = 16;

/// The message in `text`, or else the answer that it is owed, if any.
pub(super) fn read(text: &[u8], is_cut: bool) -> Result<Incoming, Option<Json>> {
    let mut message = serde_json::from_slice(text).map_err(|it| refusal(text, &it, is_cut))?;
    mend(&mut message);
    if message["method"] == "tools/call"
        && let Ok(id) = RequestId::deserialize(&message["id"])
    {
        return call(id, message["params"].take());
    }
    let has_id = !message["id"].is_null();
    match serde_json::from_value(message) {
        // With an ID that the SDK cannot hold, a request would pass for a notification.
        Ok(Incoming::Notification(_)) if has_id => {
            let cause = serde::de::Error::custom("its `id` is neither a string nor an integer");
            Err(refusal(text, &cause, false))
        }
        parsed => parsed.map_err(|it| refusal(text, &it, false)),
    }
}

/// Mends the slips that leave no doubt about what was meant.
fn mend(message: &mut Json) {
    let Some(fields) = message.as_object_mut() else { return };
    fields.entry("jsonrpc").or_insert("2.0".into());
    let whole = fields.get("id").filter(|it| it.is_f64()).and_then(Json::as_f64);
    if let Some(id) = whole.filter(|it| it.fract() == 0.0 && it.abs() < 1e15) {
        fields["id"] = (id as i64).into();
    }
    let is_nothing = |it: &Json| it.is_null() || *it == json!([]) || *it == "";
    fields.retain(|name, value| name != "params" || !is_nothing(value));
    let Some(params) = fields.get_mut("params").and_then(Json::as_object_mut) else { return };
    params.retain(|_, value| !is_nothing(value));
    // Models write their arguments as JSON text, and some clients pass that on.
    if let Some(arguments) = params.get_mut("arguments")
        && let Some(Ok(parsed @ Json::Object(_))) = arguments.as_str().map(serde_json::from_str)
    {
        *arguments = parsed;
    }
}

/// The SDK would try each kind of request in turn, and take a faulty call for an unknown method.
fn call(id: RequestId, mut params: Json) -> Result<Incoming, Option<Json>> {
    let meta = params.as_object_mut().and_then(|it| it.remove("_meta"));
    let request = serde_json::from_value::<CallToolRequestParams>(params).and_then(|params| {
        let mut request = ClientRequest::CallToolRequest(CallToolRequest::new(params));
        if let Some(meta) = meta {
            *request.get_meta_mut() = serde_json::from_value(meta)?;
        }
        Ok(request)
    });
    request.map(|request| Incoming::request(request, id.clone())).map_err(|cause| {
        let message = format!("a call needs a `name`, and an object as its `arguments`: {cause}");
        Some(json!({ "jsonrpc": "2.0", "id": id, "error": ErrorData::invalid_params(message, None) }))
    })
}

/// The answer to a line that is no message. A notification or a response gets none.
fn refusal(line: &[u8], cause: &serde_json::Error, is_cut: bool) -> Option<Json> {
    let mut envelope = Envelope::default();
    let is_json = serde_json::from_slice::<IgnoredAny>(line).is_ok();
    let mut parser = serde_json::Deserializer::from_slice(line);
    let is_object = serde::Deserializer::deserialize_map(&mut parser, &mut envelope).is_ok();
    if envelope.is_response || (is_object && envelope.has_method && !envelope.has_id) {
        return None;
    }
    let error = if is_cut {
        ErrorData::invalid_request(format!("a line may have at most {LONGEST_LINE_MIB} MiB"), None)
    } else if is_json {
        ErrorData::invalid_request(format!("the request cannot be read: {cause}"), None)
    } else {
        ErrorData::parse_error(format!("the line is not JSON: {cause}"), None)
    };
    Some(json!({ "jsonrpc": "2.0", "id": envelope.id, "error": error }))
}

/// What the outermost keys of a line say, up to its first fault. Skipping a value accepts what
/// reading it would not: half a surrogate pair, a number out of range, and any depth.
#[derive(Default)]
struct Envelope {
    id: Option<RequestId>,
    has_id: bool,
    has_method: bool,
    is_response: bool,
}

impl<'de> serde::de::Visitor<'de> for &mut Envelope {
    type Value = ();

    fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: serde::de::MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while let Some(key) = entries.next_key::<String>()? {
            self.has_method |= key == "method";
            self.is_response |= key == "result" || key == "error";
            if key == "id" {
                self.has_id = true;
                self.id = RequestId::deserialize(entries.next_value::<Json>()?).ok();
            } else {
                entries.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}
