/// What [definitions](crate::HostTable::definitions) say about a function, a value or a class,
/// beyond what its Rust types tell. A string converts to one.
///
/// ```
/// # use moonkeep_runtime::Doc;
/// let doc = Doc::new("Calls `handler` before a buffer is saved.")
///     .param("event")
///     .param_as("handler", "fun(buffer: Buffer)")
///     .returns("integer");
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Doc {
    pub(super) text: String,
    pub(super) parameters: Vec<Parameter>,
    pub(super) results: Vec<String>,
}

#[derive(Debug, Clone)]
pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) lua_type: Option<String>,
}

impl Doc {
    /// A description, in Markdown.
    pub fn new(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    /// Names the next parameter. Its type follows from the Rust type.
    pub fn param(mut self, name: &str) -> Self {
        self.parameters.push(Parameter { name: name.to_owned(), lua_type: None });
        self
    }

    /// Names the next parameter, and gives its type in the notation of the Lua language server.
    /// Use it for a callback, whose Rust type does not tell what it is called with.
    pub fn param_as(mut self, name: &str, lua_type: &str) -> Self {
        self.parameters
            .push(Parameter { name: name.to_owned(), lua_type: Some(lua_type.to_owned()) });
        self
    }

    /// Gives the type of the next result, or that of a value. Without it, results are `any`, since
    /// serde cannot tell what a type writes without having a value of it.
    pub fn returns(mut self, lua_type: &str) -> Self {
        self.results.push(lua_type.to_owned());
        self
    }
}

impl From<&str> for Doc {
    fn from(text: &str) -> Self {
        Self::new(text)
    }
}
