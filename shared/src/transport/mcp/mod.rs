//! The catalog as MCP tools. `/mcp` and `chorus mcp` are this one server over two backends.

pub(super) mod http;
mod results;
mod tools;

use std::sync::Arc;

use async_trait::async_trait;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CacheScope, CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
        ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::{Map, Value};
pub use tools::{ToolSet, tool_name};

use crate::{
    catalog::{self, CATALOG, Entry, TRANSITION_ID},
    domain::{Error, excerpt, near_matches, suggestion},
};

const INSTRUCTIONS: &str = "Chorus hands out tasks under leases. To work:
1. chorus_task_claim_next gives a task, a run and context. Read the context: it has earlier attempts, feedback and \
answers.
2. Do the work. Call chorus_task_heartbeat before claim_expires, and now and then with a note; it tells you of new \
comments.
3. For code, call chorus_delivery_create. Then chorus_run_submit with a summary, which completes the task or waits \
for its checks and review.
If you need an answer, chorus_task_ask. If you can't go on, chorus_task_release. On EXECUTION_LEASE_LOST, stop at once.
To plan, give chorus_plan_apply tasks with blocked_by; chorus_ring_status shows what is stuck.";

const INSTRUCTIONS_FOR_A_RUN: &str =
    "A Chorus runner has given you one task. It keeps the lease, and hands in your work when you exit.
If you need a person's answer, call chorus_task_ask and exit. chorus_task_context has new comments.
Use chorus_task_create for work that you find and that is not part of your task.";

/// Why a call failed, in words for a model.
pub struct ToolError(pub String);

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        Self(error.to_string())
    }
}

#[async_trait]
pub trait Backend: Send + Sync {
    async fn call(&self, entry: &'static Entry, input: Map<String, Value>) -> Result<Value, ToolError>;
}

#[derive(Clone)]
pub struct McpServer {
    pub backend: Arc<dyn Backend>,
    pub tools: ToolSet,
}

impl McpServer {
    async fn call(&self, entry: &'static Entry, mut input: Map<String, Value>) -> Result<Value, ToolError> {
        let whoami = catalog::find("identity.whoami").expect("it is in the catalog");
        // A task signal is refused before anything else is looked at.
        entry.refuse_early(&input)?;
        entry.fill_own_defaults(&mut input, self.backend.call(whoami, Map::new())).await?;
        if entry.writes() && input.get(TRANSITION_ID).is_none_or(|id| id.is_null() || id == "") {
            input.insert(TRANSITION_ID.into(), crate::random_token().into());
        }
        self.backend.call(entry, input).await
    }
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("chorus", env!("CARGO_PKG_VERSION")))
            .with_instructions(if self.tools == ToolSet::Run { INSTRUCTIONS_FOR_A_RUN } else { INSTRUCTIONS })
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.list())
            .with_ttl_ms(3_600_000)
            .with_cache_scope(CacheScope::Private))
    }

    /// Any command can be called, listed or not: the set only saves a model's context.
    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(entry) = CATALOG.iter().find(|entry| tool_name(entry) == request.name) else {
            let names: Vec<_> = CATALOG.iter().map(tool_name).collect();
            let hint = suggestion(&near_matches(&request.name, names.iter().map(String::as_str)));
            return Err(ErrorData::invalid_params(
                format!("no tool is named `{}`{hint}", excerpt(&request.name)),
                None,
            ));
        };
        // A cancelled wait must not go on to claim a task that no one will hear of.
        let outcome = context.ct.run_until_cancelled(self.call(entry, request.arguments.unwrap_or_default())).await;
        Ok(match outcome.unwrap_or_else(|| Err(ToolError("cancelled".into()))) {
            Ok(result) => CallToolResult::success(vec![ContentBlock::text(results::brief(entry, result).to_string())]),
            Err(ToolError(text)) => CallToolResult::error(vec![ContentBlock::text(results::in_tool_names(&text))]),
        }
        .into())
    }
}
