app.command("insert", function(buffer, path)
    local text, lines = app.read_file(path), buffer:lines()
    for line in text:gmatch("[^\r\n]+") do
        lines[#lines + 1] = line
    end
    buffer:replace(lines)
end)
