---@meta

--- Declares a test, which `plugin test` runs in a home of its own.
---@param name string
---@param body fun(t: Test)
function test(name, body) end

---@class Test
---@field equal fun(actual: any, expected: any) Fails the test with each difference.
---@field contains fun(text: string, part: string) Fails the test unless `part` is in `text`.
---@field call fun(tool: string, arguments?: table): any # The tool's result. An error fails the test.
---@field fails fun(tool: string, arguments?: table): string # The tool's error. A result fails the test.
---@field artifact fun(name: string): string # The content of an artifact that a call has saved.
---@field set fun(key: string, value: string) Sets `toolId.fieldName`, which may be a secret, or a setting of the app.
---@field document fun(name: string, text: string) Adds a document of the user's to the knowledge base.
---@field time fun(moment: string) Stops the tools' clock at a date or time in ISO 8601.
---@field http fun(method: string, url: string, response: TestResponse) Answers requests. An address may end in `*`.
---@field requests fun(): { method: string, url: string, headers: table<string, string>, body?: string }[]
---@field fill fun(name: string, value: any) Gives an assistant's input a value.
---@field click fun(name: string) Clicks an assistant's button.
---@field submit fun(): { system: string, prompt: string, values: table<string, any> } # What the model would get.

---@class TestResponse
---@field status? integer 200 by default.
---@field headers? table<string, string>
---@field body? string
---@field json? any The body, with its content type.
