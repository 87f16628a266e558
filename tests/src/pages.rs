//! The pages of the manual. Their Rust code runs as doctests.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        /// Each page of the manual, by its path in the repository.
        pub const PAGES: &[&str] = &[$($path),*];

        $(
            #[cfg(doctest)]
            #[doc = include_str!(concat!("../../", $path))]
            mod $name {}
        )*
    };
}

pages! {
    readme: "README.md",
    contributing: "CONTRIBUTING.md",
    adding_an_object_type: "docs/adding-an-object-type.md",
    architecture: "docs/architecture.md",
    assistants: "docs/assistants.md",
    ci: "docs/ci.md",
    commands: "docs/commands.md",
    configuration: "docs/configuration.md",
    contracts: "docs/contracts.md",
    deployment: "docs/deployment.md",
    embedding: "docs/embedding.md",
    extensions: "docs/extensions.md",
    guard: "docs/guard.md",
    home: "docs/home.md",
    knowledge: "docs/knowledge.md",
    page: "docs/page.md",
    performance: "docs/performance.md",
    protection: "docs/protection.md",
    reference: "docs/reference.md",
    sandbox: "docs/sandbox.md",
    sharing: "docs/sharing.md",
    tool_context: "docs/tool-context.md",
    tools: "docs/tools.md",
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::PAGES;
    use crate::repository;

    #[test]
    fn every_page_is_listed_here_and_in_the_readme() {
        let readme = fs::read_to_string(repository().join("README.md")).unwrap();
        for entry in fs::read_dir(repository().join("docs")).unwrap() {
            let page = format!("docs/{}", entry.unwrap().file_name().display());
            assert!(PAGES.contains(&page.as_str()), "add {page} to `pages!`");
            assert!(readme.contains(&format!("]({page})")), "add {page} to the README's table");
        }
    }

    #[test]
    fn every_link_leads_to_a_file_and_a_heading() {
        let anchor = |heading: &str| {
            let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            words.replace(|it: char| !it.is_alphanumeric() && !"-_".contains(it), "")
        };
        let mut broken = Vec::new();
        for page in PAGES {
            let path = repository().join(page);
            let text = fs::read_to_string(&path).unwrap();
            let links = text.split("](").skip(1).filter_map(|it| it.split(')').next());
            for link in links.filter(|it| !it.contains("://")) {
                let (file, wanted) = link.split_once('#').unwrap_or((link, ""));
                let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
                let text = fs::read_to_string(&target).unwrap_or_default();
                let mut anchors = text.lines().filter(|it| it.starts_with('#')).map(anchor);
                if !target.exists() || !(wanted.is_empty() || anchors.any(|it| it == wanted)) {
                    broken.push(format!("{page}: {link}"));
                }
            }
        }
        assert!(broken.is_empty(), "{broken:#?}");
    }
}
