local DEEPEST = 8

-- Lua's own order of keys differs from run to run.
local function comes_before(left, right)
    if type(left) ~= type(right) then
        return type(left) < type(right)
    end
    return (type(left) == "number" or type(left) == "string") and left < right
end

local function show(value, depth)
    if type(value) == "string" then
        return '"' .. value:gsub('[\\"]', "\\%0") .. '"'
    elseif type(value) ~= "table" then
        return tostring(value)
    elseif depth > DEEPEST then
        return "{ ... }"
    end
    local keys = {}
    for key in next, value do
        keys[#keys + 1] = key
    end
    table.sort(keys, comes_before)
    local lines, indentation = { "{" }, ("  "):rep(depth)
    for _, key in ipairs(keys) do
        local item = show(rawget(value, key), depth + 1)
        lines[#lines + 1] = indentation .. "  " .. show(key, depth + 1) .. " = " .. item
    end
    return table.concat(lines, "\n") .. "\n" .. indentation .. "}"
end

function InspectTable(value)
    return value == nil and "{}" or show(value, 0)
end
