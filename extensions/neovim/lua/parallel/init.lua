-- The entry points, and which of the sidecar's messages leads where.

local actions = require("parallel.actions")
local buffers = require("parallel.buffers")
local command = require("parallel.command")
local documents = require("parallel.documents")
local lenses = require("parallel.lenses")
local list = require("parallel.views.list")
local marks = require("parallel.marks")
local problems = require("parallel.problems")
local progress = require("parallel.progress")
local quickfix = require("parallel.quickfix")
local ready = require("parallel.ready")
local sidecar = require("parallel.sidecar")
local signals = require("parallel.signals")
local streams = require("parallel.streams")
local team = require("parallel.team")
local terminals = require("parallel.terminals")
local tones = require("parallel.tones")
local tour = require("parallel.views.tour")

local M = {}

M.connect = sidecar.connect
M.open_ready = ready.open
M.run = command.run
M.run_on_diagnostic = command.run_on_diagnostic
M.step = tour.step

---@param text string What follows `:Parallel`, up to the cursor.
---@return string[] words Each replaces the last word.
function M.complete(text)
  ---@type { items: { text: string }[] }?
  local found = sidecar.wait_for("parallel/complete", { line = text })
  return vim.tbl_map(function(item)
    return item.text
  end, found and found.items or {})
end

tones.define()
vim.api.nvim_create_autocmd("ColorScheme", {
  group = vim.api.nvim_create_augroup("parallel.tones", {}),
  callback = tones.define,
})

vim.api.nvim_create_autocmd({ "TabEnter", "DirChanged" }, {
  group = vim.api.nvim_create_augroup("parallel.folders", {}),
  callback = vim.schedule_wrap(sidecar.follow_directory),
})

signals.on_current("connecting", team.reset)
signals.on_current("entered", team.reset)
signals.on_any("connected", buffers.follow)
signals.on_any("connected", problems.follow)
signals.on_any("attached", lenses.follow)
signals.on_any("action", actions.run)
signals.on_current("disconnected", command.forget)
signals.on_any("disconnected", documents.forget)
signals.on_any("disconnected", marks.clear)
signals.on_current("disconnected", progress.stop)
signals.on_current("disconnected", streams.break_off)
signals.on_current("disconnected", team.reset)
signals.on_current("disconnected", tour.break_off)
signals.on_current("parallel/state", team.update)
signals.on_current("parallel/state", list.refresh)
signals.on_current("parallel/state", quickfix.refresh)
signals.on_any("parallel/document", streams.add)
signals.on_any("parallel/marks", marks.draw)
signals.on_any("parallel/ready", ready.announce)
signals.on_any("parallel/ready", list.refresh)
signals.on_current("parallel/reveal", actions.reveal)
signals.on_current("parallel/ring", team.ring)
signals.on_any("parallel/terminal", terminals.open)
signals.on_any("workspace/codeLens/refresh", lenses.refresh_visible)
signals.on_any("workspace/codeLens/refresh", buffers.notice_deletions)

return M
