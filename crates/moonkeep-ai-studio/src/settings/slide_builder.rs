//! The section `DataSlideBuilder`.

use std::collections::BTreeMap;

use moonkeep_contract::PluginPath;
use moonkeep_contract::policy::{added_after, existing_file, existing_folder, unsure_until};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::choices::choices;

/// The assistant that makes presentations.
#[derive(Debug, Clone, PartialEq, SmartDefault, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "PascalCase")]
#[non_exhaustive]
pub struct SlideBuilder {
    /// Starts with the preselected options of this section.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    #[default(true)]
    pub preselect_options: bool,
    /// The presentation that serves as the template.
    #[schemars(transform = existing_file, transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub template_path: PluginPath,
    /// The text at the foot of each slide.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_footer_text: String,
    /// The most bullet points on one slide.
    #[schemars(range(max = 7), transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_max_bullet_points_per_slide: u32,
    /// Leaves a picture placeholder in place when no picture fills it.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_keep_empty_picture_placeholders: bool,
    /// The folder from which pictures are taken.
    #[schemars(transform = existing_folder, transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_picture_library_path: PluginPath,
    /// The template's layout for each purpose of a slide.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_layouts: BTreeMap<LayoutPurpose, String>,
    /// What becomes of each of the template's own slides, by its number.
    #[schemars(transform = added_after("26.8.1"), transform = unsure_until("26.11.1"))]
    pub preselected_template_slide_uses: BTreeMap<i32, TemplateSlideUse>,
}

choices! {
    /// What becomes of a slide that the template holds.
    pub enum TemplateSlideUse { Omit, Keep, Edit }

    /// What a slide is for.
    pub enum LayoutPurpose {
        Title, TableOfContents, Agenda, Speaker, Speakers, Chapter, ChapterSummary, QAndA,
        Acknowledgements, References, Closing, Appendix, Imprint, Content, LittleContent,
        MuchContent, KeyMessage, ExecutiveSummary, Context, Retrospective, Picture, Pictures, Table,
        Comparison, ProsAndCons, Timeline, Process, Quote, Quotes, Code, Formula, Formulas,
        Checklist, Note, Notes, AudienceQuestion, Feedback, Disclaimer, Summary, Outlook,
        IntroductionRound, Expectations, GroundRules, OrganizationalNotes, LearningObjective,
        LearningObjectives, Example, Examples, StepByStep, Exercise, ExerciseSolution, GroupWork,
        Poll, DiscussionPrompt, Reflection, Break, DayChange, Vision, Goal, Goals, Narrative, Story,
        Problem, Problems, Opportunity, Opportunities, Swot, UseCase, UseCases, UserStory,
        UserStories, AcceptanceCriteria, Kpi, Kpis, Forecast, Scenario, Scenarios, Risk, Risks,
        Dependency, Dependencies, Resources, Team, Partners, Roadmap, Milestone, Milestones,
        WorkPackage, WorkPackages, ProjectStatus, LessonsLearned, Reason, Reasons, Recommendation,
        Recommendations, DecisionRequest, NextSteps, ActionItems, CallToAction, StateOfResearch,
        ResearchGap, ResearchQuestion, ResearchQuestions, Definition, Definitions, Theorem, Proof,
        Assumption, Assumptions, Delimitation, Delimitations, Thesis, Theses, Hypothesis,
        Hypotheses, ArgumentChain, Counterargument, Counterarguments, Methodology, StudyDesign,
        ExperimentalSetup, Data, Result, Results, Interpretation, Limitations, Contribution,
        Funding, PatientCase, MedicalHistory, ClinicalFindings, Imaging, LabValues, Diagnosis,
        DifferentialDiagnoses, Therapy, Medication, CourseOfDisease, Prognosis, AdverseEvents,
        GuidelineRecommendation, StudyPopulation, Endpoints, EthicsApproval, FactsOfTheCase,
        LegalQuestion, LegalQuestions, LegalProvision, LegalProvisions, ExaminationScheme,
        DisputeOfOpinions, PositionsOfTheParties, PieceOfEvidence, PiecesOfEvidence, Ruling,
        Rulings, LegalCommentary, LegalCommentaries, ContractClause, ContractClauses,
        LegalConsequences, Deadlines,
    }
}
