ID = "e3a94d07-1c6b-48f2-a5d9-70b3c2f1e846"
NAME, VERSION, TYPE = "Insert", "1.0.0", "EXTENSION"
PERMISSIONS = { "files:read", "buffers:write" }
