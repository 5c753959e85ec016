-- The mark and the colour of each state.

local M = {}

local LINKS = {
  ParallelTitle = "Title",
  ParallelDetail = "Comment",
  ParallelAction = "Special",
  ParallelWorking = "DiagnosticInfo",
  ParallelDone = "DiagnosticOk",
  ParallelWarning = "DiagnosticWarn",
  ParallelError = "DiagnosticError",
  ParallelCode = "String",
  ParallelStrong = "@markup.strong",
  ParallelLines = "DiffChange",
  ParallelAdded = "Added",
  ParallelRemoved = "Removed",
  -- Few groups differ in hue under every colour scheme.
  ParallelAgent1 = "DiagnosticInfo",
  ParallelAgent2 = "DiagnosticWarn",
  ParallelAgent3 = "DiagnosticOk",
  ParallelAgent4 = "DiagnosticHint",
  ParallelAgent5 = "Constant",
  ParallelAgent6 = "Statement",
}

local MARKS = {
  working = { "● ", "ParallelWorking" },
  waiting = { "? ", "ParallelWarning" },
  paused = { "‖ ", "ParallelDetail" },
  done = { "✓ ", "ParallelDone" },
  error = { "✗ ", "ParallelError" },
  stopped = { "■ ", "ParallelDetail" },
  pending = { "○ ", "ParallelDetail" },
  warning = { "! ", "ParallelWarning" },
}

local CHANGES = { ["+"] = "ParallelAdded", ["-"] = "ParallelRemoved" }

function M.define()
  for group, link in pairs(LINKS) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
  -- A camera needs dark on light, whatever the colour scheme.
  local black_on_white = { fg = "#000000", bg = "#ffffff", ctermfg = 16, ctermbg = 231, default = true }
  vim.api.nvim_set_hl(0, "ParallelQr", black_on_white)
end

---@param colour integer From 0 to 5.
---@return string group
function M.agent(colour)
  return "ParallelAgent" .. colour % 6 + 1
end

---@param line string Of a diff.
---@return string? group None for an unchanged line.
function M.change(line)
  return CHANGES[line:sub(1, 1)]
end

---@param state string
---@return { [1]: string, [2]: string? } piece Empty for `plain`, and for a state from a later release.
function M.mark(state)
  return MARKS[state] or { "" }
end

return M
