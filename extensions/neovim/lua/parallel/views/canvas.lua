-- A Markdown file that an agent is writing: its own buffer, which stays live, in a window set for reading.

local panel = require("parallel.panel")

local M = {}

---@param view parallel.DocumentView
---@param file string
function M.open(view, file)
  local buffer = vim.fn.bufadd(file)
  vim.bo[buffer].buflisted = true
  local window = vim.fn.bufwinid(buffer)
  if window < 0 then
    window = vim.api.nvim_open_win(buffer, false, { split = "right", win = -1 })
  end
  vim.api.nvim_set_current_win(window)
  local options = vim.wo[window][0]
  options.wrap, options.linebreak, options.breakindent, options.conceallevel = true, true, true, 2
  options.winbar = panel.bar(view.title, "", "select, then :Parallel passage")
  -- Neovim ships this parser, and only its highlights hide Markdown's marks.
  pcall(vim.treesitter.start, buffer, "markdown")
end

return M
