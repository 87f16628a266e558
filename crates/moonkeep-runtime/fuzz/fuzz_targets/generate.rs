//! Turns the fuzzer's bytes into Lua that always compiles.
//!
//! In a template, `$` stands for a block, `@` for a function, `?` for any value and `!` for an object.

const STATEMENTS: &[&str] = &[
    "",
    "$ $",
    "$ $ $",
    "A = ?",
    "B = ?",
    "F = @",
    "O = !",
    "CO = coroutine.create(@)",
    "CO = coroutine.running()",
    "A, B = pcall(@, ?)",
    "pcall(@) $",
    "xpcall(@, @)",
    "error(?)",
    "do return ? end",
    "for _ = 1, 3 do $ end",
    "for _ = 1, 300 do pcall(@) end",
    "for _ in coroutine.wrap(@) do $ end",
    "do local _ <close> = setmetatable({}, { __close = @ }) $ end",
    "A, B = coroutine.resume(CO, ?)",
    "A = coroutine.close(CO)",
    "A = coroutine.status(CO) .. tostring(coroutine.isyieldable(CO))",
    "A = coroutine.yield(?)",
    "coroutine.wrap(@)(?)",
    "collectgarbage()",
    "HOARD = { HOARD, ? }",
    "pcall(function() while true do HOARD = { HOARD } end end)",
    "A, B, O, HOARD = nil",
    "table.sort({ 3, 1, 2 }, @)",
    "A = {} for i = 1, 40 do A[i] = tostring(i * 7 % 11) end table.sort(A)",
    "A = string.gsub('a b', '%a+', @)",
    "A = load(@)",
    "print(?, ?)",
    "F(?)",
    "call(@)",
    "F = try(@)",
    "briefly(@)",
    "keep(@)",
    "F = kept()",
    "cancel()",
    "crash()",
    "F = fresh().run",
    "A = (!):visit(@)",
    "A = (!):change(@)",
    "A = (!):resize(?)",
    "F = (!):on_drop(@)",
    "O = (!):wait()",
    "O.visit(?, ?)",
    "take(!)",
    "A, B = same({ !, ! }, { @, @ })",
    "A, B = echo(?, ?, ?, ?)",
    "A = ready(?)",
    "pause()",
    "never()",
    "A = later(@)",
];

const FUNCTIONS: &[&str] = &[
    "function() $ end",
    "function() $ $ end",
    "function(it) A = it $ return ? end",
    "F",
    "coroutine.wrap(@)",
    "coroutine.yield",
    "error",
    "pause",
    "call",
    "later",
    "collectgarbage",
];

const VALUES: &[&str] = &[
    "nil",
    "1",
    "5000",
    "0.5",
    "'text'",
    "('x'):rep(3000)",
    "A",
    "B",
    "CO",
    "@",
    "!",
    "{ ?, ? }",
    "{ key = ?, [? or 1] = ? }",
    "(function() local it = {} for _ = 1, 50 do it = { it } end return it end)()",
    "setmetatable({}, { __tostring = @, __index = @ })",
];

const OBJECTS: &[&str] = &["O", "GIVEN", "blob(10)", "blob(9000)"];

/// Once its bytes are used up it makes each first choice, and those end the script.
pub struct Choices<'a>(std::slice::Iter<'a, u8>);

impl<'a> Choices<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes.iter())
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.next().map_or(0, |byte| usize::from(*byte) % count)
    }

    pub fn script(&mut self) -> String {
        let mut text = String::new();
        self.expand("GIVEN = ... O = O or GIVEN F = F or type $ $ $", 0, &mut text);
        text
    }

    fn expand(&mut self, template: &str, depth: usize, text: &mut String) {
        for letter in template.chars() {
            let (options, end) = match letter {
                '$' => (STATEMENTS, ";\n"),
                '@' => (FUNCTIONS, ""),
                '?' => (VALUES, ""),
                '!' => (OBJECTS, ""),
                other => {
                    text.push(other);
                    continue;
                }
            };
            let choice = if depth < 16 { self.below(options.len()) } else { 0 };
            self.expand(options[choice], depth + 1, text);
            text.push_str(end);
        }
    }
}
