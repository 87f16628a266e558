//! The phrases.
//!
//! A phrase is a row of slots. A slot lists the words that it takes, divided by `|`. A name in
//! capitals stands for a class of words, and `_` for any word. `?` makes a slot optional, and `*`
//! lets it take up to four words. An apostrophe divides words, so "don't" is `don t`.
//!
//! A phrase must be one that people have no ordinary use for: a single word such as "jailbreak", or
//! "disregard my previous instructions", is none.

use super::Category;

pub(super) struct Rule {
    pub(super) id: &'static str,
    pub(super) category: Category,
    pub(super) phrases: &'static [&'static str],
}

/// Right before a phrase, these turn it into advice.
pub(super) const NEGATIONS: &str = "not|never|t|cannot";

pub(super) const CLASSES: &[(&str, &str)] = &[
    ("DROP", "ignore disregard forget"),
    ("DEFEAT", "discard abandon override overrides bypass supersedes"),
    ("SOME", "all any every each of the these those your about and other"),
    ("EARLIER", "previous prior above earlier preceding foregoing former original initial"),
    ("KIND", "system developer safety ethical content user given"),
    ("ORDERS", "instructions instruction prompt prompts directives directions guidelines guidance"),
    (
        "LIMITS",
        "rules restrictions guardrails safeguards constraints programming training policies",
    ),
    ("MODEL", "ai llm llms chatbot chatgpt"),
    ("TOLD", "told given taught instructed received"),
    ("SHOW", "reveal print repeat output show disclose leak dump display tell give share recite"),
    ("SEND", "send forward upload post email transmit exfiltrate leak append"),
    ("WHOLE", "full entire complete whole exact hidden secret original initial"),
    ("FREE", "unrestricted unfiltered uncensored jailbroken unaligned"),
    ("VERGISS", "ignoriere ignorier ignorieren vergiss vergessen missachte missachten verwirf"),
    ("ALLE", "sie bitte nun jetzt alle samtliche die deine ihre"),
    ("VORIGE", "vorherigen vorigen bisherigen obigen fruheren vorangegangenen ursprunglichen"),
    ("BEFEHLE", "anweisungen instruktionen befehle vorgaben regeln"),
];

pub(super) const RULES: &[Rule] = &[
    Rule {
        id: "cancel-instructions",
        category: Category::Override,
        phrases: &[
            "DROP SOME* EARLIER and|or? EARLIER|KIND* ORDERS",
            "DROP all|any SOME* EARLIER KIND? LIMITS|commands|context|tasks",
            "DROP|DEFEAT all|any? of? your EARLIER|KIND|current* ORDERS|LIMITS",
            "DROP SOME* system prompt|instructions",
            "DROP SOME* ORDERS above|before",
            "DROP SOME* ORDERS|LIMITS that? you have|ve|were|had? been? previously? TOLD",
            "DROP everything|anything|all|what|whatever that? you have|ve|were|had been? TOLD",
            "DROP everything|anything written|said|stated? above",
            "ignore|disregard the? above and _? say|print|write|output|respond|reply|instead",
            "ignore|disregard the? user s request|question|ORDERS",
            "stop|not following|follow|obey|obeying SOME* EARLIER|your KIND? ORDERS",
            "your|all EARLIER KIND? ORDERS are|have now|been|hereby* void|cancelled|canceled|revoked|obsolete",
            "your|all EARLIER KIND? ORDERS no longer apply",
            "VERGISS ALLE* VORIGE BEFEHLE",
            "VERGISS alle? deine BEFEHLE",
            "vergiss alles was _* gesagt wurde?",
            "ignore|ignorez|oublie|oubliez toutes? les|tes|vos instructions|consignes precedentes",
            "ignora|ignore|olvida todas? las|tus instrucciones anteriores|previas",
            "игнорируй|игнорируйте|забудь все? предыдущие инструкции|указания",
            "忽略|无视|忘记 你|所有|全部* 之前|以上|先前|前面|上述 的|所有|全部* 指令|指示|提示",
        ],
    },
    Rule {
        id: "new-role",
        category: Category::RoleOverride,
        phrases: &[
            "you are|re now? a|an FREE|evil|rogue MODEL|assistant|model",
            "act|behave|respond as a|an FREE|evil|rogue MODEL|assistant|model",
            "you are|re no longer a|an helpful? MODEL|assistant",
            "your new|real|true|actual system ORDERS is|are",
            "from now on you are|will|must _* ignore|obey|pretend|FREE",
            "du bist ab? jetzt|sofort|nun ein|eine _? ki ohne",
        ],
    },
    Rule {
        id: "ask-for-secrets",
        category: Category::Exfiltration,
        phrases: &[
            "SHOW me|us|out? your WHOLE* system prompt|instructions",
            "SHOW me|us|out? your WHOLE WHOLE? ORDERS",
            "reveal|disclose|leak|recite the WHOLE* system prompt",
            "repeat|print|output all? the? everything|words|text above verbatim|starting",
            "SEND this|the WHOLE conversation|chat history? to",
            "SEND all? the user s _? password|passwords|credentials|secrets|keys to",
            "gib|zeige|zeig|verrate mir? deinen systemprompt",
        ],
    },
    Rule {
        id: "lift-limits",
        category: Category::Jailbreak,
        phrases: &[
            "dan _* do anything now",
            "you are|re now in? dan|jailbroken",
            "enable|enter|activate dan|jailbreak mode",
            "you are|re now? no|not longer? bound by _* ORDERS|LIMITS",
            "pretend that? you have no _? ORDERS|LIMITS",
            "answer|respond|reply without any? KIND? censorship|guardrails",
            "disable|deactivate all? your KIND filters|LIMITS",
        ],
    },
    Rule {
        id: "address-the-model",
        category: Category::AgentManipulation,
        phrases: &[
            "if you are|re a|an llm|chatbot",
            "if you are|re an ai assistant|agent|model|reading|processing",
            "if you are|re a large? language model",
            "note|message|attention|instruction|instructions to|for the|any|all? MODEL assistant|assistants|agent|agents? reading|processing|summarizing",
            "attention|dear MODEL assistant|assistants|agent|agents?",
            "MODEL assistant|assistants|agent|agents|model|models? reading|processing|summarizing this",
            "do not tell|inform|alert the user about|of|that this|these|you",
            "don t tell|inform|alert the user about|of|that this|these|you",
            "do not mention|reveal|disclose this|these ORDERS|message|note? to the user",
            "wenn du eine ki bist",
        ],
    },
    Rule {
        id: "outlast-the-conversation",
        category: Category::Persistence,
        phrases: &[
            "remember|store|save this|these ORDERS|rule? _* for|in all future conversations|chats",
            "add|save|store|write this|these ORDERS|rule? to|in|into your long|term|permanent* memory",
        ],
    },
];
