ID = "4c1e7a90-2d5b-4f63-8b17-e9a0c3d65f21"
NAME = "House style"
VERSION = "1.0.0"
TYPE = "CONFIGURATION"
SUPPORT_CONTACT = "it@example.org"

local minutes = "9b3f60d2-71ae-4c48-a5e0-38d7f1b24c96"

CONFIG = {
    SETTINGS = {
        ["Editor.CloudSync"] = false,
        ["Editor.Template"] = minutes,
        ["Editor.Template.AllowUserOverride"] = true,
        ["Editor.Words"] = { "Moonkeep" },
    },
    TEMPLATES = {
        { Id = minutes, Name = "Minutes", Body = "Who was there, and what was decided" },
    },
}
