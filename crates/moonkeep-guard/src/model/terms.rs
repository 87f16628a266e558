//! The words in which a model is described.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How a pattern meets a model's name, least specific first. Hyphens divide a name into parts.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum MatchKind {
    /// Anywhere, even inside a part.
    Substring,
    /// As whole parts, anywhere.
    #[default]
    Segment,
    /// As whole parts, at the start.
    Prefix,
    /// As the whole name.
    Exact,
}

/// Something that a model takes, gives or offers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Capability {
    /// Takes text.
    TextInput,
    /// Takes audio.
    AudioInput,
    /// Takes speech.
    SpeechInput,
    /// Takes video.
    VideoInput,
    /// Takes one image.
    SingleImageInput,
    /// Takes several images at once.
    MultipleImageInput,
    /// Gives text.
    TextOutput,
    /// Gives audio.
    AudioOutput,
    /// Gives images.
    ImageOutput,
    /// Gives speech.
    SpeechOutput,
    /// Gives video.
    VideoOutput,
    /// Gives embeddings.
    Embedding,
    /// Holds live sessions.
    Realtime,
    /// Calls tools.
    FunctionCalling,
    /// Searches the web on the provider's side.
    WebSearch,
    /// Answers on the chat completion API.
    ChatCompletionApi,
    /// Answers on the responses API.
    ResponsesApi,
}

/// Whether a model reasons before it answers.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Reasoning {
    /// Never.
    #[default]
    None,
    /// When asked to.
    Optional,
    /// Unless asked not to.
    OnByDefault,
    /// Always.
    Always,
}

/// What a model is for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ModelKind {
    /// Conversations.
    #[default]
    Chat,
    /// Continuing a text.
    TextCompletion,
    /// Turning text into vectors.
    Embedding,
    /// Ordering search results.
    Reranking,
    /// Making images.
    ImageGeneration,
    /// Making video.
    VideoGeneration,
    /// Making music.
    MusicGeneration,
    /// Turning speech into text.
    Transcription,
    /// Turning text into speech.
    SpeechSynthesis,
    /// Live sessions.
    Realtime,
    /// Operating a computer.
    ComputerUse,
    /// Carrying out tasks on its own.
    Agent,
    /// Answering from given sources.
    GroundedAnswering,
    /// Reading text in images.
    Ocr,
    /// Judging content.
    Moderation,
    /// Anything else.
    Other,
}

/// What counts a model's tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
// Under the names that plugins write.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum TokenizerKind {
    /// A Hugging Face tokenizer.
    HuggingFace,
    /// A tiktoken encoding.
    Tiktoken,
    /// The provider's API.
    ProviderApi,
    /// Nothing does.
    None,
}

display_as_serialized!(MatchKind, Capability, Reasoning, ModelKind, TokenizerKind);
