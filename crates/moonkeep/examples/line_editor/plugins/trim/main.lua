app.on("save", function(buffer)
    local kept, blanks = {}, 0
    for _, line in ipairs(buffer:lines()) do
        line = line:gsub("%s+$", "")
        blanks = line == "" and blanks + 1 or 0
        if blanks <= app.setting("MaxBlankLines") then
            kept[#kept + 1] = line
        end
    end
    buffer:replace(kept)
end)
