--- The lowest version of the app's API that the plugin works with, such as "1.2.0".
---@type string?
MIN_API_VERSION = nil

--- The plugin's own settings, by name. Each has the key `Plugins.<ID>.<name>`.
---@type table<string, { Type: "boolean"|"integer"|"number"|"string"|"list", Default: any, Description?: string, Min?: number, Max?: number, Values?: string[] }>?
SETTINGS = nil

--- Only the entry module and what it requires can use this.
app = {}

--- Offers a command that the app can call by its name.
---@param name string
---@param handler function
function app.command(name, handler) end

--- The present value of one of the plugin's `SETTINGS`.
---@param name string
---@return any
function app.setting(name) end
