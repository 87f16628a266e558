app.on("save", function(buffer)
    local _, words = table.concat(buffer:lines(), " "):gsub("%S+", "")
    return words .. " words"
end)
