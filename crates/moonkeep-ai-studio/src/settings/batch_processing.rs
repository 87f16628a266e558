//! The section `DataBatchProcessing`.

use moonkeep_contract::Ref;
use moonkeep_contract::policy::{added_after, formerly, refers_to, unsure_until};
use moonkeep_guard::ConfidenceLevel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::choices::choices;
use crate::objects::{DocumentAnalysisPolicy, LlmProvider};

const FILE_PATTERNS: &str = "\
    *.pdf;*.docx;*.pptx;*.xlsx;*.md;*.txt;*.jpg;*.jpeg;*.png;*.webp;*.gif;*.bmp;*.tif;*.tiff;\
    *.mp3;*.wav;*.wave;*.aac;*.flac;*.ogg;*.opus;*.m4a;*.m4b;*.wma;*.alac;*.aif;*.aiff;*.caf;\
    *.mp4;*.m4v;*.avi;*.mkv;*.mov;*.wmv;*.flv;*.webm";

const EXCLUDE_PATTERNS: &str = "\
    node_modules/; bower_components/; Pods/; venv/; env/; __pycache__/; bin/; obj/; Debug/; \
    Release/; target/; build/; dist/; DerivedData/; cmake-build-*/; TestResults/; htmlcov/; \
    *.vmwarevm/; *.pvm/; *.utm/; package-lock.json; yarn.lock; pnpm-lock.yaml; \
    packages.lock.json; Cargo.lock; poetry.lock; Pipfile.lock; composer.lock; Gemfile.lock; \
    go.sum; *.min.js; *.min.css; *.js.map; *.css.map; *tokenizer.json; *.exe; *.dll; *.so; \
    *.dylib; *.pdb; *.db; *.db3; *.db-*; *.sqlite; *.sqlite3; *.sqlite-*; *.vmdk; *.vdi; *.vhd; \
    *.vhdx; *.qcow2; *.hdd; *.hds; *.iso; *.dmg; *.img";

/// The assistant that runs one prompt over every file of a folder.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct BatchProcessing {
    /// Starts with the preselected options of this section.
    pub preselect_options: bool,
    /// The folder whose files are processed.
    pub input_directory: String,
    /// The folder that receives the results.
    pub output_directory: String,
    /// The patterns of the files to process, separated by semicolons.
    #[default(FILE_PATTERNS.to_owned())]
    pub file_patterns: String,
    /// Processes the files of subfolders too.
    pub include_subdirectories: bool,
    /// Processes hidden files and folders too.
    #[schemars(transform = added_after("26.9.1"))]
    pub include_hidden_files_and_folders: bool,
    /// The patterns of the files and folders to leave out, separated by semicolons.
    #[schemars(transform = added_after("26.9.1"))]
    #[default(EXCLUDE_PATTERNS.to_owned())]
    pub exclude_patterns: String,
    /// The largest file that is processed, in megabytes.
    #[schemars(range(min = 1), transform = added_after("26.9.1"))]
    #[default(1024)]
    pub max_file_size_megabytes: u32,
    /// Where the prompt comes from.
    pub prompt_source: PromptSource,
    /// The prompt, when its source is `FREE_PROMPT`.
    pub free_prompt: String,
    /// The file that holds the prompt, when its source is `FILE_IMPORT`.
    pub prompt_file_path: String,
    /// The document analysis policy, when the prompt's source is `POLICY`.
    #[schemars(transform = refers_to::<DocumentAnalysisPolicy>)]
    pub preselected_policy_id: String,
    /// Whether each result gets a file, or a row in one table.
    pub output_mode: OutputMode,
    /// The format of the result files.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub result_file_format: ResultFileFormat,
    /// The file name of the result table.
    pub csv_file_name: String,
    /// The heading of the column that holds the results.
    pub result_column_header: String,
    /// What separates the table's columns.
    pub csv_separator: CsvSeparator,
    /// The separator that `CUSTOM` stands for.
    pub custom_csv_separator: String,
    /// The shortest pause between two files, in seconds.
    #[schemars(range(min = 6, max = 300))]
    #[default(6)]
    pub minimum_delay_seconds: u32,
    /// The longest pause between two files, in seconds.
    #[schemars(range(min = 6, max = 300), transform = added_after("26.11.1"))]
    #[default(10)]
    pub maximum_delay_seconds: u32,
    /// The confidence that a provider needs to be used for this.
    pub minimum_provider_confidence: ConfidenceLevel,
    /// The LLM provider to start with.
    pub preselected_provider: Option<Ref<LlmProvider>>,
}

choices! {
    /// Where the prompt of a batch comes from.
    #[derive(Default)]
    pub enum PromptSource { #[default] FreePrompt, Policy, FileImport }

    /// How the results of a batch are written.
    #[derive(Default)]
    pub enum OutputMode {
        #[default]
        #[schemars(transform = formerly("MARKDOWN_FILES", "26.8.1"), transform = unsure_until("26.11.1"))]
        IndividualFiles,
        TableOnly,
    }

    /// The format of a result file.
    #[derive(Default)]
    pub enum ResultFileFormat { MicrosoftWord, OpenDocumentText, Latex, #[default] Markdown, Html }

    /// What separates the columns of the result table.
    #[derive(Default)]
    pub enum CsvSeparator { Comma, #[default] Semicolon, Pipe, Tab, Custom }
}
