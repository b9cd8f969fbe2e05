// Uses an MCP server through the official TypeScript SDK, which holds each result to its tool's output schema.
// Its argument is the server's URL. It reads rounds of calls as JSON, makes those of one round at once, and prints a line for each.
const { readFileSync } = require("node:fs");
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StreamableHTTPClientTransport } = require("@modelcontextprotocol/sdk/client/streamableHttp.js");
const { AjvJsonSchemaValidator } = require("@modelcontextprotocol/sdk/validation/ajv");

async function main() {
  const client = new Client({ name: "interop", version: "1" });
  const headers = { Authorization: `Basic ${btoa("assistant:open")}` };
  await client.connect(new StreamableHTTPClientTransport(new URL(process.argv[2]), { requestInit: { headers } }));
  await client.ping();

  const validators = new Map();
  for (const tool of (await client.listTools()).tools) {
    validators.set(tool.name, new AjvJsonSchemaValidator().getValidator(tool.inputSchema));
    console.log(`tool ${tool.name} readOnly=${tool.annotations.readOnlyHint} ${tool.description ?? ""}`);
  }

  async function call([name, given]) {
    const result = await client.callTool({ name, arguments: given });
    const texts = result.content.map((block) => block.text);
    if (!result.isError && JSON.stringify(JSON.parse(texts[0])) !== JSON.stringify(result.structuredContent)) {
      throw new Error(`the text of ${name} is not its structured content`);
    }
    return `${name} fits=${validators.get(name)(given).valid} ${result.isError ? "fault" : "result"} ${texts.join(" ")}`;
  }
  for (const round of JSON.parse(readFileSync(0, "utf8"))) {
    console.log((await Promise.all(round.map(call))).join("\n"));
  }
  await client.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
