//! The section `DataVisualBriefing`.

use moonkeep_contract::Ref;
use moonkeep_contract::policy::{added_after, unsure_until};
use moonkeep_guard::ConfidenceLevel;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::OutputLanguage;
use crate::choices::choices;
use crate::objects::{LlmProvider, Profile};

/// The assistant that turns material into a visual briefing.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct VisualBriefing {
    /// The LLM provider to start with.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_provider: Option<Ref<LlmProvider>>,
    /// The profile to start with.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_profile: Option<Ref<Profile>>,
    /// The language of the briefing.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(OutputLanguage::EnUs)]
    pub preselected_target_language: OutputLanguage,
    /// The language that `OTHER` stands for.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_other_language: String,
    /// The audience's occupation.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_audience_profile: AudienceProfile,
    /// The audience's age.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_audience_age_group: AudienceAgeGroup,
    /// The audience's place in the organization.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_audience_organizational_level: AudienceOrganizationalLevel,
    /// How well the audience knows the subject.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_audience_expertise: AudienceExpertise,
    /// Names the sources in the briefing.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(true)]
    pub show_source_references: bool,
    /// Makes the briefing's images smaller.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(true)]
    pub optimize_images: bool,
    /// The confidence that a provider needs to be used for this.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub minimum_provider_confidence: ConfidenceLevel,
}

choices! {
    /// An audience's occupation.
    #[derive(Default)]
    pub enum AudienceProfile {
        #[default] Unspecified, Students, Scientists, Lawyers, Investors, Engineers,
        SoftwareDevelopers, Journalists, HealthcareProfessionals, PublicOfficials,
        BusinessProfessionals,
    }

    /// An audience's age.
    #[derive(Default)]
    pub enum AudienceAgeGroup { #[default] Unspecified, Children, Teenagers, Adults }

    /// An audience's place in its organization.
    #[derive(Default)]
    pub enum AudienceOrganizationalLevel {
        #[default] Unspecified, Trainees, IndividualContributors, TeamLeads, Managers, Executives,
        BoardMembers,
    }

    /// How well an audience knows the subject.
    #[derive(Default)]
    pub enum AudienceExpertise { #[default] Unspecified, NonExperts, Basic, Intermediate, Experts }
}
