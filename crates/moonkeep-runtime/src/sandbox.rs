use std::time::Instant;

use mlua::{ChunkMode, HookTriggers, Lua, LuaOptions, StdLib, VmState};
use moonkeep_value::{Source, Value};

use crate::{Error, Limits, Modules, values};

/// One Lua state.
pub struct Sandbox {
    lua: Lua,
    limits: Limits,
    library: Vec<String>,
}

/// The options of a [`Sandbox`].
#[must_use]
pub struct SandboxBuilder {
    limits: Limits,
    modules: Modules,
    print: Box<dyn Fn(&str) + Send + Sync>,
}

impl SandboxBuilder {
    /// Sets the limits.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Sets where `require` looks.
    pub fn modules(self, modules: Modules) -> Self {
        Self { modules, ..self }
    }

    /// Takes what the script prints.
    pub fn on_print(self, print: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { print: Box::new(print), ..self }
    }

    /// Makes the sandbox.
    ///
    /// # Errors
    /// The memory limit is too low for Lua itself.
    pub fn build(self) -> Result<Sandbox, Error> {
        self.equip().map_err(Error::from_lua)
    }

    fn equip(self) -> mlua::Result<Sandbox> {
        let Self { limits, modules, print } = self;
        let libraries =
            StdLib::STRING | StdLib::TABLE | StdLib::MATH | StdLib::UTF8 | StdLib::COROUTINE;
        let lua = Lua::new_with(libraries, LuaOptions::new())?;
        lua.set_memory_limit(limits.memory)?;
        let globals = lua.globals();
        ["dofile", "loadfile", "load"].into_iter().try_for_each(|name| globals.raw_remove(name))?;
        let print = lua.create_function(move |_, parts: mlua::MultiValue| {
            let parts = parts.iter().map(mlua::Value::to_string).collect::<Result<Vec<_>, _>>()?;
            print(&parts.join("\t"));
            Ok(())
        })?;
        globals.set("print", print)?;
        let require = lua.create_function(move |lua, name: String| {
            let source = modules.read(&name, &limits).map_err(mlua::Error::runtime)?;
            execute(lua, &source)
        })?;
        globals.set("require", require)?;
        let library = names(&lua);
        Ok(Sandbox { lua, limits, library })
    }
}

impl Sandbox {
    /// Starts with the default limits and no modules.
    pub fn builder() -> SandboxBuilder {
        let print = Box::new(|line: &str| log::info!("{line}"));
        SandboxBuilder { limits: Limits::default(), modules: Modules::none(), print }
    }

    /// Runs a script.
    ///
    /// # Errors
    /// It fails, or passes a limit.
    pub fn run(&mut self, source: &Source) -> Result<(), Error> {
        let (start, time) = (Instant::now(), self.limits.time);
        let watch = move |_: &Lua, _: &mlua::Debug<'_>| match start.elapsed() < time {
            true => Ok(VmState::Continue),
            false => Err(mlua::Error::runtime("the time limit is reached")),
        };
        let watching =
            self.lua.set_global_hook(HookTriggers::new().every_nth_instruction(1000), watch);
        watching.and_then(|()| execute(&self.lua, source)).map(drop).map_err(Error::from_lua)
    }

    /// A copy of a global.
    ///
    /// # Errors
    /// It is nested too deeply.
    pub fn global(&self, name: &str) -> Result<Value, Error> {
        let value = self.lua.globals().raw_get(name);
        value.and_then(|value| values::copy(value, &mut Vec::new())).map_err(Error::from_lua)
    }

    /// The globals that scripts have defined, sorted.
    pub fn global_names(&self) -> Vec<String> {
        names(&self.lua).into_iter().filter(|name| !self.library.contains(name)).collect()
    }
}

fn execute(lua: &Lua, source: &Source) -> mlua::Result<mlua::Value> {
    lua.load(source.text())
        .set_name(format!("@{}", source.name()))
        .set_mode(ChunkMode::Text)
        .call(())
}

fn names(lua: &Lua) -> Vec<String> {
    let globals = lua.globals();
    let mut names: Vec<_> =
        globals.pairs::<String, mlua::Value>().flatten().map(|it| it.0).collect();
    names.sort();
    names
}
