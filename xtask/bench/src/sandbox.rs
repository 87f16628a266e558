//! The sandbox beside bare `mlua`, and beside `mlua` with the limits that an app would write by hand.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use mlua::{HookTriggers, Lua, UserData, UserDataMethods, VmState};
use moonkeep_runtime::{Callback, Class, Limits, Object, Sandbox, Source};

use crate::measure::race;
use crate::row::Row;

/// A script, and the highest ratio to bare `mlua` that meets its target.
struct Workload {
    name: &'static str,
    about: &'static str,
    at_most: f64,
    code: &'static str,
}

const WORKLOADS: [Workload; 3] = [
    Workload {
        name: "Calls",
        about: "recursion, closures and `pcall`",
        at_most: 1.6,
        code: "
            local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
            local function adder(n) return function(x) return x + n end end
            local sum = fib(25)
            for i = 1, 50000 do sum = adder(i)(sum) end
            for i = 1, 20000 do sum = select(2, pcall(adder(1), sum)) end",
    },
    Workload {
        name: "Tables",
        about: "fill, sort, walk and join",
        at_most: 1.41,
        code: "
            local rows, names = {}, {}
            for i = 1, 20000 do table.insert(rows, { id = i * 7919 % 20011, name = 'row' .. i }) end
            table.sort(rows, function(a, b) return a.id < b.id end)
            local by_name = {}
            for _, row in ipairs(rows) do by_name[row.name] = row.id end
            for name in pairs(by_name) do names[#names + 1] = name end
            table.sort(names)
            assert(#table.concat(names, ',') > 0)
            while #rows > 0 do table.remove(rows) end",
    },
    Workload {
        name: "Strings",
        about: "format, match and replace",
        at_most: 1.15,
        code: "
            local lines = {}
            for i = 1, 10000 do lines[i] = string.format('%d;item %d;%.2f', i, i, i / 3) end
            local text, total = table.concat(lines, '\\n'), 0
            for line in text:gmatch('[^\\n]+') do
              local _, name, price = line:match('^(%d+);([^;]*);(.*)$')
              total = total + tonumber(price) + #name:upper():sub(1, 4) + (line:find('item', 1, true) or 0)
            end
            assert(#text:gsub('%s+', ' '):gsub('%d+', function(n) return n + 1 end) > 0)",
    },
];

/// How often a callback or a method is called in one round.
const CALLS: i64 = 20_000;

pub(crate) fn rows() -> Result<Vec<Row>> {
    let new = race(500, || Ok(Sandbox::builder().build()?), || Ok(Lua::new()))?;
    let mut rows = vec![Row::new("A new sandbox, against a bare state", new).at_most(1.5)];
    for Workload { name, about, at_most, code } in WORKLOADS {
        let source = Source::new("workload.lua", code);
        let run = || Ok(Sandbox::builder().build()?.run(&source)?);
        let bare = race(25, run, || run_bare(code))?;
        rows.push(Row::new(format!("{name}: {about}, against bare"), bare).at_most(at_most));
        let peer = race(25, run, || run_with_hook(code).map_err(plain))?;
        rows.push(Row::new("The same, against `mlua` with a hook", peer).at_most(1.0));
    }
    rows.push(Row::new("20,000 calls of a callback, against bare", callback()?).at_most(1.5));
    rows.push(Row::new("20,000 calls of a method, against bare", method()?).at_most(1.5));
    Ok(rows)
}

/// Loads and runs `code` in a new bare state.
pub(crate) fn run_bare(code: &str) -> Result<()> {
    Lua::new().load(code).exec().map_err(plain)
}

/// Loads and runs `code` in a new state with the sandbox's default limits, as far as `mlua` has them.
fn run_with_hook(code: &str) -> mlua::Result<()> {
    let (lua, limits) = (Lua::new(), Limits::default());
    let deadline = Instant::now() + limits.time();
    lua.set_memory_limit(limits.memory())?;
    lua.set_global_hook(HookTriggers::new().every_nth_instruction(1000), move |_, _| {
        if Instant::now() > deadline {
            return Err(mlua::Error::runtime("the time is over"));
        }
        Ok(VmState::Continue)
    })?;
    lua.load(code).exec()
}

/// The host calls a Lua function that it keeps.
fn callback() -> Result<[Duration; 2]> {
    let code = "return function(sum, more) return sum + more end";
    let mut sandbox = Sandbox::builder().build()?;
    let ours: Callback = sandbox.eval(&Source::new("workload.lua", code))?;
    let lua = Lua::new();
    let bare: mlua::Function = lua.load(code).eval().map_err(plain)?;
    race(
        100,
        || check_sum((0..CALLS).try_fold(0, |sum, _| ours.call((sum, 1)))?),
        || check_sum((0..CALLS).try_fold(0, |sum, _| bare.call((sum, 1))).map_err(plain)?),
    )
}

struct Counter(i64);

impl Counter {
    fn add(&mut self, more: i64) -> i64 {
        self.0 += more;
        self.0
    }
}

impl UserData for Counter {
    fn add_methods<M: UserDataMethods<Self>>(methods: &mut M) {
        methods.add_method_mut("add", |_, counter, more| Ok(counter.add(more)));
    }
}

/// A script calls a method of the host's object.
fn method() -> Result<[Duration; 2]> {
    let code = "return function(counter, calls)
                  for _ = 2, calls do counter:add(1) end
                  return counter:add(1)
                end";
    let class =
        Class::<Counter>::new("Counter").method_mut("add", |counter, more| Ok(counter.add(more)));
    let mut sandbox = Sandbox::builder().class(class).build()?;
    let ours: Callback = sandbox.eval(&Source::new("workload.lua", code))?;
    let lua = Lua::new();
    let bare: mlua::Function = lua.load(code).eval().map_err(plain)?;
    race(
        100,
        || check_sum(ours.call((Object::new(Counter(0)), CALLS))?),
        || check_sum(bare.call((Counter(0), CALLS)).map_err(plain)?),
    )
}

fn check_sum(sum: i64) -> Result<()> {
    ensure!(sum == CALLS, "{CALLS} calls added up to {sum}");
    Ok(())
}

/// The errors of `mlua` cannot move between threads, as those of `anyhow` must.
pub(crate) fn plain(error: mlua::Error) -> anyhow::Error {
    anyhow!("{error}")
}
