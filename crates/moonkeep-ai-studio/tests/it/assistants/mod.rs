//! Assistant plugins.

mod callbacks;
mod components;
mod reading;
mod request;
mod usability;

use moonkeep_ai_studio::assistant::Session;
use moonkeep_host::Plugin;

use crate::support::{Home, lines};

/// Lua for a valid form with these `children`, in which `fields` replace or join the others.
/// `C(type, props, children)` makes a component.
fn form(children: &str, fields: &str) -> String {
    format!(
        "TYPE, CONFIG = 'ASSISTANT', nil
        function C(type, props, children) return {{ Type = type, Props = props, Children = children }} end
        function I(value, display) return {{ Value = value, Display = display }} end
        ASSISTANT = {{ Title = 'T', Description = '', SystemPrompt = ' Be brief. ', SubmitText = 'Go',
            AllowProfiles = false, UI = {{ Type = 'FORM', Children = {{ {children} }} }} }}
        for name, value in pairs({{ {fields} }}) do ASSISTANT[name] = value ~= 'nil' and value or nil end"
    )
}

fn plugin(lua: &str) -> Plugin {
    Home::with(&[lua]).check("latest").plugins.remove(0)
}

fn open(children: &str, fields: &str) -> Session {
    Session::open(&plugin(&form(children, fields))).unwrap()
}

/// The findings of one assistant, without the note that nobody has approved it.
fn faults(lua: &str, target: &str) -> String {
    let mut findings = Home::with(&[lua]).check(target).findings;
    findings.retain(|it| it.code != moonkeep_ai_studio::codes::UNAPPROVED_ASSISTANT);
    lines(&findings)
}

/// Each case, followed by what `judge` says of it.
fn table(cases: &[&str], judge: impl Fn(&str) -> String) -> String {
    let row = |case: &&str| format!("{case}\n  {}\n", judge(case).replace('\n', "\n  "));
    cases.iter().map(row).collect::<String>().replace("\n  \n", "\n  (nothing)\n")
}
