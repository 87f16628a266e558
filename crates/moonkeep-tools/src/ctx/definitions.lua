---What a tool can reach. A function that fails raises an error, which `pcall` catches.
---@class ToolContext
---@field pluginId string The plugin's `ID`, in lower case.
---@field params table<string, any> The checked arguments of this call.
---@field config table<string, any> The tool's settings, secrets included.
---@field env table<string, string?> The variables that `env:NAME` grants.
---@field log fun(...: any) Writes one line to the log, never to the result.
---@field progress fun(done: number, total?: number, message?: string) Tells the client how far the call has come.
---@field attach fun(name: string, content?: string) Puts an artifact, such as an image, into the result. With `content`, it saves it first.
---@field crypto ToolCrypto
---@field json ToolJson
---@field time ToolTime
---@field fs ToolFiles
---@field storage ToolStorage
---@field http ToolHttp Needs `net:HOST` for each host.
---@field shell ToolShell Needs `shell`.
---@field rag ToolRag Needs `rag`.

---@alias ToolHash "sha256"|"sha384"|"sha512"|"sha1"|"md5"
---@alias ToolEncoding "hex"|"base64"|"base64url"

---@class ToolCrypto
---@field hash fun(algorithm: ToolHash, data: string, encoding?: ToolEncoding): string # In hex by default.
---@field hmac fun(algorithm: ToolHash, key: string, data: string, encoding?: ToolEncoding): string # In hex by default.
---@field sha256 fun(data: string): string # In hex.
---@field randomBytes fun(count: integer): string # From the system's secure source.
---@field uuid fun(): string # A random UUID.
---@field encode fun(encoding: ToolEncoding, data: string): string # Bytes as text.
---@field decode fun(encoding: ToolEncoding, text: string): string # Text as bytes.

---@class ToolJson
---@field encode fun(value: any, options?: { pretty?: boolean }): string # With sorted keys.
---@field decode fun(text: string): any # `null` becomes `nil`.

---@class ToolTime
---@field now fun(): number # Seconds since 1970.
---@field elapsed fun(): number # Seconds since this call began.
---@field format fun(seconds?: number, pattern?: string): string # In UTC; by default now, in ISO 8601.
---@field parse fun(text: string): number # ISO 8601 as seconds since 1970.
---@field sleep fun(milliseconds: number)

---@class ToolFiles
---@field readFile fun(path: string, encoding?: "utf-8"|"latin1"|"base64"|"hex"): string # A file as text.
---@field readBuffer fun(path: string): string # A file's bytes.
---@field readDocument fun(path: string): { text: string, page?: integer, heading?: string }[] # The text of a PDF, DOCX or HTML file.
---@field exists fun(path: string): boolean
---@field writeFile fun(path: string, content: string): string # Writes in the sandbox, and returns the absolute path.
---@field saveArtifact fun(name: string, content: string): string # Saves a file for the user, and returns the absolute path.
---@field deleteFile fun(path: string): boolean # False if there was none.
---@field listSandboxFiles fun(folder?: string): string[]
---@field listFiles fun(folder: string): string[] # Any folder that can be read.
---@field getReadDirs fun(): string[] # The folders that `workdir` and `read` open.
---@field listArtifactFiles fun(): string[]
---@field getSandboxDir fun(): string
---@field getArtifactsDir fun(): string

---@class ToolStorage
---@field get fun(key: string, fallback?: any): any
---@field set fun(key: string, value: any) # `nil` deletes the key.
---@field delete fun(key: string): boolean # False if there was none.
---@field list fun(): table<string, any>
---@field clear fun()

---@class ToolHttpOptions
---@field headers? table<string, string|number|boolean>
---@field query? table<string, string|number|boolean|(string|number|boolean)[]> Escaped, and added to the address.
---@field body? string
---@field json? any Sent as the body, with its content type.
---@field timeoutMs? number

---@class ToolHttpResponse
---@field status integer
---@field ok boolean Whether the status is from 200 to 299.
---@field url string The address after redirects.
---@field headers table<string, string?> With names in lower case.
---@field body string

---@class ToolHttp
---@field request fun(method: string, url: string, options?: ToolHttpOptions): ToolHttpResponse
---@field get fun(url: string, options?: ToolHttpOptions): ToolHttpResponse
---@field post fun(url: string, options?: ToolHttpOptions): ToolHttpResponse
---@field escape fun(text: string): string # For one part of an address.

---@class ToolProgramOutcome
---@field stdout string
---@field stderr string
---@field exitCode integer
---@field timedOut boolean
---@field truncated boolean Whether it was stopped for printing too much.
---@field error? string Set unless the program succeeded.

---@class ToolShell
---@field exec fun(command: string|(string|number)[], timeoutMs?: number): ToolProgramOutcome # No shell sees a list.
---@field runPython fun(codeOrPath: string, args?: (string|number)[], timeoutMs?: number): ToolProgramOutcome

---@class ToolRag
---@field search fun(query: string, topK?: integer): { document: string, text: string, similarity: number, page?: integer, heading?: string }[]
---@field ingest fun(name: string, text: string): { chunksIngested: integer }
---@field ingestFile fun(path: string): { chunksIngested: integer } # Text, Markdown, PDF, DOCX or HTML.
---@field listDocuments fun(): { name: string, chunkCount: integer }[]
