-- Tells the sidecar what each buffer holds. Neovim's own document sync will not do: another server's
-- debounce delays it, it takes `:write other` for a save, and it keeps the old name after `:saveas`.

local M = {}

---@class parallel.Document
---@field client vim.lsp.Client
---@field buffer integer
---@field uri string
---@field version integer
---@field count integer How many lines the sidecar knows of.
---@field exists? boolean Whether its file was on disk at the last look.
---@field reloaded? boolean Present while reports are held back.
local Document = {}
Document.__index = Document

---@type table<integer, parallel.Document?>
local documents = {}

---@param buffer integer
---@return parallel.Document?
function M.of(buffer)
  return documents[buffer]
end

---@param uri string
---@return parallel.Document?
function M.at(uri)
  for _, document in pairs(documents) do
    if document.uri == uri then
      return document
    end
  end
end

---@param client vim.lsp.Client
---@param buffer integer
function M.open(client, buffer)
  local self = { client = client, buffer = buffer, uri = vim.uri_from_bufnr(buffer), version = 0, count = 0 }
  documents[buffer] = setmetatable(self, Document)
  ---@param report fun(...)
  local function while_open(report)
    return function(...)
      if documents[buffer] ~= self then
        return true
      end
      report(...)
    end
  end
  vim.api.nvim_buf_attach(buffer, false, {
    on_lines = while_open(function(_, _, _, first, last, new_last)
      self:changed(first, last, new_last)
    end),
    on_reload = while_open(function()
      self:replaced()
    end),
    on_detach = while_open(function()
      self:close()
    end),
  })
  self:opened()
end

---Forgets the documents of a sidecar that has ended.
---@param client? vim.lsp.Client
function M.forget(client)
  for buffer, document in pairs(documents) do
    documents[buffer] = document.client ~= client and document or nil
  end
end

---@param method string
---@param params table
function Document:notify(method, params)
  self.client:notify(method --[[@as any]], params)
end

---Waits for the answer.
---@param method string
---@param params table
---@return any result Nil after a failure, or too long a wait.
function Document:ask(method, params)
  local answer = self.client:request_sync(method --[[@as any]], params, 5000, self.buffer)
  return answer and answer.result
end

---Each line ends in LF, whatever 'fileformat' and 'endofline' say, so that all edits are of whole lines.
---@param first integer
---@param last integer
---@return string
function Document:text(first, last)
  local lines = vim.api.nvim_buf_get_lines(self.buffer, first, last, false)
  table.insert(lines, "")
  return table.concat(lines, "\n")
end

---@return string? hash Nil for a text that Neovim cannot hash.
function Document:sha256()
  -- In a file of mixed line ends, Neovim shows the CR as a part of the line, and the sidecar does not.
  local hashed, hash = pcall(vim.fn.sha256, self:text(0, -1):gsub("\r\n", "\n"):sub(1, -2))
  return hashed and hash or nil
end

function Document:opened()
  self.version, self.count = self.version + 1, vim.api.nvim_buf_line_count(self.buffer)
  self.exists = vim.uv.fs_stat(vim.api.nvim_buf_get_name(self.buffer)) ~= nil
  local language = vim.bo[self.buffer].filetype
  self:notify("textDocument/didOpen", {
    textDocument = { uri = self.uri, languageId = language, version = self.version, text = self:text(0, -1) },
  })
  self:report_if_clean()
end

---@param first integer
---@param last integer
---@param new_last integer
function Document:changed(first, last, new_last)
  if self.reloaded ~= nil then
    return
  end
  local count = vim.api.nvim_buf_line_count(self.buffer)
  local range = { start = { line = first, character = 0 }, ["end"] = { line = last, character = 0 } }
  -- The counts disagree around an empty buffer, whose one line Neovim reports only at times.
  local change = self.count + new_last - last == count
      and { range = range, text = self:text(first, new_last) }
    or { text = self:text(0, -1) }
  self.version, self.count = self.version + 1, count
  self:notify("textDocument/didChange", {
    textDocument = { uri = self.uri, version = self.version },
    contentChanges = { change },
  })
end

---The file was read again. Reopening it is how the sidecar learns which mtime Neovim has seen.
function Document:replaced()
  if self.reloaded ~= nil then
    self.reloaded = true
  elseif vim.bo[self.buffer].modified then
    -- Undoing a reload is announced like one, but it is the human's change.
    self:changed(0, self.count, vim.api.nvim_buf_line_count(self.buffer))
  else
    self:notify("textDocument/didClose", { textDocument = { uri = self.uri } })
    self:opened()
  end
end

---Reports only where the steps of a reload end up.
---@param steps fun()
function Document:reloading(steps)
  self.reloaded = false
  local succeeded, problem = pcall(steps)
  local reloaded = self.reloaded
  self.reloaded = nil
  if reloaded and documents[self.buffer] == self then
    self:replaced()
  end
  assert(succeeded, problem)
end

function Document:report_if_clean()
  if not vim.bo[self.buffer].modified then
    self:notify("parallel/clean", { uri = self.uri, version = self.version })
  end
end

function Document:close()
  documents[self.buffer] = nil
  self:notify("textDocument/didClose", { textDocument = { uri = self.uri } })
end

return M
