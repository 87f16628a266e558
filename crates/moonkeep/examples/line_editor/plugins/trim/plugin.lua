ID = "5f27b9c4-8e10-4d63-b7a2-c94d0e6f3a58"
NAME, VERSION, TYPE = "Trim", "1.0.0", "EXTENSION"
PERMISSIONS = { "buffers:write" }
SETTINGS = {
    MaxBlankLines = { Type = "integer", Default = 2, Min = 0, Description = "The most blank lines in a row." },
}
