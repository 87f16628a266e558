//! Homes with plugins that are valid but for what a test changes.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use moonkeep_contract::Target;
use moonkeep_host::{Catalog, Check, Checker, Host};
use moonkeep_plugins::Environment;
use moonkeep_value::Finding;
use tempfile::TempDir;

pub(crate) static CATALOG: LazyLock<Catalog> = LazyLock::new(moonkeep_ai_studio::catalog);

pub(crate) const SECRET: &str = "ENC:v1:AAAAAAAAAAAAAAAAAAAAAH6ypy3yNiPEqmkC6PrNUW8=";

const PREAMBLE: &str = r#"
NAME, DESCRIPTION, VERSION, TYPE = "Test", "For a test.", "1.0.0", "CONFIGURATION"
AUTHORS, SUPPORT_CONTACT, SOURCE_URL = { "IT" }, "it@example.org", "https://example.org"
CATEGORIES, TARGET_GROUPS = { "CORE" }, { "EVERYONE" }
IS_MAINTAINED, DEPRECATION_MESSAGE = true, ""
CONFIG = { SETTINGS = {} }
function id(n) return ("00000000-0000-0000-0000-%012d"):format(n) end
"#;

pub(crate) struct Home(TempDir);

impl Home {
    /// Deploys one plugin for each piece of Lua, which runs after a valid preamble. The nth has the
    /// `ID` `id(n)`, and its folder is `n`.
    pub(crate) fn with(plugins: &[&str]) -> Self {
        let home = Self(TempDir::new().unwrap());
        for (number, lua) in (1..).zip(plugins) {
            home.deploy(&number.to_string(), &format!("ID = \"{}\"\n{lua}", id(number)));
        }
        home
    }

    pub(crate) fn deploy(&self, folder: &str, lua: &str) {
        let source = format!("{PREAMBLE}SECRET = {SECRET:?}\n{lua}");
        self.write(&format!("{folder}/plugin.lua"), &source);
    }

    /// A path within the one deployment that holds all the plugins.
    pub(crate) fn folder(&self, path: &str) -> PathBuf {
        self.path().join("plugins/.config").join(id(0)).join(path)
    }

    pub(crate) fn write(&self, path: &str, content: &str) {
        let path = self.folder(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn open(&self) -> Host {
        Host::open(CATALOG.clone(), self.path()).unwrap()
    }

    pub(crate) fn check(&self, target: &str) -> Check {
        let checker = Checker::new(CATALOG.clone()).target(target.parse::<Target>().unwrap());
        checker.environment(Environment::empty()).check(&[self.path().join("plugins/.config")])
    }

    pub(crate) fn findings_for(&self, target: &str) -> String {
        lines(&self.check(target).findings)
    }
}

/// What `id(number)` gives in a plugin.
pub(crate) fn id(number: u32) -> String {
    format!("00000000-0000-0000-0000-{number:012}")
}

/// Lua that adds a valid LLM provider, in which `fields` replace or join the others.
pub(crate) fn provider(fields: &str) -> String {
    format!(
        "CONFIG.LLM_PROVIDERS = {{ {{ Id = id(9), InstanceName = 'Chat', Hostname = '', Host = 'NONE',
            UsedLLMProvider = 'OPEN_AI', Model = {{ Id = 'm', DisplayName = 'M' }},
            {fields} }} }}\n"
    )
}

/// What is wrong with one plugin, for the latest release.
pub(crate) fn findings(lua: &str) -> String {
    Home::with(&[lua]).findings_for("latest")
}

pub(crate) fn lines(findings: &[Finding]) -> String {
    let line = |it: &Finding| format!("{}: {}", it.severity, it.message);
    findings.iter().map(line).collect::<Vec<_>>().join("\n")
}
