//! JSON-RPC over lines. The SDK's own transport passes over a line that it cannot parse, and the
//! client would then wait for ever.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use rmcp::RoleServer;
use rmcp::model::{ClientNotification, JsonRpcMessage};
use rmcp::service::TxJsonRpcMessage;
use rmcp::transport::Transport;
use serde_json::value::RawValue;
use tokio::io::{
    AsyncBufReadExt as _, AsyncRead, AsyncReadExt as _, AsyncWrite, AsyncWriteExt as _, BufReader,
};
use tokio::sync::{Notify, mpsc};
use tokio::task::JoinHandle;

use super::batches::Batches;
use super::message::{self, Incoming, LONGEST_LINE_MIB};

/// How many messages may wait in each direction.
const QUEUE: usize = 16;

/// One task reads and one writes, so that a dropped future never leaves half a line.
pub(super) struct Lines {
    incoming: mpsc::Receiver<Incoming>,
    /// An empty line ends the writer.
    outgoing: mpsc::Sender<Vec<u8>>,
    writer: Option<JoinHandle<io::Result<()>>>,
    batches: Arc<Mutex<Batches>>,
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
        let batches = Arc::<Mutex<Batches>>::default();
        let reader = Reader { messages, answers: outgoing.clone(), batches: Arc::clone(&batches) };
        tokio::spawn(async move {
            reader.read(BufReader::new(input)).await;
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
        Self { incoming, outgoing, writer: Some(writer), batches }
    }
}

impl Transport<RoleServer> for Lines {
    type Error = io::Error;

    fn send(
        &mut self,
        message: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let id = match &message {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        let line = serde_json::to_vec(&message).map(|line| match id {
            Some(id) => lock(&self.batches).settle(id, Some(line)),
            None => Some(line),
        });
        let outgoing = self.outgoing.clone();
        async move {
            let Some(line) = line? else { return Ok(()) };
            outgoing.send(line).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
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

/// Its methods return `None` when the input has ended, or nobody listens any more.
struct Reader {
    messages: mpsc::Sender<Incoming>,
    answers: mpsc::Sender<Vec<u8>>,
    batches: Arc<Mutex<Batches>>,
}

impl Reader {
    async fn read(self, mut input: BufReader<impl AsyncRead + Unpin>) -> Option<()> {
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
            match serde_json::from_slice::<Vec<&RawValue>>(line) {
                Ok(batch) if !batch.is_empty() => self.pass_batch(&batch).await?,
                _ => match message::read(line, is_cut) {
                    Ok(message) => self.pass(message).await?,
                    Err(refusal) => self.answer(refusal.map(|it| it.to_string().into())).await?,
                },
            }
        }
    }

    async fn pass_batch(&self, batch: &[&RawValue]) -> Option<()> {
        let (mut messages, mut refusals) = (Vec::new(), Vec::new());
        for text in batch {
            match message::read(text.get().as_bytes(), false) {
                Ok(message) => messages.push(message),
                Err(refusal) => refusals.extend(refusal.map(|it| it.to_string().into_bytes())),
            }
        }
        let requests = HashSet::from_iter(messages.iter().filter_map(|message| match message {
            JsonRpcMessage::Request(request) => Some(request.id.clone()),
            _ => None,
        }));
        let line = lock(&self.batches).open(requests, refusals);
        self.answer(line).await?;
        for message in messages {
            self.pass(message).await?;
        }
        Some(())
    }

    async fn pass(&self, message: Incoming) -> Option<()> {
        // A cancelled request gets no answer, so its batch must not wait for one.
        if let JsonRpcMessage::Notification(message) = &message
            && let ClientNotification::CancelledNotification(cancelled) = &message.notification
            && let Some(id) = &cancelled.params.request_id
        {
            let line = lock(&self.batches).settle(id, None);
            self.answer(line).await?;
        }
        self.messages.send(message).await.ok()
    }

    async fn answer(&self, line: Option<Vec<u8>>) -> Option<()> {
        let Some(line) = line else { return Some(()) };
        self.answers.send(line).await.ok()
    }
}

fn lock(batches: &Mutex<Batches>) -> MutexGuard<'_, Batches> {
    batches.lock().unwrap_or_else(PoisonError::into_inner)
}
