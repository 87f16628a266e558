-- Calls a tool's `Run` with a `ctx` that asks the host for each of its parts on first use.
local setmetatable, next = setmetatable, next

return function(run, ctx, host, arguments)
    return run(setmetatable(ctx, {
        __index = function(_, name)
            local part = host.parts(name)[name]
            if part then ctx[name] = part end
            return part
        end,
        __pairs = function()
            for name in next, host.parts() do local _ = ctx[name] end
            return next, ctx
        end,
    }), arguments)
end
