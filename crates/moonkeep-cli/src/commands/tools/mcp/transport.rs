//! JSON-RPC over lines. The SDK's own transport passes over a line that it cannot parse, and the
//! client would then wait for ever.

use std::io;
use std::sync::Arc;

use rmcp::model::RequestId;
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value as Json, json};
use tokio::io::{
    AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, BufReader,
};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinHandle;

type Incoming = RxJsonRpcMessage<RoleServer>;

const LONGEST_LINE_MIB: usize = 16;

/// How many messages may wait in each direction.
const QUEUE: usize = 16;

/// One task reads and one writes, so that a dropped future never leaves half a line.
pub(super) struct Lines {
    incoming: mpsc::Receiver<Incoming>,
    /// An empty line ends the writer.
    outgoing: mpsc::Sender<Vec<u8>>,
    writer: Option<JoinHandle<io::Result<()>>>,
}

impl Lines {
    /// `ended` hears of the end of the input.
    pub(super) fn start(
        input: impl AsyncRead + Unpin + Send + 'static,
        mut output: impl AsyncWrite + Unpin + Send + 'static,
        ended: Arc<Notify>,
    ) -> Self {
        let (messages, incoming) = mpsc::channel(QUEUE);
        let (outgoing, mut lines) = mpsc::channel::<Vec<u8>>(QUEUE);
        let refusals = outgoing.clone();
        tokio::spawn(async move {
            read(BufReader::new(input), messages, refusals).await;
            ended.notify_one();
        });
        let writer = tokio::spawn(async move {
            while let Some(mut line) = lines.recv().await.filter(|it| !it.is_empty()) {
                line.push(b'\n');
                output.write_all(&line).await?;
                output.flush().await?;
            }
            Ok(())
        });
        Self { incoming, outgoing, writer: Some(writer) }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let (outgoing, line) = (self.outgoing.clone(), serde_json::to_vec(&message));
        async move { outgoing.send(line?).await.map_err(|_| io::ErrorKind::BrokenPipe.into()) }
    }

    async fn receive(&mut self) -> Option<Incoming> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        let Some(writer) = self.writer.take() else { return Ok(()) };
        _ = self.outgoing.send(Vec::new()).await;
        writer.await?
    }
}

/// Ends when the input does, or when nobody listens any more.
async fn read(
    mut input: BufReader<impl AsyncRead + Unpin>,
    messages: mpsc::Sender<Incoming>,
    refusals: mpsc::Sender<Vec<u8>>,
) -> Option<()> {
    let longest = LONGEST_LINE_MIB << 20;
    let mut is_rest_of_a_long_line = false;
    loop {
        let mut line = Vec::new();
        let mut limited = (&mut input).take(longest as u64);
        let length = limited.read_until(b'\n', &mut line).await.ok().filter(|it| *it > 0)?;
        let is_cut = length == longest && !line.ends_with(b"\n");
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if std::mem::replace(&mut is_rest_of_a_long_line, is_cut) || line.is_empty() {
            continue;
        }
        match serde_json::from_slice(line) {
            Ok(message) => messages.send(message).await.ok()?,
            Err(cause) => {
                if let Some(answer) = refusal(line, &cause, is_cut) {
                    refusals.send(answer.to_string().into_bytes()).await.ok()?;
                }
            }
        }
    }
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
