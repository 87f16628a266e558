use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use moonkeep_value::{Location, Source, decode_text};
use walkdir::WalkDir;

use crate::error::absent_library_hint;
use crate::{Error, ErrorKind, Limits};

/// Where `require` looks. The default has no modules at all.
///
/// Each file is read once, and clones share what has been read. A later sandbox therefore runs the
/// text that the first one ran, even if the file has changed since.
#[derive(Debug, Clone, Default)]
pub struct Modules {
    folder: Option<PathBuf>,
    has_dotted_names: bool,
    cache: Arc<Mutex<Cache>>,
}

#[derive(Debug, Default)]
struct Cache {
    by_name: BTreeMap<String, Source>,
    /// Once the folder is pinned, the files that nobody has asked for yet.
    pinned: Option<BTreeMap<String, Result<Source, Error>>>,
    bytes: usize,
}

impl Cache {
    /// Links give one file any number of names, and this memory is not Lua's.
    fn charge(&mut self, source: Source, limits: &Limits) -> Result<Source, Error> {
        let bytes = self.bytes + source.name().len() + source.text().len();
        if bytes > limits.memory() {
            return Err(Error::out_of_memory(limits));
        }
        self.bytes = bytes;
        Ok(source)
    }

    /// Whether `source` may run. After pinning, only a text that was pinned may: a link, or a file
    /// system that ignores case, can give such a text a name that the pinning did not see.
    fn admits(&self, source: &Source) -> bool {
        self.pinned.as_ref().is_none_or(|pinned| {
            let mut known = self.by_name.values().chain(pinned.values().flatten());
            known.any(|it| it.text() == source.text())
        })
    }
}

impl Modules {
    /// The Lua files in and below `folder`.
    pub fn folder(folder: impl Into<PathBuf>) -> Self {
        // A later change of the working directory must not change what is loaded.
        let folder = folder.into();
        Self { folder: Some(std::path::absolute(&folder).unwrap_or(folder)), ..Self::default() }
    }

    /// Also lets dots separate folders, as in plain Lua: `require("lib.helpers")` then runs
    /// `lib/helpers.lua`. A name with a slash stays a path, so `./v1.2` is the file `v1.2.lua`.
    #[must_use]
    pub fn with_dotted_names(self) -> Self {
        Self { has_dotted_names: true, ..self }
    }

    /// The source that `require(name)` runs: for `"lib/helpers"`, the file `lib/helpers.lua`.
    ///
    /// # Errors
    /// The file is not in the folder, is too large, or is no text.
    pub fn read(&self, name: &str, limits: &Limits) -> Result<Source, Error> {
        let path = if self.has_dotted_names { path_of(name)? } else { name.into() };
        let name = plain_name(&path)?;
        let mut cache = self.cache();
        if let Some(source) = cache.by_name.get(name) {
            return Ok(source.clone());
        }
        let Some(folder) = &self.folder else {
            let hint = "put the code into a plugin's folder, or do without `require`";
            let hint = absent_library_hint(name).unwrap_or_else(|| hint.to_owned());
            return Err(refusal(name, "this code has no folder").with_hint(hint));
        };
        let source = match cache.pinned.as_ref().and_then(|pinned| pinned.get(name)) {
            Some(pinned) => pinned.clone()?,
            None => {
                let source = read_source(folder, name, limits)?;
                if !cache.admits(&source) {
                    let cause = "it was not in the folder when the plugin was loaded";
                    return Err(refusal(name, cause).with_hint("load the plugin again"));
                }
                cache.charge(source, limits)?
            }
        };
        cache.by_name.insert(name.to_owned(), source.clone());
        Ok(source)
    }

    /// Reads the rest of the folder's Lua files now, so that a later `require` gets the text of this
    /// moment whatever happens to the files. Call it when the code is judged or hashed.
    ///
    /// A file that cannot be read, or that no longer fits the memory limit, fails when it is
    /// required. So does a file that is added later.
    pub fn pin(&self, limits: &Limits) {
        let mut cache = self.cache();
        let (Some(folder), None) = (&self.folder, &cache.pinned) else { return };
        let mut pinned = BTreeMap::new();
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
            let path = entry.path().strip_prefix(folder).ok().and_then(Path::to_str);
            let Some(name) = path.and_then(|path| path.strip_suffix(".lua")) else { continue };
            let name = name.replace(MAIN_SEPARATOR, "/");
            if !cache.by_name.contains_key(&name) {
                let source = read_source(folder, &name, limits);
                pinned.insert(name, source.and_then(|source| cache.charge(source, limits)));
            }
        }
        cache.pinned = Some(pinned);
    }

    /// Every source that has been asked for, sorted by module name.
    pub fn loaded(&self) -> Vec<Source> {
        self.cache().by_name.values().cloned().collect()
    }

    /// Every source that has been asked for or [pinned](Self::pin), sorted by module name.
    #[doc(hidden)]
    pub fn known(&self) -> Vec<Source> {
        let cache = self.cache();
        let pinned =
            cache.pinned.iter().flatten().filter_map(|(name, it)| Some((name, it.as_ref().ok()?)));
        pinned.chain(&cache.by_name).collect::<BTreeMap<_, _>>().into_values().cloned().collect()
    }

    fn cache(&self) -> MutexGuard<'_, Cache> {
        self.cache.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The path that a name with dots stands for.
