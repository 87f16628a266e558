ID = "a1"
CONFIG = CONFIG or { SETTINGS = {}, PROFILES = { require "m" } }
local S <const>, n = CONFIG.SETTINGS, 7 // 2
local function lock(key, value) S["App." .. key] = value end
lock("Page", "\u{41}")
for _, name in ipairs { "a", "b" } do table.insert(CONFIG.PROFILES, { Name = name:upper() }) end
if n > 1 then pcall(lock, "Theme") elseif n then goto done else return end
repeat n = n - 1 until n < 0
::done::
return S
