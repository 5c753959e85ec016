-- A step whose answer is a page, such as a pull request's description.

local panel = require("parallel.panel")
local text = require("parallel.text")

local M = {}

local namespace = vim.api.nvim_create_namespace("parallel.page")
local KEYS = "<C-S> or :wq sends · :q! cancels"

---@param view parallel.StepView
---@param input parallel.Input
---@param answer fun(text: string)
function M.open(view, input, answer)
  local origin, buffer = vim.api.nvim_get_current_win(), vim.api.nvim_create_buf(false, true)
  local options = vim.bo[buffer]
  vim.api.nvim_buf_set_name(buffer, ("parallel://%d/page"):format(buffer))
  -- Undo must not empty it, and the text may be a stranger's.
  options.undolevels, options.modeline = -1, false
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(input.value, "\r?\n"))
  options.undolevels = vim.go.undolevels
  -- As 'acwrite', it makes `:q` warn of edits that would be lost.
  options.buftype, options.bufhidden, options.modified = "acwrite", "wipe", false
  local height = math.max(math.floor(vim.o.lines / 2), 3)
  local window = vim.api.nvim_open_win(buffer, true, { split = "below", win = -1, height = height })
  options.filetype = "markdown"
  local about = text.one_line(table.concat({ input.label, view.problem or view.body }, "  "))
  if vim.o.laststatus < 3 then
    vim.wo[window][0].winbar = panel.bar(view.title, about, "")
    vim.wo[window][0].statusline = " " .. KEYS .. "%<%=%P "
  else
    vim.wo[window][0].winbar = panel.bar(view.title, KEYS, about)
  end

  local is_just_written = false
  local function send()
    is_just_written = true
    vim.api.nvim_buf_delete(buffer, { force = true })
  end
  vim.keymap.set("n", "<C-S>", send, { buffer = buffer, desc = "Send" })
  vim.keymap.set("i", "<C-S>", "<Esc><C-S>", { buffer = buffer, remap = true, desc = "Send" })

  -- As with a commit message, `:wq` sends. `:w` alone does not, since many type it by habit.
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buffer,
    callback = function()
      is_just_written, options.modified = true, false
      -- Keys that were typed ahead run before anything scheduled.
      vim.on_key(function()
        is_just_written = false
        vim.on_key(nil, namespace)
      end, namespace)
      vim.schedule(function()
        is_just_written = false
        if vim.api.nvim_buf_is_loaded(buffer) then
          options.modified = true
        end
      end)
    end,
  })
  vim.api.nvim_create_autocmd("BufUnload", {
    buffer = buffer,
    callback = function()
      if is_just_written then
        local written = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
        vim.schedule(function()
          vim.fn.win_gotoid(origin)
          answer(written)
        end)
      end
    end,
  })
end

return M
