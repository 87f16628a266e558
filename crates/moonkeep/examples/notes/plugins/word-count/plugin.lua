ID = "e58a2c47-9f10-4b3d-96c2-07b4d1a8e3f5"
NAME = "Word count"
VERSION = "1.0.0"
TYPE = "STATUS_LINE"
LABEL = "Words"

function status()
    local _, words = notes.current():gsub("%S+", "")
    return words
end
