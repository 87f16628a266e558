-- The tools that the official conformance suite calls by name, and one for the Python client.
ID, NAME, VERSION, TYPE = "7d1c0b52-3f0e-4a58-9a55-0c1f6f1d2a09", "Conformance", "1.0.0", "TOOL"

local PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="

local function image(ctx) ctx.attach("image.png", ctx.crypto.decode("base64", PIXEL)) end
local function note(ctx) ctx.attach("note.txt", "A note.") end

TOOLS = {
    {
        Id = "sum",
        Description = "Adds numbers.",
        Annotations = { ReadOnly = true },
        OutputSchema = { properties = { sum = { type = "number" } }, required = { "sum" } },
        Run = function(_, params)
            local sum = 0
            for _, number in pairs(params.numbers) do sum = sum + number end
            return { sum = sum, numbers = params.numbers }
        end,
    },
    {
        Id = "json_schema_2020_12_tool",
        Description = "Has a schema with definitions.",
        Parameters = {
            ["$schema"] = "https://json-schema.org/draft/2020-12/schema",
            ["$defs"] = { address = { type = "object", properties = { city = { type = "string" } } } },
            properties = { address = { ["$ref"] = "#/$defs/address" } },
            additionalProperties = false,
        },
        Run = function() end,
    },
}

for id, run in pairs({
    test_simple_text = function() return "Some text." end,
    test_error_handling = function() error("it fails") end,
    test_image_content = image,
    test_audio_content = function(ctx) ctx.attach("sound.wav", "RIFF\xff\0\0\0WAVE") end,
    test_embedded_resource = note,
    test_multiple_content_types = function(ctx) image(ctx) note(ctx) end,
    test_tool_with_progress = function(ctx)
        for done = 0, 100, 25 do
            ctx.progress(done, 100)
            ctx.time.sleep(200)
        end
    end,
}) do
    table.insert(TOOLS, { Id = id, Description = "A scenario of the suite.", Run = run })
end
