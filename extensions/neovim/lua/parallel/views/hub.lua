-- The whole team at a glance: what waits for the user, then agents, errands, conflicts and changes.

local actions = require("parallel.actions")
local list = require("parallel.views.list")
local notice = require("parallel.notice")
local panel = require("parallel.panel")
local ready = require("parallel.ready")
local sidecar = require("parallel.sidecar")
local team = require("parallel.team")
local tones = require("parallel.tones")
local turn = require("parallel.turn")

local M = {}

local SECTIONS = { "/prompts", "/agents", "/conflicts", "/comments", "/changes" }
local KEYS = "<CR> act · t task · s steer · l timeline · d diff · b board · g? more"
local STARTERS = { t = "task", a = "ask", p = "plan" }
local ABOUT_ANYONE = { l = "timeline", d = "diff", f = "follow" }

---@return parallel.Line[]
local function errand_lines()
  local lines, state = {}, team.state()
  for _, news in ipairs(ready.waiting()) do
    table.insert(
      lines,
      panel.line({
        { "  " },
        tones.mark(news.level == "info" and "done" or "warning"),
        { news.text },
      }, {
        id = news.actions[1].command,
        enter = function()
          ready.open(news)
        end,
      })
    )
  end
  for _, errand in ipairs(state and state.errands or {}) do
    local cancel = { title = "Cancel", command = errand.cancel }
    table.insert(
      lines,
      panel.line({
        { "  " },
        tones.mark("working"),
        { errand.title },
        { "  " .. errand.progress, "ParallelDetail" },
      }, {
        id = errand.cancel,
        action = cancel,
        enter = function()
          actions.offer(errand.title, { cancel })
        end,
      })
    )
  end
  return #lines > 0 and vim.list_extend({ { { "Tours, answers and reviews", "ParallelTitle" } } }, lines)
    or {}
end

---@param found table<string, parallel.View>
---@return parallel.Line[]
local function lines_of(found)
  local lines = {}
  for _, command in ipairs(SECTIONS) do
    local view = found[command]
    if view.kind == "message" then
      vim.list_extend(lines, panel.plain(view.text, "ParallelError"))
    elseif #view.rows > 0 or command == "/agents" then
      table.insert(lines, { { view.title, "ParallelTitle" } })
      list.add_rows(lines, view.rows, "  ", command)
      if #view.rows == 0 then
        table.insert(lines, { { "  No agents yet. Press t to start one.", "ParallelDetail" } })
      end
    end
    vim.list_extend(lines, command == "/agents" and errand_lines() or {})
  end
  return lines
end

---@param shown parallel.Panel
local function map_keys(shown)
  for key, name in pairs(STARTERS) do
    shown:map(key, "Write a new " .. name, function()
      vim.cmd.Parallel(name)
    end)
  end
  for key, name in pairs(ABOUT_ANYONE) do
    shown:map(key, "Run " .. name .. " for this line's agent", function(line)
      actions.run({ title = name, command = ("/%s %s"):format(name, line.agent or "") })
    end)
  end
  -- Never a bare /stop: a tour's line may have gone, or become ready, just before the key.
  shown:map("x", "Stop this line's agent, or cancel or dismiss it", function(line)
    if line.action then
      actions.run(line.action)
    elseif line.id == "/agents" .. (line.agent or "") then
      actions.run({ title = "Stop", command = "/stop " .. line.agent })
    elseif ready.forget(line.id) then
      list.refresh()
    else
      notice.line("Move to the line of an agent, a tour or a review first.", "warning")
    end
  end)
  shown:map("w", "Write a new task for a worktree", function()
    vim.cmd.Parallel("task --worktree")
  end)
  shown:map("b", "Show the task board", function()
    vim.cmd.Parallel("tasks")
  end)
  shown:map_help("parallel-hub")
  shown:map("s", "Steer this line's agent, or all", function(line)
    actions.steer(line.agent)
  end)
end

---@param callback fun(lines: parallel.Line[])
local function fetch(callback)
  local found = {}
  for _, command in ipairs(SECTIONS) do
    sidecar.run(command, function(view)
      found[command] = view
      if vim.tbl_count(found) == #SECTIONS then
        callback(lines_of(found))
      end
    end)
  end
end

function M.open()
  fetch(function(lines)
    turn.wait(function()
      local shown = panel.open("hub", "Parallel")
      shown:head("Parallel", "", KEYS)
      shown:draw(lines)
      map_keys(shown)
      list.keep_live(shown, fetch)
      shown:focus()
    end)
  end)
end

return M
