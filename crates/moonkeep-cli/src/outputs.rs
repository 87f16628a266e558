//! Every document that `--json` prints. [`Context::emit`](crate::context::Context::emit) takes no
//! other type.
//!
//! After a change here, run `cargo xtask generate`, and have `tests/tests/it/outputs.rs` print it.

use moonkeep_host as host;

use crate::commands;

moonkeep_contract::roots! {
    /// The names are public: scripts find their schema by them.
    pub(crate) enum Outputs {
        /// What any command prints in place of its result when it is refused or fails.
        printed "output/failure" => crate::failure::Failure,

        /// What `check` prints.
        printed "output/check" => host::Check,
        /// What `apply`, `plan` and `plugin remove` print.
        printed "output/report" => host::Report,
        /// What `plan --each` prints.
        printed "output/plans" => Vec<host::VariantPlan>,
        /// What `status` prints.
        printed "output/status" => commands::status::HomeStatus,

        /// What `backup` prints.
        printed "output/backup" => moonkeep_store::Backup,
        /// What `restore` prints.
        printed "output/restore" => host::Restoration,

        /// What `explain` prints.
        printed "output/explain" => host::Explanation,
        /// What `explain` prints for words that are no key.
        printed "output/matches" => host::Matches,
        /// What `get KEY`, `set` and `reset` print.
        printed "output/setting" => host::SettingState,
        /// What `get` prints without a key.
        printed "output/settings" => Vec<host::SettingState>,

        /// What `object add`, `object edit` and `object remove` print.
        printed "output/object" => host::Object,
        /// What `object list` prints.
        printed "output/objects" => Vec<host::Object>,

        /// What `export` prints.
        printed "output/export" => host::Export,
        /// What `import` prints.
        printed "output/import" => host::ImportReport,
        /// What `secret generate`, `secret encrypt` and `secret show` print.
        printed "output/secret-value" => commands::secret::SecretValue,
        /// What `secret set` and `secret remove` print.
        printed "output/secret-change" => commands::secret::SecretChange,
        /// What `secret rotate` prints.
        printed "output/rotation" => host::Rotation,
        /// What `secret list` prints.
        printed "output/secrets" => Vec<host::SecretEntry>,

        /// What `info accept` prints.
        printed "output/info" => host::Info,
        /// What `info list` prints.
        printed "output/infos" => Vec<host::Info>,

        /// What `contract schema NAME` prints.
        printed "output/schema" => commands::contract::Schema,
        /// What `contract schema` prints: every schema, by name.
        printed "output/schemas" => std::collections::BTreeMap<String, commands::contract::Schema>,
        /// What `contract schema --list` prints.
        printed "output/schema-list" => Vec<commands::contract::SchemaSummary>,
        /// What `contract lua`, `contract markdown` and `completions` print.
        printed "output/generated" => commands::contract::Generated,

        /// What `plugin new` prints.
        printed "output/plugin-new" => host::NewPlugin,
        /// What `plugin list` prints.
        printed "output/plugins" => Vec<host::Plugin>,
        /// What `plugin enable` and `plugin disable` print.
        printed "output/plugin" => host::Plugin,
        /// What `plugin grant` and `plugin revoke` print.
        printed "output/grants" => host::Grants,
        /// What `plugin install` prints.
        printed "output/install" => host::InstallPreview,
        /// What `plugin pack` prints for one folder.
        printed "output/pack" => commands::pack::PackedArchive,
        /// What `plugin pack` prints for several folders.
        printed "output/packs" => Vec<commands::pack::PackedArchive>,
        /// What `plugin keygen` prints.
        printed "output/key" => moonkeep_plugins::KeyFiles,
        /// What `plugin sign` prints.
        printed "output/signature" => moonkeep_plugins::SignedArchive,
        /// What `plugin hash` prints.
        printed "output/hash" => host::Hashed,
        /// What `sync` prints.
        printed "output/sync" => host::Synced,
        /// What `report` prints.
        printed "output/device-report" => host::DeviceReport,
        /// What `fleet` prints.
        printed "output/fleet" => host::Fleet,
        /// Each line that `watch` prints.
        printed "output/watch" => commands::watch::WatchEvent,

        /// Each line that `ui` prints.
        printed "output/ui" => crate::ui::Link where feature = "ui",

        /// What `adopt` prints.
        printed "output/adoption" => moonkeep_ai_studio::adoption::Adoption where feature = "ai-studio",
        /// What `assistant list` prints.
        printed "output/assistants" => Vec<commands::assistant::AssistantSummary> where feature = "ai-studio",
        /// What `assistant run` prints.
        printed "output/assistant-request" => moonkeep_ai_studio::assistant::Request where feature = "ai-studio",

        /// What `tool list` prints.
        printed "output/tools" => Vec<commands::tools::tool::ListedTool> where feature = "tools",
        /// What `tool run` prints.
        printed "output/tool-answer" => moonkeep_tools::Answer where feature = "tools",
        /// What `tool on` and `tool off` print.
        printed "output/tool-switch" => commands::tools::tool::ToolSwitch where feature = "tools",
        /// What `tool set` prints.
        printed "output/tool-setting" => moonkeep_tools::ToolSetting where feature = "tools",
        /// What `plugin test` prints.
        printed "output/plugin-test" => commands::tools::test::TestRun where feature = "tools",
        /// What `mcp --print-config` prints.
        printed "output/mcp-config" => commands::tools::mcp::McpConfiguration where feature = "tools",

        /// What `knowledge add` prints.
        printed "output/knowledge-addition" => moonkeep_knowledge::Addition where feature = "knowledge",
        /// What `knowledge search` prints.
        printed "output/knowledge-hits" => Vec<moonkeep_knowledge::Hit> where feature = "knowledge",
        /// What `knowledge list` prints.
        printed "output/knowledge-documents" => Vec<moonkeep_knowledge::Document> where feature = "knowledge",
        /// What `knowledge remove` prints.
        printed "output/knowledge-removal" => commands::knowledge::Removal where feature = "knowledge",
    }
}
