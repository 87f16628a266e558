-- Drops the spaces at the ends of lines, and writes every bullet as a dash.
app.on_save(function(buffer)
  for number = 1, buffer:count() do
    local text = buffer:line(number):gsub("%s+$", ""):gsub("^(%s*)%* ", "%1- ")
    buffer:set(number, text)
  end
end)

-- Leaves one blank line between paragraphs, and none at the end.
app.on_save(function(buffer)
  for number = buffer:count(), 1, -1 do
    if buffer:line(number) == "" and (number == buffer:count() or buffer:line(number + 1) == "") then
      buffer:remove(number)
    end
  end
end)
