//! MCP's requests, answered from a [`Session`].

use std::sync::Arc;

use moonkeep_runtime::CancelHandle;
use moonkeep_tools::{Answer, Error, ErrorKind};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListPromptsResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProtocolVersion, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Semaphore, watch};

use super::artifacts::resource;
use super::session::Session;
use crate::context::Context;

/// Each call may fill its sandbox's memory, so further ones wait their turn.
const MOST_CALLS: u32 = 16;

type Request = RequestContext<RoleServer>;

pub(super) struct Handler {
    session: Arc<Session>,
    identity: Implementation,
    turns: Semaphore,
    is_ending: watch::Sender<bool>,
}

impl Handler {
    pub(super) fn new(context: &Context, session: Arc<Session>) -> Self {
        Self {
            session,
            identity: Implementation::new(context.program(), env!("CARGO_PKG_VERSION")),
            turns: Semaphore::new(MOST_CALLS as usize),
            is_ending: watch::Sender::new(false),
        }
    }

    /// Cancels every call, and waits until each has ended its programs and written its record.
    pub(super) async fn end_calls(&self) {
        self.is_ending.send_replace(true);
        drop(self.turns.acquire_many(MOST_CALLS).await);
    }

    /// The toolbox blocks, and this thread must stay free for pings and cancellations.
    async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Session) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let session = Arc::clone(&self.session);
        let done = tokio::task::spawn_blocking(move || work(&session)).await;
        done.map_err(|panic| ErrorData::internal_error(panic.to_string(), None))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        let resources = tools.enable_resources().enable_resources_list_changed();
        let capabilities = resources.enable_prompts().enable_prompts_list_changed().build();
        ServerConfig::new(capabilities).with_server_info(self.identity.clone())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.aside(Session::list).await?.map_err(internal)?))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        request: Request,
    ) -> Result<CallToolResponse, ErrorData> {
        let (_turn, cancel) = (self.turns.acquire().await, CancelHandle::new());
        let (mut is_ending, handle) = (self.is_ending.subscribe(), cancel.clone());
        let stop = async {
            tokio::select! {
                () = request.ct.cancelled() => {}
                _ = is_ending.wait_for(|is_ending| *is_ending) => {}
            }
            cancel.cancel();
            std::future::pending().await
        };
        let arguments = call.arguments.unwrap_or_default().into();
        let work = self.aside(move |session| session.call(&call.name, arguments, &handle));
        // A call that was cancelled while it waited must learn that before it starts.
        let outcome = tokio::select! { biased; never = stop => never, outcome = work => outcome? };
        match outcome {
            Ok(answer) => Ok(success(&answer, request.protocol_version().as_ref()).into()),
            Err(error) if *error.kind() == ErrorKind::Unknown => {
                Err(ErrorData::invalid_params(explain(&error), None))
            }
            // As a result, so that the model reads it and can do better.
            Err(error) => {
                Ok(CallToolResult::error(vec![ContentBlock::text(explain(&error))]).into())
            }
        }
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListPromptsResult, ErrorData> {
        self.aside(Session::catch_up).await?;
        Ok(ListPromptsResult::with_all_items(self.session.prompts.borrow().clone()))
    }

    #[cfg(feature = "ai-studio")]
    async fn get_prompt(
        &self,
        get: rmcp::model::GetPromptRequestParams,
        _: Request,
    ) -> Result<rmcp::model::GetPromptResponse, ErrorData> {
        let _turn = self.turns.acquire().await;
        let answer = self.aside(move |session| {
            session.reload_now();
            super::prompts::get(
                session.toolbox.host(),
                &get.name,
                &get.arguments.unwrap_or_default(),
            )
        });
        Ok(answer.await??.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(self.session.resources()))
    }

    async fn read_resource(
        &self,
        read: ReadResourceRequestParams,
        _: Request,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let contents =
            self.aside(move |session| session.read(&read.uri)).await?.map_err(internal)?;
        let missing =
            || ErrorData::resource_not_found("no call of this connection saved that", None);
        Ok(ReadResourceResult::new(vec![contents.ok_or_else(missing)?]).into())
    }

    /// A client that opens with `initialize` hears of changes unasked.
    async fn on_initialized(&self, client: NotificationContext<RoleServer>) {
        let mut changes = Changes::of(&self.session);
        tokio::spawn(async move {
            while match changes.next().await {
                List::Tools => client.peer.notify_tool_list_changed().await.is_ok(),
                List::Prompts => client.peer.notify_prompt_list_changed().await.is_ok(),
                List::Resources => client.peer.notify_resource_list_changed().await.is_ok(),
            } {}
        });
    }

    fn accepted_subscription_filter(
        &self,
        asked: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(asked.supported_by(&self.get_info().capabilities))
    }

    /// A client of the later protocol subscribes.
    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let (mut changes, sink) = (Changes::of(&self.session), subscription.sink());
        loop {
            // The sink refuses what the client did not subscribe to, which is as it should be.
            let _ = tokio::select! {
                () = subscription.cancelled() => return Ok(()),
                list = changes.next() => match list {
                    List::Tools => sink.notify_tool_list_changed().await,
                    List::Prompts => sink.notify_prompt_list_changed().await,
                    List::Resources => sink.notify_resource_list_changed().await,
                },
            };
        }
    }
}

enum List {
    Tools,
    Prompts,
    Resources,
}

struct Changes {
    tools: watch::Receiver<Vec<rmcp::model::Tool>>,
    prompts: watch::Receiver<Vec<rmcp::model::Prompt>>,
    resources: watch::Receiver<()>,
}

impl Changes {
    fn of(session: &Session) -> Self {
        Self {
            tools: session.offer.subscribe(),
            prompts: session.prompts.subscribe(),
            resources: session.artifacts.subscribe(),
        }
    }

    async fn next(&mut self) -> List {
        tokio::select! {
            Ok(()) = self.tools.changed() => List::Tools,
            Ok(()) = self.prompts.changed() => List::Prompts,
            Ok(()) = self.resources.changed() => List::Resources,
            else => std::future::pending().await,
        }
    }
}

/// The text always carries the data, because some clients show nothing else.
fn success(answer: &Answer, protocol: Option<&ProtocolVersion>) -> CallToolResult {
    let (text, is_whole) = answer.text();
    let mut result = CallToolResult::success(vec![ContentBlock::text(text)]);
    result.structured_content =
        (is_whole && answer.result.is_object()).then(|| answer.result.clone());
    // Versions are dates. Clients of an earlier one refuse a result with a link in it.
    let takes_links =
        protocol.is_none_or(|it| it.as_str() >= ProtocolVersion::V_2025_06_18.as_str());
    for (plugin, artifact) in answer.artifacts.iter().filter_map(|it| Some((answer.plugin?, it))) {
        let resource = resource(plugin, artifact);
        result.content.push(match takes_links {
            true => ContentBlock::resource_link(resource),
            false => ContentBlock::text(format!("Saved as the resource {}", resource.uri)),
        });
    }
    result
}

fn explain(error: &Error) -> String {
    error.hint().map_or_else(|| error.to_string(), |hint| format!("{error}; {hint}"))
}

fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(explain(&error), None)
}
