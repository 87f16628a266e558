use moonkeep_guard::ConfidenceLevel::{High, Low, Medium, VeryLow};
use moonkeep_guard::*;
use proptest::prelude::*;

use crate::ids;
use crate::selections::{IDS, registry, some_ids};

fn provider(function_calling: Option<bool>) -> Provider {
    let mut overrides = CapabilityOverrides::default();
    overrides.function_calling = function_calling;
    let model = Model::new("any", ProviderFamily::OpenAi).with_overrides(overrides);
    Provider::new("id", ProviderFamily::OpenAi).with_profile(Profile::of(&model, []))
}

fn restricted() -> Restrictions {
    DataSource::local("payroll", 1, Low).restrictions(&Policy::default()).unwrap()
}

/// The verdict on a tool against which every reason from the `first` on applies.
fn verdict_from(first: u8) -> String {
    let applies = |reason| reason >= first;
    let readiness = match first {
        ..=6 => Readiness::Unavailable,
        7 => Readiness::NotConfigured,
        _ => Readiness::Ready,
    };
    let tool = Tool::new("tool").only_in(["chat"]).with_readiness(readiness);
    let registry = Registry::new([tool.with_minimum(if applies(8) { High } else { Medium })], []);
    let mut policy = Policy::default();
    policy.tools_switched_off = applies(1);
    policy.disabled_tools.extend(applies(4).then(|| "tool".to_owned()));
    policy.user_disabled_tools.extend(applies(5).then(|| "tool".to_owned()));
    let provider = provider(applies(2).then_some(false));
    let conversation = if applies(9) { restricted() } else { Restrictions::default() };
    let selection = ids(if applies(10) { "" } else { "tool" });
    let request =
        Request::new(if applies(3) { "agenda" } else { "chat" }, &provider, &conversation);
    match Gate::new(&registry, &policy).check("tool", &request.selecting(&selection)) {
        Ok(_) => "offered\n".to_owned(),
        Err(block) => format!("{}: {block}; {}\n", block.code(), block.hint()),
    }
}