fn path_of(name: &str) -> Result<Cow<'_, str>, Error> {
    if plain_name(name)? != name || name.contains('/') {
        return Ok(name.into());
    }
    if name.split('.').any(str::is_empty) {
        let hint = "write a name such as require(\"lib.helpers\")";
        return Err(refusal(name, "that is not the name of a file").with_hint(hint));
    }
    Ok(name.replace('.', "/").into())
}

/// The one spelling of a module's name, which is a path inside the folder on every platform.
fn plain_name(name: &str) -> Result<&str, Error> {
    const LONGEST: usize = 1024;
    if name.len() > LONGEST {
        let start = &name[..name.floor_char_boundary(40)];
        return Err(refusal(&format!("{start}…"), "the name is too long"));
    }
    let plain = name.trim_start_matches("./");
    if plain.starts_with(['/', '\\'])
        || plain.contains(':')
        || plain.split('/').any(|it| it == "..")
    {
        return Err(outside(name));
    }
    if plain.contains('\\') {
        let hint = format!("write require({:?})", plain.replace('\\', "/"));
        return Err(refusal(name, "folders are separated by `/`").with_hint(hint));
    }
    if plain.contains(char::is_control) || plain.split('/').any(|part| matches!(part, "" | ".")) {
        let hint = "write a path such as require(\"lib/helpers\")";
        return Err(refusal(name, "that is not the name of a file").with_hint(hint));
    }
    Ok(plain)
}

fn read_source(folder: &Path, name: &str, limits: &Limits) -> Result<Source, Error> {
    let file = format!("{name}.lua");
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => missing(name),
        _ => refusal(name, &format!("`{file}` cannot be read: {error}")),
    };
    let folder = folder.canonicalize().map_err(unreadable)?;
    let path = folder.join(&file).canonicalize().map_err(unreadable)?;
    if !path.starts_with(folder) {
        return Err(outside(name));
    }
    // Opening a named pipe would wait for ever.
    let metadata = path.metadata().map_err(unreadable)?;
    if !metadata.is_file() {
        return Err(refusal(name, &format!("`{file}` is not a regular file")));
    }
    let most = limits.source_size() as u64;
    if metadata.len() > most {
        return Err(Error::source_too_large(limits).or_located(Location::file(file)));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let opened = File::open(path).map_err(unreadable)?;
    opened.take(most.saturating_add(1)).read_to_end(&mut bytes).map_err(unreadable)?;
    match decode_text(&bytes) {
        Ok(text) => Ok(Source::new(file, text)),
        Err(_) => {
            let cause = "the file's encoding is neither UTF-8 nor UTF-16 with a byte order mark";
            Err(Error::new(ErrorKind::Encoding, cause).or_located(Location::file(file)))
        }
    }
}

fn missing(name: &str) -> Error {
    let error = refusal(name, &format!("the plugin's folder has no `{name}.lua`"));
    if let Some(hint) = absent_library_hint(name) {
        return error.with_hint(hint);
    }
    // With dotted names, the extension has become a folder's file.
    match name.strip_suffix(".lua").or_else(|| name.strip_suffix("/lua")) {
        Some(stem) => error.with_hint(format!("leave out the extension: require({stem:?})")),
        None if name.contains('.') => {
            let slashed = name.replace('.', "/");
            error.with_hint(format!("separate folders with a slash: require({slashed:?})"))
        }
        None => error,
    }
}

fn outside(name: &str) -> Error {
    refusal(name, "it is outside the plugin's folder")
        .with_hint("copy the file into the folder, and name it relative to that")
}

fn refusal(name: &str, cause: &str) -> Error {
    Error::new(ErrorKind::Module, format!("cannot load the module {name:?}: {cause}"))
}
