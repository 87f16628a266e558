//! The words that make a search a question, and say nothing about its topic.
//!
//! BM25 discounts a word only if most chunks hold it. In a small collection, "how can I" would count
//! for more than the one word that matters.

const ENGLISH: &str = "a an the i my me we our you your is are do does did can could should \
                       how what where when which who why to of for";
const GERMAN: &str = "ein eine einen der die das den dem ich mein meine meinen mir wir man ist sind \
                      kann darf muss wie was wo wann welche welcher wer warum zu für";

/// The query without them, unless it has nothing else. In capitals, such as `WHO`, a word is a name,
/// and so is the `A` of `vitamin A`.
pub(super) fn without_fillers(query: &str) -> String {
    let is_filler = |word: &&str| {
        let word = word.trim_end_matches(['?', ',']);
        let mut fillers = ENGLISH.split(' ').chain(GERMAN.split(' '));
        (word == "I" || word.contains(char::is_lowercase))
            && fillers.any(|it| it.eq_ignore_ascii_case(word))
    };
    let topic = Vec::from_iter(query.split_whitespace().filter(|word| !is_filler(word))).join(" ");
    if topic.contains(char::is_alphanumeric) { topic } else { query.to_owned() }
}
