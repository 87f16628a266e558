//! The table that a tool gets: each name, and the function behind it.

use std::collections::BTreeMap;
use std::sync::Arc;

use moonkeep_runtime::{ByteString, Callback, HostError, HostTable, Sandbox, Source};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::log::Shown;
use super::{
    Result, Running, crypto, encoding, fs, http, json, log, progress, rag, shell, storage, time,
};

/// Makes a table of the functions whose names are `$wanted`. Those that list `call` get the
/// [`Running`] first.
macro_rules! bind {
    ($running:expr, $wanted:expr, $($name:literal => $($path:ident)::+ ($($list:tt)*),)*) => {{
        let mut table = HostTable::new();
        $(if $wanted($name) {
            table = table.function($name, bind!(@one $running, $($path)::+, $($list)*));
        })*
        table
    }};
    (@one $running:expr, $function:path, call $(, $argument:ident)*) => {{
        let call = Arc::clone($running);
        move |($($argument,)*)| call.answer(|| $function(&call, $($argument),*))
    }};
    (@one $running:expr, $function:path, $($argument:ident),*) => {{
        let call = Arc::clone($running);
        move |($($argument,)*)| call.answer(|| $function($($argument),*))
    }};
}

/// Compiles the function that [`Running::launch`] needs in each sandbox.
pub(crate) fn launcher(sandbox: &mut Sandbox) -> Result<Callback, moonkeep_runtime::Error> {
    sandbox.eval(&Source::new("ctx", include_str!("launch.lua")))
}

impl Running {
    /// Calls `run` with this call's `ctx`, and `arguments`.
    pub(crate) fn launch<R: DeserializeOwned>(
        self: &Arc<Self>,
        launcher: &Callback,
        run: &Callback,
        arguments: impl Serialize,
    ) -> Result<R, moonkeep_runtime::Error> {
        let variables: BTreeMap<String, ByteString> = self
            .variables()
            .map(|(name, value)| (name.to_owned(), ByteString(value.into_encoded_bytes())))
            .collect();
        let values = HostTable::new()
            .value("pluginId", self.context.plugin.id)
            .value("params", &self.context.params)
            .value("config", &self.context.config)
            .value("env", variables);
        let call = Arc::clone(self);
        let host = HostTable::new()
            .function("parts", move |Shown(name): Shown| Ok(call.parts(name.as_deref())));
        launcher.call((run, values, host, arguments))
    }

    /// A table with one part of `ctx`, such as `fs`, or with all of them.
    fn parts(self: &Arc<Self>, part: Option<&str>) -> HostTable {
        let is_wanted = |name: &str| part.is_none() || name.split('.').next() == part;
        let table = bind!(self, is_wanted,
            "progress" => progress::report(call, done, total, message),
            "attach" => fs::attach(call, name, content),
            "crypto.hash" => crypto::hash(algorithm, data, encoding),
            "crypto.hmac" => crypto::hmac(algorithm, key, data, encoding),
            "crypto.sha256" => crypto::sha256(data),
            "crypto.randomBytes" => crypto::random_bytes(count),
            "crypto.uuid" => crypto::uuid(),
            "crypto.encode" => encoding::encode(encoding, data),
            "crypto.decode" => encoding::decode(encoding, text),
            "json.encode" => json::encode(value, options),
            "json.decode" => json::decode(text),
            "time.now" => time::now(call),
            "time.elapsed" => time::elapsed(call),
            "time.format" => time::format(call, seconds, pattern),
            "time.parse" => time::parse(text),
            "time.sleep" => time::sleep(call, milliseconds),
            "fs.readFile" => fs::read_file(call, path, encoding),
            "fs.readBuffer" => fs::read_buffer(call, path),
            "fs.readDocument" => rag::read_document(call, path),
            "fs.exists" => fs::exists(call, path),
            "fs.writeFile" => fs::write_file(call, path, content),
            "fs.saveArtifact" => fs::save_artifact(call, name, content),
            "fs.deleteFile" => fs::delete_file(call, path),
            "fs.listSandboxFiles" => fs::list_sandbox_files(call, folder),
            "fs.listFiles" => fs::list_files(call, folder),
            "fs.getReadDirs" => fs::read_dirs(call),
            "fs.listArtifactFiles" => fs::list_artifact_files(call),
            "fs.getSandboxDir" => fs::sandbox_dir(call),
            "fs.getArtifactsDir" => fs::artifacts_dir(call),
            "storage.get" => storage::get(call, key, fallback),
            "storage.set" => storage::set(call, key, value),
            "storage.delete" => storage::delete(call, key),
            "storage.list" => storage::list(call),
            "storage.clear" => storage::clear(call),
            "http.request" => http::request(call, method, url, options),
            "http.get" => http::get(call, url, options),
            "http.post" => http::post(call, url, options),
            "http.escape" => http::escape(text),
            "shell.exec" => shell::exec(call, command, timeout),
            "shell.runPython" => shell::run_python(call, code_or_path, arguments, timeout),
            "rag.search" => rag::search(call, query, count),
            "rag.ingest" => rag::ingest(call, name, text),
            "rag.ingestFile" => rag::ingest_file(call, path),
            "rag.listDocuments" => rag::list_documents(call),
        );
        if !is_wanted("log") {
            return table;
        }
        let call = Arc::clone(self);
        table.function("log", move |parts| call.answer(|| log::write(&call, parts)))
    }

    /// Time in a host function is not counted by the sandbox, so each one checks the call's.
    fn answer<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T, HostError> {
        self.go_on().and_then(|()| work()).map_err(|error| {
            if let Some(refusal) = &error.refusal {
                (self.context.on_refusal)(refusal);
            }
            error.into()
        })
    }
}
