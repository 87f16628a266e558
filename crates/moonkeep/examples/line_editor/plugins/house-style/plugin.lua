ID = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a01"
NAME, VERSION, TYPE = "House style", "1.0.0", "CONFIGURATION"
CONFIG = { SETTINGS = { ["Plugins.5f27b9c4-8e10-4d63-b7a2-c94d0e6f3a58.MaxBlankLines"] = 1 } }
