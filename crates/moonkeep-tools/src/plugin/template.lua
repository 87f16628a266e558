--- What the tools need beyond their own files and storage: "net:HOST", "shell", "shell:network",
--- "shell:unconfined", "rag", "workdir", "read" or "env:NAME".
---@type string[]
PERMISSIONS = {}

--- What its Python scripts import, so that users are told what they lack.
-- PYTHON_PACKAGES = { "pandas>=2.1" }

--- To try one without installing it, run `tool run greet '{"name": "Ada"}' --plugin DIR`.
---@type Tool[]
TOOLS = {
    {
        Id = "greet",
        Description = "Greets someone by name.",
        Parameters = {
            type = "object",
            properties = {
                name = { type = "string", description = "Whom to greet.", default = "world" },
            },
        },
        Settings = {
            greeting = { Description = "The first word.", Default = "Hello" },
        },
        Run = function(ctx, params)
            ctx.log("greeting", params.name)
            return { text = ctx.config.greeting .. ", " .. params.name .. "!" }
        end,
    },
}
