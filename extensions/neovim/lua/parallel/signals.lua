-- What the connections tell the rest of the plugin, and who hears which connection.

local folders = require("parallel.folders")

local M = {}

---@alias parallel.Signal
---| "connecting"
---| "connected" # With the client and the real path of its tree.
---| "attached" # With the client and a buffer.
---| "action" # With the lens or code action that the user ran.
---| "disconnected" # With the client, unless it could not start.
---| "entered" # The user has come from another folder.
---| "parallel/state"
---| "parallel/document"
---| "parallel/timeline"
---| "parallel/marks"
---| "parallel/ready"
---| "parallel/reveal"
---| "parallel/ring"
---| "parallel/terminal"
---| "workspace/codeLens/refresh"

---@type table<parallel.Signal, function[]>
local listeners = vim.defaulttable(function()
  return {}
end)

---@param signal parallel.Signal
---@param listener function
---@param is_wanted fun(folder: string): boolean
---@return fun() stop
local function listen(signal, listener, is_wanted)
  local function hear(folder, ...)
    if is_wanted(folder) then
      listener(...)
    end
  end
  table.insert(listeners[signal], hear)
  return function()
    listeners[signal] = vim.tbl_filter(function(other)
      return other ~= hear
    end, listeners[signal])
  end
end

---From every folder.
---@param signal parallel.Signal
---@param listener function
function M.on_any(signal, listener)
  listen(signal, listener, function()
    return true
  end)
end

---From whichever folder the user is in by then.
---@param signal parallel.Signal
---@param listener function
function M.on_current(signal, listener)
  listen(signal, listener, function(folder)
    return folder == folders.current()
  end)
end

---From the folder that the user is in now, as a view needs.
---@param signal parallel.Signal
---@param listener function
---@return fun() stop
function M.on_own(signal, listener)
  local own = folders.current()
  return listen(signal, listener, function(folder)
    return folder == own
  end)
end

---@param folder string
---@param signal parallel.Signal
---@param ... any
function M.emit(folder, signal, ...)
  for _, listener in ipairs(listeners[signal]) do
    listener(folder, ...)
  end
end

return M
