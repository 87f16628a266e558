--- A function that an AI model can call.
---@class Tool
---@field Id string Its name: 1 to 48 ASCII letters, digits, `_` or `-`.
---@field Description string Tells the model what it does, and when to use it.
---@field Parameters? table The JSON Schema of its arguments, with an object as its root.
---@field OutputSchema? table The JSON Schema of its result, with an object as its root.
---@field Title? string What people see in place of its `Id`.
---@field Annotations? { ReadOnly?: boolean, Destructive?: boolean, Idempotent?: boolean } Hints for clients.
---@field Settings? table<string, ToolSetting> What it gets as `ctx.config`.
---@field MinimumConfidence? "NONE"|"UNTRUSTED"|"VERY_LOW"|"LOW"|"MODERATE"|"MEDIUM"|"HIGH"
---@field Collection? string Tools with the same collection are switched and trusted as one.
---@field Run fun(ctx: ToolContext, params: table<string, any>): any, string?

--- A value that the user or the organization gives a tool.
---@class ToolSetting
---@field Description? string
---@field Default? string
---@field Required? boolean Without a value, the tool is held back.
---@field Secret? boolean The value is kept in the secret store, and never shown.

--- What a `TOOL` plugin asks for.
---@type string[]
PERMISSIONS = nil

--- The packages that the plugin's Python scripts need, each as `NAME` or `NAME>=VERSION`.
---@type string[]?
PYTHON_PACKAGES = nil

--- The tools of a `TOOL` plugin.
---@type Tool[]
TOOLS = nil
