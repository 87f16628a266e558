//! The table that a tool gets: each name, and the function behind it.

use std::collections::BTreeMap;
use std::sync::Arc;

use moonkeep_runtime::{ByteString, HostError, HostTable};

use super::{Result, Running, crypto, encoding, fs, http, json, log, rag, shell, storage, time};

/// Adds each function under its name. Those that list `call` get the [`Running`] first.
macro_rules! bind {
    ($running:expr, $functions:expr, $($name:literal => $($path:ident)::+ ($($list:tt)*),)*) => {
        $functions $(.function($name, bind!(@one $running, $($path)::+, $($list)*)))*
    };
    (@one $running:expr, $function:path, call $(, $argument:ident)*) => {{
        let call = Arc::clone($running);
        move |($($argument,)*)| call.answer(|| $function(&call, $($argument),*))
    }};
    (@one $running:expr, $function:path, $($argument:ident),*) => {{
        let call = Arc::clone($running);
        move |($($argument,)*)| call.answer(|| $function($($argument),*))
    }};
}

impl Running {
    /// The `ctx` argument.
    pub(crate) fn functions(self: &Arc<Self>) -> HostTable {
        let variables: BTreeMap<String, ByteString> = self
            .variables()
            .map(|(name, value)| (name.to_owned(), ByteString(value.into_encoded_bytes())))
            .collect();
        let call = Arc::clone(self);
        let values = HostTable::new()
            .value("pluginId", self.context.plugin.id)
            .value("params", &self.context.params)
            .value("config", &self.context.config)
            .value("env", variables)
            .function("log", move |parts| call.answer(|| log::write(&call, parts)));
        bind!(self, values,
            "crypto.hash" => crypto::hash(algorithm, data, encoding),
            "crypto.hmac" => crypto::hmac(algorithm, key, data, encoding),
            "crypto.sha256" => crypto::sha256(data),
            "crypto.randomBytes" => crypto::random_bytes(count),
            "crypto.uuid" => crypto::uuid(),
            "crypto.encode" => encoding::encode(encoding, data),
            "crypto.decode" => encoding::decode(encoding, text),
            "json.encode" => json::encode(value, options),
            "json.decode" => json::decode(text),
            "time.now" => time::now(),
            "time.elapsed" => time::elapsed(call),
            "time.format" => time::format(seconds, pattern),
            "time.parse" => time::parse(text),
            "time.sleep" => time::sleep(call, milliseconds),
            "fs.readFile" => fs::read_file(call, path, encoding),
            "fs.readBuffer" => fs::read_buffer(call, path),
            "fs.exists" => fs::exists(call, path),
            "fs.writeFile" => fs::write_file(call, path, content),
            "fs.saveArtifact" => fs::save_artifact(call, name, content),
            "fs.deleteFile" => fs::delete_file(call, path),
            "fs.listSandboxFiles" => fs::list_sandbox_files(call, folder),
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
            "rag.listDocuments" => rag::list_documents(call),
        )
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
