//! The MCP server.

use std::path::Path;
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, JsonObject, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::analysis::on_large_stack;
use crate::error::FailureReport;
use crate::report::{self, Page, Summary};
use crate::{Error, Options};

const ANALYZE: &str = "analyze_mlir_artifact";
const DESCRIPTION: &str = "Reads an MLIR file of any version (bytecode or text: StableHLO, VHLO, TOSA, linalg and more) \
    without LLVM. By default it answers with a summary: format, producer, entry signatures, op counts, weights, source \
    files, and `limitations`, which lists anything that was not understood. With `detail: \"nodes\"` it answers with a page \
    of the dataflow graph: ops in pre-order with operands, shapes, attributes and source lines.";

/// An answer is sent twice, as structure and as escaped text. Both together stay within 32 KB.
const ANSWER_BYTES: usize = 14_000;
const DEFAULT_PAGE_LENGTH: usize = 100;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(extend("examples" = [{"path": "model.mlirbc"}, {"path": "model.mlir", "detail": "nodes", "offset": 100}]))]
struct Arguments {
    /// The file: MLIR bytecode or text, perhaps gzipped. A relative path starts at the server's working folder.
    path: String,
    /// What to answer with. The default is `nodes` if `offset` or `limit` is given, and otherwise `summary`.
    detail: Option<Detail>,
    /// The first node of the page: 0, a node's id, or the `next_offset` of the page before.
    offset: Option<usize>,
    /// The most nodes on the page. It also ends when it is as large as an answer may be.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
    /// Keep VHLO ops, instead of showing them as StableHLO.
    #[serde(default)]
    as_stored: bool,
    /// Give the SHA-256 of each constant. This reads the weights.
    #[serde(default)]
    digests: bool,
    /// Which of the file's modules to read, from 0.
    #[serde(default)]
    module: usize,
    /// The major version of the LLVM that wrote a text, where its syntax does not tell.
    #[schemars(range(min = 16))]
    llvm: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
enum Detail {
    Summary,
    Nodes,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(extend("type" = "object"))]
enum Answer<'a> {
    Summary(Summary),
    Page(Page<'a>),
    Failure(FailureReport<'a>),
}

impl Answer<'_> {
    fn into_result(self) -> CallToolResult {
        let value = serde_json::to_value(&self).unwrap_or_default();
        if let Self::Failure(_) = self {
            CallToolResult::structured_error(value)
        } else {
            CallToolResult::structured(value)
        }
    }
}

fn analyze(arguments: JsonObject) -> Result<CallToolResult, Error> {
    let arguments: Arguments = serde_json::from_value(Value::Object(arguments)).map_err(Error::invalid_arguments)?;
    let Arguments { path, detail, offset, limit, as_stored, digests, module, llvm } = arguments;
    // Reading a pipe or a device could block the server for good, and its own standard input is the protocol's.
    if Path::new(&path).metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return Err(Error::invalid_arguments("it is not a regular file").about(&path));
    }
    let options = Options { as_stored, digests, module, llvm, ..Options::default() };
    let analysis = crate::analyze(&path, &options).map_err(|error| error.about(&path))?;
    let implied = if offset.or(limit).is_some() { Detail::Nodes } else { Detail::Summary };
    on_large_stack(|| match detail.unwrap_or(implied) {
        Detail::Summary => Ok(Answer::Summary(Summary::of(&analysis).within(ANSWER_BYTES)).into_result()),
        Detail::Nodes => {
            let page = Page::of(&analysis, offset.unwrap_or(0), limit.unwrap_or(DEFAULT_PAGE_LENGTH), ANSWER_BYTES)?;
            Ok(Answer::Page(page).into_result())
        }
    })
}

fn as_object(schema: Value) -> Arc<JsonObject> {
    Arc::new(if let Value::Object(object) = schema { object } else { JsonObject::new() })
}

fn tool() -> Tool {
    let hints = ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false);
    Tool::new(ANALYZE, DESCRIPTION, as_object(json!(schemars::schema_for!(Arguments))))
        .with_title("Analyze an MLIR file")
        .with_raw_output_schema(as_object(report::schema_of::<Answer<'_>>()))
        .with_annotations(hints)
}

struct Server;

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("unlower", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(vec![tool()]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if request.name != ANALYZE {
            return Err(ErrorData::invalid_params(format!("there is no tool called `{}`", request.name), None));
        }
        let outcome = tokio::task::spawn_blocking(|| analyze(request.arguments.unwrap_or_default())).await;
        let outcome = outcome.unwrap_or_else(|panic| Err(Error::internal(panic)));
        Ok(outcome.unwrap_or_else(|error| Answer::Failure(error.report()).into_result()).into())
    }
}

/// Serves until the client closes standard input.
pub(crate) fn serve() -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().map_err(Error::internal)?;
    let outcome = runtime.block_on(async {
        let service = Server
            .serve(rmcp::transport::stdio())
            .await
            .map_err(|error| Error::invalid_arguments(format!("MCP: {error}")))?;
        service.waiting().await.map(drop).map_err(Error::internal)
    });
    runtime.shutdown_background();
    outcome
}
