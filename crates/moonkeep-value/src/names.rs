/// The candidate that `name` most likely misspells, if any is close. Letter case does not count.
///
/// ```
/// let keys = ["App.StartPage", "App.Theme"];
/// assert_eq!(moonkeep_value::nearest("App.StartPgae", keys), Some("App.StartPage"));
/// assert_eq!(moonkeep_value::nearest("Banana", keys), None);
/// ```
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.trim().to_lowercase();
    let tolerance = (name.len() / 3).clamp(1, 6);
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        // The length test keeps a huge name from costing quadratic time.
        if candidate.len().abs_diff(name.len()) <= tolerance {
            let edits = strsim::osa_distance(&name, &candidate);
            if edits <= tolerance {
                return Some(edits);
            }
        }
        // A key without its section, or under the wrong one.
        (candidate.rsplit('.').next() == name.rsplit('.').next()).then_some(tolerance + 1)
    };
    let close = candidates.into_iter().filter_map(|name| Some((distance(name)?, name)));
    close.min_by_key(|(edits, _)| *edits).map(|(_, name)| name)
}
