use moonkeep_guard::{ConfidenceLevel, ConfidenceScheme, Policy, Provider, ProviderFamily};

use crate::named;

fn level(policy: &Policy, family: &str) -> String {
    policy.confidence(&Provider::new("id", named(family))).to_string()
}

#[test]
fn the_fixed_schemes_rate_by_region() {
    let regions = [
        "SELF_HOSTED",
        "MISTRAL HELMHOLTZ GWDG HETZNER IONOS",
        "DEEP_SEEK ALIBABA_CLOUD",
        "OPEN_AI ANTHROPIC GOOGLE X PERPLEXITY OPEN_ROUTER FIREWORKS GROQ HUGGINGFACE LITE_LLM REQUESTY",
    ];
    for (scheme, levels) in [
        ("TRUST_ALL", ["HIGH", "MEDIUM", "MEDIUM", "MEDIUM"]),
        ("TRUST_USA_EUROPE", ["HIGH", "MEDIUM", "LOW", "MEDIUM"]),
        ("TRUST_USA", ["HIGH", "LOW", "LOW", "MEDIUM"]),
        ("TRUST_EUROPE", ["HIGH", "MEDIUM", "LOW", "LOW"]),
        ("TRUST_ASIA", ["HIGH", "LOW", "MEDIUM", "LOW"]),
        ("LOCAL_TRUST_ONLY", ["HIGH", "VERY_LOW", "VERY_LOW", "VERY_LOW"]),
    ] {
        let mut policy = Policy::default();
        policy.scheme = named(scheme);
        policy.custom_scheme.insert(ProviderFamily::Mistral, ConfidenceLevel::Untrusted);
        for (families, expected) in regions.into_iter().zip(levels) {
            for family in families.split(' ') {
                assert_eq!(level(&policy, family), expected, "{family} under {scheme}");
            }
        }
        assert_eq!(level(&policy, "NONE"), "NONE");
        assert_eq!(policy.confidence(&Provider::unknown()), ConfidenceLevel::Unknown);
    }
}

#[test]
fn a_custom_scheme_knows_only_its_table() {
    let mut policy = Policy::default();
    policy.scheme = ConfidenceScheme::Custom;
    policy.custom_scheme.insert(ProviderFamily::Groq, ConfidenceLevel::Moderate);
    policy.custom_scheme.insert(ProviderFamily::None, ConfidenceLevel::High);
    let levels = ["GROQ", "SELF_HOSTED", "NONE"].map(|family| level(&policy, family));
    assert_eq!(levels, ["MODERATE", "UNKNOWN", "NONE"]);
}

#[test]
fn unrated_ranks_above_untrusted() {
    let names = ["NONE", "UNTRUSTED", "UNKNOWN", "VERY_LOW", "LOW", "MODERATE", "MEDIUM", "HIGH"];
    assert!(names.map(named::<ConfidenceLevel>).is_sorted_by(|lower, higher| lower < higher));
}
