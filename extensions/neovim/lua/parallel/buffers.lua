-- Keeps the tree's file buffers attached, under their present names.

local delivery = require("parallel.delivery")
local documents = require("parallel.documents")
local edits = require("parallel.edits")
local folders = require("parallel.folders")
local notice = require("parallel.notice")

local M = {}

---@param path string An absolute path, which need not exist yet.
---@return string
local function real_path(path)
  local parent = vim.fs.dirname(path)
  return vim.uv.fs_realpath(path)
    or (parent == path and path or vim.fs.joinpath(real_path(parent), vim.fs.basename(path)))
end

---@param buffer integer
---@param root string
---@return boolean
local function is_file_under(buffer, root)
  local name = vim.api.nvim_buf_get_name(buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ""
    and vim.startswith(name, "/")
    and vim.fn.isdirectory(name) == 0
    and select(2, folders.holding(real_path(name))) == root
end

---@param buffer integer
local function watch(buffer)
  local group = vim.api.nvim_create_augroup("parallel.buffers." .. buffer, {})
  ---@param event string
  ---@param handle fun(document: parallel.Document)
  local function on(event, handle)
    vim.api.nvim_create_autocmd(event, {
      group = group,
      buffer = buffer,
      callback = function(details)
        local document = documents.of(buffer)
        -- `:write other` has the same events as a save.
        local is_copy = vim.startswith(event, "BufWrite")
          and real_path(details.match) ~= real_path(vim.api.nvim_buf_get_name(buffer))
        if document and not is_copy then
          handle(document)
        elseif event == "FileChangedShell" then
          vim.v.fcs_choice = "ask"
        end
      end,
    })
  end
  on("BufWritePre", delivery.before_save)
  on("BufWritePost", delivery.after_save)
  on("FileChangedShell", delivery.file_changed)
  on("BufModifiedSet", function(document)
    document:report_if_clean()
  end)
  on("BufFilePre", function(document)
    document:close()
    vim.lsp.buf_detach_client(buffer, document.client.id)
  end)
end

---Attaches the file buffers under the root, now and for as long as the client lives.
---@param client vim.lsp.Client
---@param root string
function M.follow(client, root)
  ---@param buffer integer
  local function attach(buffer)
    if not client:is_stopped() and not documents.of(buffer) and is_file_under(buffer, root) then
      documents.open(client, buffer)
      watch(buffer)
      vim.lsp.buf_attach_client(buffer, client.id)
    end
  end
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if is_file_under(buffer, root) and not documents.of(buffer) and not vim.bo[buffer].modified then
      -- The sidecar would take an outdated text for the human's unsaved work.
      edits.reload(buffer)
    end
    attach(buffer)
  end
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufWritePost", "BufFilePost" }, {
    group = vim.api.nvim_create_augroup("parallel.buffers " .. root, {}),
    callback = function(event)
      attach(event.buf)
    end,
  })
end

---Says so once when a file that is on the screen has been deleted. Its buffer keeps the text.
function M.notice_deletions()
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local document = documents.of(vim.api.nvim_win_get_buf(window))
    if document then
      local name = vim.api.nvim_buf_get_name(document.buffer)
      local exists = vim.uv.fs_stat(name) ~= nil
      if document.exists and not exists then
        notice.line(vim.fs.basename(name) .. " is no longer on disk.", "warning")
      end
      document.exists = exists
    end
  end
end

return M
