-- Agents' hunks in the sign column, each in its author's colour.

local documents = require("parallel.documents")
local tones = require("parallel.tones")

local M = {}

local namespace = vim.api.nvim_create_namespace("parallel.marks")
-- Below diagnostics, which have 10, and above the usual git signs.
local PRIORITY = 9

---@param params parallel.Marks
function M.draw(params)
  local document = documents.at(params.uri)
  if not document or document.version ~= params.version then
    return
  end
  vim.api.nvim_buf_clear_namespace(document.buffer, namespace, 0, -1)
  for _, mark in ipairs(params.marks) do
    vim.api.nvim_buf_set_extmark(document.buffer, namespace, mark.start, 0, {
      end_row = mark["end"] - 1,
      sign_text = mark.deleted and "‾" or "┃",
      sign_hl_group = tones.agent(mark.colour),
      priority = PRIORITY,
      strict = false,
    })
  end
end

---Of the buffers that no sidecar follows any more.
function M.clear()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    if not documents.of(buffer) then
      vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
    end
  end
end

return M
