-- A change to review: each hunk with its authors and actions, and comments on any of its lines.

local actions = require("parallel.actions")
local folders = require("parallel.folders")
local notice = require("parallel.notice")
local panel = require("parallel.panel")
local sidecar = require("parallel.sidecar")
local text = require("parallel.text")
local tones = require("parallel.tones")

local M = {}

local NEARBY = 20
local UNCOVERED = { "◌", "ParallelWarning" }

---@class parallel.DiffLine: parallel.Line
---@field file? parallel.DiffFile
---@field hunk? parallel.DiffHunk
---@field number? integer As a place in this diff names it. Headings have none.
---@field today? integer The line of today's file that <CR> opens, from zero.

---@class parallel.Diff
---@field panel parallel.Panel
---@field view parallel.DiffView
---@field refresh fun()
local Diff = {}
Diff.__index = Diff

---@type table<integer, parallel.Diff> By buffer.
local open = {}

---@param file parallel.DiffFile
---@param hunk parallel.DiffHunk
---@param id string
---@return parallel.DiffLine
local function hunk_heading(file, hunk, id)
  local untested = #hunk.uncovered > 0 and ("  %d not run by a test"):format(#hunk.uncovered) or ""
  return panel.line({
    { hunk.header, "ParallelDetail" },
    { " " .. table.concat(hunk.authors, ", "), "ParallelAction" },
    { hunk.kept and "  kept" or "", "ParallelDone" },
    { untested, "ParallelWarning" },
  }, {
    id = id,
    file = file,
    hunk = hunk,
    today = hunk.line,
  })
end

---@param lines parallel.DiffLine[]
---@param file parallel.DiffFile
---@param hunk parallel.DiffHunk
local function add_hunk(lines, file, hunk)
  local old, new, size = hunk.header:match("%-(%d+),?%d* %+(%d+),?(%d*)")
  -- The old side's numbers outlast changes elsewhere in the file.
  local id, is_deleted = ("%s@%s/"):format(file.path, old), file.status == "deleted"
  table.insert(lines, hunk_heading(file, hunk, id))
  -- `hunk.line` is the first changed line, and context comes before it.
  local context = 0
  while vim.startswith(hunk.lines[context + 1] or "", " ") do
    context = context + 1
  end
  local heading, today = #lines, hunk.line - context
  local number = is_deleted and tonumber(old) or tonumber(new) + (size == "0" and 1 or 0)
  for index, line in ipairs(hunk.lines) do
    local piece = { line, tones.change(line) }
    lines[heading + index] = panel.line(
      { piece },
      { id = id .. index, file = file, hunk = hunk, number = number, today = today }
    )
    local step = line:sub(1, 1) == "-" and 0 or 1
    number, today = number + (is_deleted and 1 or step), today + step
  end
  for _, index in ipairs(hunk.uncovered) do
    lines[heading + index + 1].sign = UNCOVERED
  end
end

---@param file parallel.DiffFile
---@return parallel.DiffLine
local function file_heading(file)
  local status = file.status .. (file.oldPath and " from " .. file.oldPath or "")
  local about = status .. (file.note == "" and "" or ": " .. file.note)
  return panel.line({
    { file.path, "ParallelTitle" },
    { "  " .. about .. (file.coverage and " · " .. file.coverage or ""), "ParallelDetail" },
  }, {
    id = file.path,
    file = file,
    today = file.hunks[1] and file.hunks[1].line or 0,
  })
end

---@param view parallel.DiffView
---@return parallel.DiffLine[]
local function lines_of(view)
  -- The actions share one line, so that the diff stays in place as they come and go.
  local offered = vim.tbl_map(function(action)
    return { "▸ " .. text.one_line(action.title) .. "  ", "ParallelAction" }
  end, view.actions)
  local lines = #offered > 0 and { offered } or {}
  for _, warning in ipairs(view.warnings) do
    vim.list_extend(lines, panel.plain("! " .. warning, "ParallelWarning"))
  end
  if #view.files == 0 then
    vim.list_extend(lines, panel.plain(view.empty, "ParallelDetail"))
  end
  for _, file in ipairs(view.files) do
    table.insert(lines, file_heading(file))
    for _, hunk in ipairs(file.hunks) do
      add_hunk(lines, file, hunk)
    end
  end
  return lines
end

---@param offered parallel.Action[]
---@param start string Of its command line.
---@return parallel.Action?
local function action_among(offered, start)
  return vim.iter(offered):find(function(action)
    return vim.startswith(action.command, start)
  end)
end

---@param view parallel.DiffView
---@return string keys Those that work in this diff.
local function keys_of(view)
  local takes_comments, can_keep = false, false
  for _, file in ipairs(view.files) do
    takes_comments = takes_comments or file.shown ~= ""
    for _, hunk in ipairs(file.hunks) do
      can_keep = can_keep or action_among(hunk.actions, "/keep ") ~= nil
    end
  end
  local keys = takes_comments and "c comment · S send · a ask" or "<CR> open · . actions"
  return keys .. (can_keep and " · K keep" or "") .. " · g? more"
end

---@param view parallel.DiffView
function Diff:show(view)
  self.view = view
  self.panel:head(view.title, "", keys_of(view))
  self.panel:draw(lines_of(view))
