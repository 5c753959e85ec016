-- The LSP clients, one for each folder: they connect on first use, when a sidecar appears, and after a crash.

local delivery = require("parallel.delivery")
local executable = require("parallel.executable")
local folders = require("parallel.folders")
local notice = require("parallel.notice")
local signals = require("parallel.signals")

local M = {}

M.PROTOCOL = 1
M.VERSION = "0.1.0"

local RUN = "parallel.run"
local PATIENCE_MS = 5000
local CRASHED = 1
local CRASHES_IN_A_MINUTE = 3
local ECHO_MS = 2000

---@class parallel.Connection
---@field folder string
---@field client? vim.lsp.Client Set once it has initialized.
---@field queue fun(client: vim.lsp.Client)[] What waits for that.
---@field refusal? string Why the sidecar would not start.
---@field state? parallel.TeamState The latest.

---@type table<string, parallel.Connection?> By folder.
local connections = {}
---@type table<string, integer>
local crashes = {}
local entered, last_news = folders.FIRST, { text = "", folder = "", at = 0 }

local function connect_all()
  M.connect(folders.FIRST)
  vim.iter(folders.all()):filter(folders.exists):each(M.connect)
end

---@param ended parallel.Connection
---@param code integer
local function disconnected(ended, code)
  local folder, is_left = ended.folder, connections[ended.folder] ~= ended
  if vim.v.exiting ~= vim.NIL then
    return
  end
  signals.emit(folder, "disconnected", ended.client)
  if is_left then
    return
  end
  connections[folder] = nil
  if
    ended.client
    and code == CRASHED
    and folders.exists(folder)
    and (crashes[folder] or 0) < CRASHES_IN_A_MINUTE
  then
    crashes[folder] = (crashes[folder] or 0) + 1
    vim.defer_fn(function()
      crashes[folder] = crashes[folder] - 1
    end, 60000)
    notice.line("The sidecar has crashed, and is starting again.", "warning")
    return M.connect(folder)
  end
  if folder == folders.FIRST then
    executable.await_sidecar(connect_all)
  end
  if ended.client then
    notice.line("The sidecar has ended. :Parallel starts it again.", "warning")
  else
    local cause = ended.refusal or ("It exited with %d. See %s"):format(code, vim.lsp.log.get_filename())
    notice.show("The sidecar did not start. " .. cause, "error")
  end
end

---@param result lsp.InitializeResult
---@return string? problem
local function mismatch(result)
  local protocol = vim.tbl_get(result.capabilities, "experimental", "parallel", "protocol")
  if protocol ~= M.PROTOCOL then
    local message = "Sidecar %s speaks protocol %s, and this plugin speaks %d. Update both to one release."
    return message:format(vim.tbl_get(result, "serverInfo", "version") or "?", protocol or "?", M.PROTOCOL)
  end
end

---Neovim reports a refused `initialize` with a stack trace, and a failed exit with a line that needs
---Enter. This transport keeps both from it, so that the user gets the cause alone.
---@param command string[]
---@param opening parallel.Connection
---@return fun(dispatchers: vim.lsp.rpc.Dispatchers): vim.lsp.rpc.PublicClient
local function transport(command, opening)
  return function(dispatchers)
    local function on_exit(code)
      dispatchers.on_exit(0, 0)
      vim.schedule(function()
        disconnected(opening, code)
      end)
    end
    local place = { cwd = folders.directory(opening.folder) }
    local rpc = vim.lsp.rpc.start(command, vim.tbl_extend("force", dispatchers, { on_exit = on_exit }), place)
    local function request(method, params, callback, ...)
      return rpc.request(method, params, function(failure, result, ...)
        if method == "initialize" then
          opening.refusal = failure and failure.message or mismatch(result)
        end
        if opening.refusal then
          rpc.terminate()
        else
          callback(failure, result, ...)
        end
      end, ...)
    end
    return vim.tbl_extend("force", rpc, { request = request })
  end
end

---@param command string[]
---@param opening parallel.Connection
---@return vim.lsp.ClientConfig
local function configuration(command, opening)
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.workspace.codeLens = { refreshSupport = true }
  local folder = opening.folder
  ---@param signal parallel.Signal
  ---@return lsp.Handler
  local function relay(signal)
    return function(_, params)
      signals.emit(folder, signal, params)
      return vim.NIL
    end
  end
  return {
    name = "parallel",
    cmd = transport(command, opening),
    root_dir = folders.directory(folder),
    capabilities = capabilities,
    init_options = {
      views = true,
      apply = true,
      timeline = true,
      events = false,
      steps = true,
      terminals = true,
      name = "Neovim",
      version = M.VERSION,
    },
    commands = {
      [RUN] = function(action)
        local line, extra = unpack(action.arguments)
        local input = extra and extra.input
        signals.emit(folder, "action", { title = action.title, command = line, input = input }, folder)
      end,
    },
    handlers = {
      ["parallel/state"] = function(_, state)
        opening.state = state
        signals.emit(folder, "parallel/state", state)
      end,
      ["parallel/document"] = relay("parallel/document"),
      ["parallel/timeline"] = relay("parallel/timeline"),
      ["parallel/marks"] = relay("parallel/marks"),
      ["parallel/ready"] = function(_, news)
        -- Some news goes to every connection of a workspace.
        if
          news.text ~= last_news.text
          or folder == last_news.folder
          or vim.uv.now() > last_news.at + ECHO_MS
        then
          last_news = { text = news.text, folder = folder, at = vim.uv.now() }
          signals.emit(folder, "parallel/ready", news)
        end
      end,
      ["parallel/reveal"] = relay("parallel/reveal"),
      ["parallel/ring"] = relay("parallel/ring"),
      ["parallel/terminal"] = relay("parallel/terminal"),
      ["parallel/apply"] = function(_, offer)
        return delivery.apply(offer)
      end,
      ["workspace/codeLens/refresh"] = relay("workspace/codeLens/refresh"),
      ["window/showMessage"] = function(_, params)
        notice.show(params.message, "warning")
      end,
    },
    on_init = function(client, result)
      opening.client = client
      -- `parallel.documents` does this in Neovim's place.
      client.server_capabilities.textDocumentSync = { openClose = false, change = 0 }
      local root = vim.tbl_get(result.capabilities, "experimental", "parallel", "root")
      folders.note(folder, root)
      -- Buffers go first, so that a queued task already meets their unsaved text.
      signals.emit(folder, "connected", client, root)
      for _, send in ipairs(opening.queue) do
        send(client)
      end
      opening.queue = {}
    end,
    on_attach = function(client, buffer)
      signals.emit(folder, "attached", client, buffer)
    end,
  }
