//! MCP's requests, answered from a [`Session`].

use std::sync::Arc;
use std::time::Duration;

use moonkeep_runtime::CancelHandle;
use moonkeep_tools::{Error, Progress};
use rmcp::model::{
    CacheScope, CallToolRequestParams, CallToolResponse, Implementation, ListPromptsResult,
    ListResourceTemplatesResult, ListResourcesResult, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ReadResourceRequestParams, ReadResourceResponse, ReadResourceResult,
    ServerCapabilities, ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Semaphore, watch};

use super::session::Session;
use crate::commands::tools::explain;
use crate::context::Context;

/// Each call may fill its sandbox's memory, so further ones wait their turn.
const MOST_CALLS: u32 = 16;

/// A request that waits for its turn holds no thread.
const MOST_LOOKUPS: usize = 4;

/// The least time between two reports of one call. The client gets the latest.
const PROGRESS_PAUSE: Duration = Duration::from_millis(20);

/// Anything can change at any moment, and it is this user's alone.
macro_rules! uncached {
    ($result:expr) => {
        $result.with_ttl_ms(0).with_cache_scope(CacheScope::Private)
    };
}

type Request = RequestContext<RoleServer>;

pub(super) struct Handler {
    session: Arc<Session>,
    identity: Implementation,
    turns: Semaphore,
    lookups: Semaphore,
    is_ending: watch::Sender<bool>,
}

impl Handler {
    pub(super) fn new(context: &Context, session: Arc<Session>) -> Self {
        Self {
            session,
            identity: Implementation::new(context.program(), env!("CARGO_PKG_VERSION")),
            turns: Semaphore::new(MOST_CALLS as usize),
            lookups: Semaphore::new(MOST_LOOKUPS),
            is_ending: watch::Sender::new(false),
        }
    }

    /// Cancels every call, and waits until each has ended its programs and written its record.
    pub(super) async fn end_calls(&self) {
        self.is_ending.send_replace(true);
        drop(self.turns.acquire_many(MOST_CALLS).await);
    }

    /// Answers a request that is no call. Those too can be slow, while the home reloads.
    async fn aside<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Session) -> T + Send + 'static,
    ) -> Result<T, ErrorData> {
        let _turn = self.lookups.acquire().await;
        self.on_a_thread(work).await
    }

    /// The toolbox blocks, and this thread must stay free for pings and cancellations.
    async fn on_a_thread<T: Send + 'static>(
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
        let tools = self.aside(Session::list).await?.map_err(internal)?;
        Ok(uncached!(ListToolsResult::with_all_items(tools)))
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
        let (reports, mut progress) = watch::channel(None);
        let forward = async {
            while progress.changed().await.is_ok() {
                tell_progress(&request, &mut progress).await;
                tokio::time::sleep(PROGRESS_PAUSE).await;
            }
            std::future::pending().await
        };
        let (protocol, listener) = (request.protocol_version(), reports.clone());
        let work = self.on_a_thread(move |session| {
            let arguments = call.arguments.unwrap_or_default().into();
            let listener = move |progress| _ = listener.send_replace(Some(progress));
            let outcome = session.call(&call.name, arguments, &handle, listener);
            session.result(&call.name, outcome, protocol.as_ref())
        });
        // A call that was cancelled while it waited must learn that before it starts.
        let result = tokio::select! {
            biased;
            never = stop => never,
            result = work => result?,
            never = forward => never,
        };
        if progress.has_changed().unwrap_or_default() && !cancel.is_cancelled() {
            tell_progress(&request, &mut progress).await;
        }
        result.map(Into::into)
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListPromptsResult, ErrorData> {
        self.aside(Session::catch_up).await?;
        Ok(uncached!(ListPromptsResult::with_all_items(self.session.prompts.borrow().clone())))
    }

    #[cfg(feature = "ai-studio")]
    async fn get_prompt(
        &self,
        get: rmcp::model::GetPromptRequestParams,
        _: Request,
    ) -> Result<rmcp::model::GetPromptResponse, ErrorData> {
        let _turn = self.turns.acquire().await;
        let answer = self.on_a_thread(move |session| {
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
        Ok(uncached!(ListResourcesResult::with_all_items(self.session.resources())))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Request,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        Ok(uncached!(ListResourceTemplatesResult::default()))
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
        Ok(uncached!(ReadResourceResult::new(vec![contents.ok_or_else(missing)?])).into())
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

async fn tell_progress(request: &Request, progress: &mut watch::Receiver<Option<Progress>>) {
    let latest = progress.borrow_and_update().clone();
    if let Some((token, latest)) = request.meta.get_progress_token().zip(latest) {
        let mut report = ProgressNotificationParam::new(token, latest.done);
        (report.total, report.message) = (latest.total, latest.message);
        // If the client is gone, the call ends by itself.
        _ = request.peer.notify_progress(report).await;
    }
}

fn internal(error: Error) -> ErrorData {
    ErrorData::internal_error(explain(&error), None)
}