end

---@param first integer A row of the panel.
---@param last integer
---@param hunk? parallel.DiffHunk Only its changed lines count.
---@return string? place
---@return string? problem
function Diff:place(first, last, hunk)
  local from, to ---@type parallel.DiffLine?, parallel.DiffLine?
  for row = math.max(first, 1), math.min(last, #self.panel.lines) do
    local line = self.panel.lines[row] --[[@as parallel.DiffLine]]
    if line.number and (not hunk or line.hunk == hunk and tones.change(line[1][1])) then
      from, to = from or line, line
    end
  end
  if not (from and to) then
    return nil, "Move to a line of a hunk first."
  elseif from.file ~= to.file then
    return nil, "Select lines of one file."
  elseif from.file.shown == "" then
    return nil, "This diff is only for reading."
  end
  return ("%s:%d-%d@%s"):format(from.file.file, from.number, to.number, from.file.shown)
end

---@param step 1|-1
---@param is_wanted fun(line: parallel.DiffLine): any
function Diff:jump(step, is_wanted)
  local lines, count = self.panel.lines, vim.v.count1
  for row = vim.fn.line(".") + step, step > 0 and #lines or 1, step do
    if
      count > 0 and is_wanted(lines[row] --[[@as parallel.DiffLine]])
    then
      count = count - 1
      self.panel:scroll_to(row)
    end
  end
end

function Diff:map_keys()
  local shown = self.panel
  shown:map("<CR>", "Open the file at this line", function(line)
    ---@cast line parallel.DiffLine
    if line.file then
      actions.go_to({ file = line.file.file, line = math.max(line.today or 0, 0) })
    else
      actions.offer(self.view.title, self.view.actions)
    end
  end)
  shown:map(".", "Pick an action", function(line)
    ---@cast line parallel.DiffLine
    local of_hunk = vim.list_slice(line.hunk and line.hunk.actions or {})
    actions.offer("Actions", vim.list_extend(of_hunk, self.view.actions))
  end)
  for key, name in pairs({ c = "comment", a = "explain" }) do
    local options = { buffer = shown.buffer, nowait = true, desc = "Run " .. name .. " on these lines" }
    vim.keymap.set({ "n", "x" }, key, "<Plug>(parallel-" .. name .. ")", options)
  end
  shown:map("K", "Keep this hunk", function(line)
    ---@cast line parallel.DiffLine
    local keep = action_among(line.hunk and line.hunk.actions or {}, "/keep ")
    if keep then
      actions.run(keep)
    else
      notice.line("Only an agent's uncommitted hunk can be kept.", "warning")
    end
  end)
  shown:map("S", "Send the comments", function()
    actions.run({ title = "Send", command = "/comments send" })
  end)
  shown:map("R", "Refresh", self.refresh)
  for bracket, step in pairs({ ["]"] = 1, ["["] = -1 }) do
    shown:map(bracket .. "c", "Go to another hunk", function()
      self:jump(step, function(line)
        return line.hunk and not line.number
      end)
    end)
    shown:map(bracket .. bracket, "Go to another file", function()
      self:jump(step, function(line)
        return line.file and not line.hunk
      end)
    end)
  end
  shown:map_help("parallel-diff")
end

---Brings the diffs on the screen up to date. They do not follow agents' edits, since they are being read.
function M.refresh()
  for _, diff in pairs(open) do
    diff.refresh()
  end
end

---@param task string One that has ended, and so has no diff any more.
function M.close_about(task)
  for _, diff in pairs(open) do
    if (diff.view.refresh or ""):match("^/diff (%S+)") == task then
      diff.panel:close()
    end
  end
end

---The place that a command means if it is given in a diff. In any other buffer, there are no results.
---@param name string
---@param range? { [1]: integer, [2]: integer }
---@return string? place
---@return string? problem
function M.place(name, range)
  local diff, row = open[vim.api.nvim_get_current_buf()], vim.fn.line(".")
  if not diff then
    return
  end
  local line = diff.panel.lines[row] --[[@as parallel.DiffLine]]
  if range then
    return diff:place(range[1], range[2])
  elseif line.hunk and not line.number then
    return diff:place(row, row + #line.hunk.lines, line.hunk)
  elseif line.hunk and name == "explain" then
    -- As in a file, the question is about the hunk. In a long one, it is about this part.
    return diff:place(row - NEARBY, row + NEARBY, line.hunk)
  end
  return diff:place(row, row)
end

---@param view parallel.DiffView
---@return parallel.Panel
function M.open(view)
  local self = setmetatable({ panel = panel.open("diff", view.title) }, Diff)
  self.refresh = sidecar.one_at_a_time(function(done)
    if not self.view.refresh then
      return done()
    end
    sidecar.refresh(self.view.refresh, function(newer)
      if newer.kind == "diff" then
        self:show(newer --[[@as parallel.DiffView]])
      else
        notice.show(newer.text, newer.level)
      end
      done()
    end)
  end, folders.current())
  self:show(view)
  self:map_keys()
  open[self.panel.buffer] = self
  self.panel:on_close(function()
    open[self.panel.buffer] = nil
  end)
  return self.panel
end

return M