end

---@param folder? string By default the current one.
---@return vim.lsp.Client? client Nil unless it is connected.
function M.client(folder)
  local connection = connections[folder or folders.current()]
  return connection and connection.client
end

---Connects to a folder's sidecar, which starts if it has to.
---@param folder? string By default the current one.
function M.connect(folder)
  folder = folder or folders.current()
  if connections[folder] then
    return
  end
  local command, problem = executable.find()
  if not command then
    signals.emit(folder, "disconnected")
    return notice.show(problem --[[@as string]], "error")
  end
  local opening = { folder = folder, queue = {} }
  signals.emit(folder, "connecting")
  local started, result = pcall(vim.lsp.start, configuration(command, opening), {
    attach = false,
    silent = true,
    reuse_client = function()
      return false
    end,
  })
  if not (started and result) then
    signals.emit(folder, "disconnected")
    return notice.show(("Cannot run %s. %s"):format(command[1], result or ""), "error")
  end
  connections[folder] = opening
  if folder == folders.FIRST then
    executable.stop_waiting()
  end
end

---Ends the connections of worktrees that are gone.
function M.leave_removed()
  for _, folder in ipairs(folders.drop_removed()) do
    local client = M.client(folder)
    connections[folder] = nil
    if client then
      client:stop()
    end
  end
end

---Call when the working directory may be another.
function M.follow_directory()
  local folder = folders.current()
  if folder ~= entered then
    entered = folder
    signals.emit(folder, "entered")
    if vim.tbl_get(connections, folder, "state") then
      signals.emit(folder, "parallel/state", connections[folder].state)
    end
  end
end

---@param method string
---@param params table
---@param callback fun(failure: lsp.ResponseError?, result: any)
---@param folder? string By default the current one.
function M.request(method, params, callback, folder)
  ---@param client vim.lsp.Client
  local function send(client)
    client:request(method --[[@as any]], params, callback)
  end
  M.connect(folder)
  local connection = connections[folder or folders.current()]
  if connection and connection.client then
    send(connection.client)
  elseif connection then
    table.insert(connection.queue, send)
  end
end

---@param arguments any[]
---@param callback fun(view: parallel.View)
---@param folder? string
local function execute(arguments, callback, folder)
  M.request("workspace/executeCommand", { command = RUN, arguments = arguments }, function(failure, view)
    callback(failure and { kind = "message", level = "error", text = failure.message } or view)
  end, folder)
end

---@param line string A command line, such as `/stop a1`.
---@param callback fun(view: parallel.View)
---@param folder? string By default the current one.
function M.run(line, callback, folder)
  execute({ line }, callback, folder)
end

---For a view that keeps itself up to date, so that it does not count as the user's turning to it.
---@param line string
---@param callback fun(view: parallel.View)
---@param folder? string
function M.refresh(line, callback, folder)
  execute({ line, { refresh = true } }, callback, folder)
end

---Wraps a refresh so that one is under way at most, however often it is called, and none starts a sidecar.
---@param refresh fun(done: fun())
---@param folder? string If given, it waits while the user is in another.
---@return fun()
function M.one_at_a_time(refresh, folder)
  ---@type vim.lsp.Client?, boolean
  local asked, is_outdated = nil, false
  local function call()
    -- A sidecar that has ended will never answer, so its successor is not kept waiting.
    is_outdated = asked ~= nil and asked == M.client()
    if is_outdated or not M.client() or (folder and folder ~= folders.current()) then
      return
    end
    asked = M.client()
    refresh(function()
      asked = nil
      if is_outdated then
        call()
      end
    end)
  end
  return call
end

---Blocks, for callers that must answer at once.
---@param method string
---@param params table
---@return any result Nil after a failure, or too long a wait.
function M.wait_for(method, params)
  local answered, answer = false, nil
  M.request(method, params, function(_, result)
    answered, answer = true, result
  end)
  vim.wait(PATIENCE_MS, function()
    return answered or not connections[folders.current()]
  end, 5)
  return answer
end

return M
