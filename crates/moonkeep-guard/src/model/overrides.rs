//! What a provider's settings say about its model.

use moonkeep_contract::policy::{added_after, unsure_until};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Capability, Reasoning};

/// Corrections to a model's profile. An absent field leaves that detail as it is.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub struct CapabilityOverrides {
    /// Whether the model takes audio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub audio_input: Option<bool>,
    /// Whether the model can call tools.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = added_after("26.8.2"))]
    pub function_calling: Option<bool>,
    /// Whether the model takes several images at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub multiple_image_input: Option<bool>,
    /// Whether the model takes speech.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speech_input: Option<bool>,
    /// Whether the model takes video.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub video_input: Option<bool>,
    /// Whether reasoning can be switched on and off.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub optional_reasoning: Option<bool>,
    /// Whether the model always reasons.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(example = false)]
    pub always_reasoning: Option<bool>,
    /// Whether the model reasons unless told not to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning_by_default: Option<bool>,
    /// The context window, in tokens.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1), transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[schemars(example = 32_768)]
    pub context_window: Option<u32>,
    /// The most images in one message.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub max_images_per_message: Option<u32>,
    /// The most images in one request.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[schemars(example = 10)]
    pub max_images_per_request: Option<u32>,
}

impl CapabilityOverrides {
    pub(super) fn supports(&self, capability: Capability) -> Option<bool> {
        match capability {
            Capability::AudioInput => self.audio_input,
            Capability::FunctionCalling => self.function_calling,
            Capability::MultipleImageInput => self.multiple_image_input,
            Capability::SpeechInput => self.speech_input,
            Capability::VideoInput => self.video_input,
            _ => None,
        }
    }

    /// Three flags describe one detail. The strongest that is true decides; one that is false only
    /// takes away what the `described` value claims.
    pub(super) fn reasoning(&self, described: Option<Reasoning>) -> Option<Reasoning> {
        use Reasoning::{Always, OnByDefault, Optional};

        let (always, by_default, optional) =
            (self.always_reasoning, self.reasoning_by_default, self.optional_reasoning);
        match (always, by_default, optional, described) {
            (Some(true), ..) => Some(Always),
            (_, Some(true), ..) | (_, None, Some(true), Some(OnByDefault)) => Some(OnByDefault),
            (_, _, Some(true), _) | (_, Some(false), None, Some(OnByDefault)) => Some(Optional),
            (Some(false), _, Some(false), _)
            | (Some(false), _, _, Some(Always))
            | (_, _, Some(false), Some(Optional | OnByDefault)) => Some(Reasoning::None),
            _ => described,
        }
    }
}
