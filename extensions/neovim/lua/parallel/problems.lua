-- Passes on the errors of the user's other language servers. The sidecar decides which reach an agent.

local M = {}

---@type string
local PROBLEMS = "parallel/problems"
local MAX_PROBLEMS, MAX_TEXT_BYTES = 500, 200

---A server may report on a file that is not loaded.
---@param buffer integer
---@return fun(line: integer): string
local function line_reader(buffer)
  if vim.api.nvim_buf_is_loaded(buffer) then
    return function(line)
      return vim.api.nvim_buf_get_lines(buffer, line, line + 1, false)[1] or ""
    end
  end
  local is_read, lines = pcall(vim.fn.readfile, vim.api.nvim_buf_get_name(buffer))
  return function(line)
    return is_read and lines[line + 1] or ""
  end
end

---@param line string
---@param found vim.Diagnostic
---@return string text Of whole characters, even if the line has changed since.
local function marked(line, found)
  local first = found.col + 1
  local last =
    math.min(found.end_lnum == found.lnum and found.end_col or #line, found.col + MAX_TEXT_BYTES, #line)
  if first < 1 or first > last then
    return ""
  end
  return line:sub(first + vim.str_utf_start(line, first), last + vim.str_utf_end(line, last))
end

---@param buffer integer
---@return { line: integer, text: string, message: string, source: string }[]
local function errors_in(buffer)
  local errors, read = {}, nil
  for _, found in ipairs(vim.diagnostic.get(buffer, { severity = vim.diagnostic.severity.ERROR })) do
    if found.source ~= "parallel" and found.lnum >= 0 and #errors < MAX_PROBLEMS then
      read = read or line_reader(buffer)
      table.insert(errors, {
        line = found.lnum,
        text = marked(read(found.lnum), found),
        message = found.message,
        source = type(found.source) == "string" and found.source or "",
      })
    end
  end
  return errors
end

---Reports the errors of the files under the root, now and for as long as the client lives.
---@param client vim.lsp.Client
---@param root string
function M.follow(client, root)
  ---@type table<string, table?>, table<string, integer?>
  local sent, waiting = {}, {}

  local function send()
    for name, buffer in pairs(waiting) do
      waiting[name] = nil
      local path = vim.uv.fs_realpath(name)
      if path and vim.fs.relpath(root, path) and not client:is_stopped() then
        local errors = vim.api.nvim_buf_is_valid(buffer) and errors_in(buffer) or {}
        -- Servers repeat themselves, and each report starts the sidecar's wait again.
        if not vim.deep_equal(errors, sent[name]) then
          sent[name] = errors
          client:notify(PROBLEMS --[[@as any]], { uri = vim.uri_from_fname(name), problems = errors })
        end
      end
    end
  end

  ---@param buffer integer
  local function note(buffer)
    if vim.api.nvim_buf_is_valid(buffer) and vim.bo[buffer].buftype == "" then
      if not next(waiting) then
        vim.schedule(send)
      end
      waiting[vim.api.nvim_buf_get_name(buffer)] = buffer
    end
  end

  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_is_loaded(buffer) or next(vim.diagnostic.count(buffer)) then
      note(buffer)
    end
  end
  vim.api.nvim_create_autocmd({ "BufReadPost", "DiagnosticChanged" }, {
    group = vim.api.nvim_create_augroup("parallel.problems " .. root, {}),
    callback = function(event)
      if event.event == "BufReadPost" then
        -- Even an empty list tells the sidecar something: from now on, it would hear of an error here.
        sent[vim.api.nvim_buf_get_name(event.buf)] = nil
      end
      note(event.buf)
      return client:is_stopped()
    end,
  })
end

return M
