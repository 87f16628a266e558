"""Drives `moonkeep mcp` with the official Python client, in each era of the protocol.

The arguments are the server's command line.
"""

import asyncio
import os
import sys

from mcp import Client, StdioServerParameters


async def tour(mode):
    server = StdioServerParameters(command=sys.argv[1], args=sys.argv[2:], env=dict(os.environ))
    async with Client(server, mode=mode) as client:
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert tools["sum"].annotations.read_only_hint and tools["sum"].output_schema

        result = await client.call_tool("sum", {"numbers": [1, None, 2]})
        assert result.structured_content == {"sum": 3, "numbers": [1, None, 2]}, result
        assert (await client.call_tool("test_error_handling", {})).is_error

        heard = []

        async def listen(done, total, message):
            heard.append(done)

        await client.call_tool("test_tool_with_progress", {}, progress_callback=listen)
        assert heard[-1] == 100, heard

        content = (await client.call_tool("test_multiple_content_types", {})).content
        assert [part.type for part in content] == ["text", "image", "resource"], content
        uri = (await client.list_resources()).resources[-1].uri
        assert (await client.read_resource(uri)).contents[0].text == "A note."
        assert (await client.list_resource_templates()).resource_templates == []

        prompt = await client.get_prompt("test_prompt_with_arguments", {"arg1": "Köln"})
        assert "Köln" in prompt.messages[-1].content.text
        assert len((await client.list_prompts()).prompts) == 2
        print(client.protocol_version)


for mode in ["legacy", "auto"]:
    asyncio.run(tour(mode))