#[test]
fn the_first_reason_that_applies_is_given() {
    insta::assert_snapshot!((1..=11).map(verdict_from).collect::<String>(), @r#"
    TOOLS_SWITCHED_OFF: all tools are switched off; switch tools on, or ask your administrator to
    MODEL_CANNOT_USE_TOOLS: the model cannot use tools; choose a model that can call functions
    NOT_AVAILABLE_HERE: the tool is not available here; check the tool's ID, and that it is installed
    TOOL_SWITCHED_OFF: the organization has switched the tool off; ask your administrator to allow it
    TOOL_SWITCHED_OFF_BY_USER: the user has switched the tool off; switch it on
    NOT_AVAILABLE_HERE: the tool is not available here; check the tool's ID, and that it is installed
    NOT_CONFIGURED: the tool is not configured; give it the settings and permissions that it needs
    PROVIDER_CONFIDENCE_TOO_LOW: the provider's confidence is MEDIUM, and at least HIGH is needed; choose a provider that is trusted more
    OUTBOUND_DATA_RESTRICTED: the tool can send data out, and the conversation holds data from "payroll" restricted to ONLY_LINKS_FROM_CHAT; use the tool in a new conversation
    NOT_SELECTED: the tool is not selected; select it
    offered
    "#);
}

fn offered(policy: &Policy, provider: &Provider, conversation: &Restrictions) -> String {
    let registry = registry();
    let offered =
        Gate::new(&registry, policy).offered(&Request::new("chat", provider, conversation));
    offered.into_iter().map(Tool::id).collect::<Vec<_>>().join(" ")
}

#[test]
fn restricted_data_withdraws_the_tools_that_could_send_it_out() {
    let (policy, provider) = (Policy::default(), provider(None));
    assert_eq!(
        offered(&policy, &provider, &Restrictions::default()),
        "read_mail search send_mail sum web wiki"
    );
    assert_eq!(offered(&policy, &provider, &restricted()), "read_mail search sum web wiki");
}

#[test]
fn an_unknown_provider_gets_the_tools_without_a_minimum_unless_there_is_a_global_one() {
    let (mut policy, free) = (Policy::default(), Restrictions::default());
    assert_eq!(offered(&policy, &Provider::unknown(), &free), "search web wiki");
    policy.global_minimum = VeryLow;
    assert_eq!(offered(&policy, &Provider::unknown(), &free), "");
}

#[test]
fn the_highest_entry_replaces_a_collections_declared_minimum() {
    let minimum = |entries: &[(&str, ConfidenceLevel)]| {
        let mut policy = Policy::default();
        policy.tool_minimums = entries.iter().map(|(id, level)| (id.to_string(), *level)).collect();
        Gate::new(&registry(), &policy).minimum("read_mail")
    };
    assert_eq!(minimum(&[]), Medium);
    assert_eq!(minimum(&[("mail", VeryLow)]), VeryLow);
    assert_eq!(minimum(&[("mail", VeryLow), ("send_mail", Low), ("web", High)]), Low);
}

#[test]
fn a_catalog_shows_what_the_organization_locked_and_hides_what_the_user_switched_off() {
    let (registry, mut policy) = (registry(), Policy::default());
    policy.disabled_tools = ids("send_mail");
    policy.user_disabled_tools = ids("mail web");
    let gate = Gate::new(&registry, &policy);
    let catalog = |part| {
        let line = |it: &CatalogEntry| {
            format!("{part}: {} {} {:?}\n", it.collection.id(), it.minimum, it.block)
        };
        gate.catalog(part).iter().map(line).collect::<String>()
    };
    insta::assert_snapshot!(catalog("chat") + &catalog("agenda"), @r"
    chat: draw NONE Some(NotConfigured)
    chat: mail MEDIUM Some(ToolSwitchedOff)
    chat: sum LOW None
    chat: wiki NONE None
    agenda: draw NONE Some(NotConfigured)
    agenda: mail MEDIUM Some(ToolSwitchedOff)
    agenda: wiki NONE None
    ");
    assert_eq!(gate.availability("web", "chat"), Err(Block::ToolSwitchedOffByUser));
    assert_eq!(gate.availability("gone", "chat"), Err(Block::NotAvailableHere));
}

#[test]
fn a_blocked_search_tool_means_searching_for_every_message() {
    use RetrievalMode::{EveryMessage, SemanticSearch};
    let (registry, policy, free, nothing) =
        (registry(), Policy::default(), Restrictions::default(), ids(""));
    let mode = |preferred, provider| {
        let request = Request::new("chat", &provider, &free).selecting(&nothing);
        Gate::new(&registry, &policy).retrieval_mode(preferred, "search", &request)
    };
    assert_eq!(mode(SemanticSearch, provider(None)), (SemanticSearch, None));
    assert_eq!(mode(EveryMessage, provider(None)), (EveryMessage, None));
    assert_eq!(
        mode(SemanticSearch, provider(Some(false))),
        (EveryMessage, Some(Block::ModelCannotUseTools))
    );
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn listing_and_calling_agree(
        (managed, by_user, demanding) in (some_ids(), some_ids(), some_ids()),
        selection in prop::option::of(some_ids()),
        (all_off, is_restricted) in (prop::bool::weighted(0.1), any::<bool>()),
        function_calling in prop::option::weighted(0.3, any::<bool>()),
        part in "chat|agenda",
    ) {
        let (registry, mut policy) = (registry(), Policy::default());
        (policy.tools_switched_off, policy.disabled_tools, policy.user_disabled_tools) = (all_off, managed, by_user);
        policy.tool_minimums = demanding.into_iter().map(|id| (id, High)).collect();
        let provider = provider(function_calling);
        let conversation = if is_restricted { restricted() } else { Restrictions::default() };
        let request = Request::new(&part, &provider, &conversation);
        let request = selection.as_ref().map_or(request, |selection| request.selecting(selection));

        let gate = Gate::new(&registry, &policy);
        let listed = gate.offered(&request);
        for id in IDS {
            let is_listed = listed.iter().any(|tool| tool.id() == *id);
            prop_assert_eq!(gate.check(id, &request).is_ok(), is_listed);
            prop_assert!(!is_listed || gate.availability(id, &part).is_ok());
        }
    }
}
