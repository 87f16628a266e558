use moonkeep_runtime::{Error, Limits, Sandbox, SandboxBuilder, Source};

pub(crate) fn plugin(text: &str) -> Source {
    Source::new("plugin.lua", text)
}

/// A sandbox that has run `script`.
pub(crate) fn started(builder: SandboxBuilder, script: &str) -> Sandbox {
    let mut sandbox = builder.build().unwrap();
    sandbox.run(&plugin(script)).unwrap();
    sandbox
}

pub(crate) fn within(limits: Limits) -> SandboxBuilder {
    Sandbox::builder().limits(limits)
}

/// The error and its traceback, a line each.
pub(crate) fn traced(error: &Error) -> String {
    error.traceback().iter().fold(shown(error), |text, frame| format!("{text}\n- {frame}"))
}

pub(crate) fn shown(error: &Error) -> String {
    format!("{}: {error}", error.kind().code())
}

/// What `script` returns, joined by spaces, or its error.
pub(crate) fn outcome_in(builder: SandboxBuilder, script: &str) -> String {
    let wrapped = format!(
        "local function script() {script}\nend
         local results = table.pack(script())
         for i = 1, results.n do results[i] = tostring(results[i]) end
         RESULT = table.concat(results, ' ')"
    );
    let mut sandbox = builder.build().unwrap();
    match sandbox.run(&plugin(&wrapped)) {
        Ok(()) => sandbox.global("RESULT").unwrap().as_str().unwrap().to_owned(),
        Err(error) => shown(&error),
    }
}

pub(crate) fn outcome(script: &str) -> String {
    outcome_in(Sandbox::builder(), script)
}
