//! The sandbox beside bare `mlua`, which has no limit and no hook.

use anyhow::{Result, anyhow};
use mlua::Lua;
use moonkeep_runtime::Sandbox;
use moonkeep_value::Source;

use crate::measure::race;
use crate::row::Row;

const WORKLOADS: [(&str, &str); 3] = [
    (
        "Calls: recursion, closures and `pcall`",
        "local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
         local function adder(n) return function(x) return x + n end end
         local sum = fib(25)
         for i = 1, 50000 do sum = adder(i)(sum) end
         for i = 1, 20000 do sum = select(2, pcall(adder(1), sum)) end",
    ),
    (
        "Tables: fill, sort, walk and join",
        "local rows, names = {}, {}
         for i = 1, 20000 do table.insert(rows, { id = i * 7919 % 20011, name = 'row' .. i }) end
         table.sort(rows, function(a, b) return a.id < b.id end)
         local by_name = {}
         for _, row in ipairs(rows) do by_name[row.name] = row.id end
         for name in pairs(by_name) do names[#names + 1] = name end
         table.sort(names)
         assert(#table.concat(names, ',') > 0)
         while #rows > 0 do table.remove(rows) end",
    ),
    (
        "Strings: format, match and replace",
        "local lines = {}
         for i = 1, 10000 do lines[i] = string.format('%d;item %d;%.2f', i, i, i / 3) end
         local text, total = table.concat(lines, '\\n'), 0
         for line in text:gmatch('[^\\n]+') do
           local _, name, price = line:match('^(%d+);([^;]*);(.*)$')
           total = total + tonumber(price) + #name:upper():sub(1, 4) + (line:find('item', 1, true) or 0)
         end
         assert(#text:gsub('%s+', ' '):gsub('%d+', function(n) return n + 1 end) > 0)",
    ),
];

pub(crate) fn rows() -> Result<Vec<Row>> {
    let new = race(500, || Ok(Sandbox::builder().build()?), || Ok(Lua::new()))?;
    let mut rows = vec![Row::new("A new sandbox, against a bare state", new).at_most(4.0)];
    for (what, code) in WORKLOADS {
        let source = Source::new("workload.lua", code);
        let times = race(15, || Ok(Sandbox::builder().build()?.run(&source)?), || run_bare(code))?;
        rows.push(Row::new(format!("{what}, against bare"), times).at_most(2.5));
    }
    Ok(rows)
}

/// Loads and runs `code` in a new bare state.
pub(crate) fn run_bare(code: &str) -> Result<()> {
    Lua::new().load(code).exec().map_err(|error| anyhow!("{error}"))
}
