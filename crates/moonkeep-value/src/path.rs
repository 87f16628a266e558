use std::fmt;

/// A key of a Lua table.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// An integer key. Lists count from 1.
    Index(i64),
    /// A string key.
    Name(String),
}

impl From<i64> for Key {
    fn from(index: i64) -> Self {
        Self::Index(index)
    }
}

impl From<&str> for Key {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

/// The way to a value inside nested tables. It displays as Lua would write it.
///
/// ```
/// # use moonkeep_value::KeyPath;
/// let path = KeyPath::from("CONFIG").join("SETTINGS").join("App.Hidden").join(2);
/// assert_eq!(path.to_string(), r#"CONFIG.SETTINGS["App.Hidden"][2]"#);
/// ```
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct KeyPath(Vec<Key>);

impl KeyPath {
    /// The path of the outermost value.
    pub fn root() -> Self {
        Self::default()
    }

    /// This path, one key deeper.
    #[must_use]
    pub fn join(&self, key: impl Into<Key>) -> Self {
        self.0.iter().cloned().chain([key.into()]).collect()
    }

    /// Goes one key deeper.
    pub fn push(&mut self, key: impl Into<Key>) {
        self.0.push(key.into());
    }

    /// Goes one key back.
    pub fn pop(&mut self) -> Option<Key> {
        self.0.pop()
    }

    /// The keys, outermost first.
    pub fn keys(&self) -> &[Key] {
        &self.0
    }
}

impl From<&str> for KeyPath {
    fn from(name: &str) -> Self {
        Self(vec![name.into()])
    }
}

impl FromIterator<Key> for KeyPath {
    fn from_iter<I: IntoIterator<Item = Key>>(keys: I) -> Self {
        Self(keys.into_iter().collect())
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, key) in self.0.iter().enumerate() {
            match key {
                Key::Index(index) => write!(formatter, "[{index}]")?,
                Key::Name(name) if position == 0 => write!(formatter, "{}", name.escape_debug())?,
                Key::Name(name) if is_identifier(name) => write!(formatter, ".{name}")?,
                Key::Name(name) => write!(formatter, "[{name:?}]")?,
            }
        }
        Ok(())
    }
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|first: char| !first.is_ascii_digit())
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
}
