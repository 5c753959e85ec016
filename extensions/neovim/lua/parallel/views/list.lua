-- Nested rows, kept live while they are on the screen.

local actions = require("parallel.actions")
local folders = require("parallel.folders")
local keys = require("parallel.keys")
local panel = require("parallel.panel")
local sidecar = require("parallel.sidecar")
local team = require("parallel.team")
local tones = require("parallel.tones")

local M = {}

---@type table<parallel.Panel, fun()>
local live = {}

---@type table<string, parallel.Panel?> The latest list about each task.
local about = {}

---A list about a task that has ended would go on offering to merge it.
---@param task string
function M.close_about(task)
  local shown = about[task]
  about[task] = nil
  if shown then
    shown:close()
  end
end

---Brings the lists on the screen up to date.
function M.refresh()
  for _, refresh in pairs(live) do
    refresh()
  end
end

---@param lines parallel.Line[]
---@param rows parallel.Row[]
---@param indent string
---@param scope string Keeps the ids of several lists apart.
---@param parent? parallel.Line Stands in for a row with no agent, place or action of its own.
function M.add_rows(lines, rows, indent, scope, parent)
  for _, row in ipairs(rows) do
    local label = { row.label, row.id == row.agent and team.colour(row.agent) or nil }
    local detail = { row.detail == "" and "" or "  " .. row.detail, "ParallelDetail" }
    local line = { { indent }, tones.mark(row.state), label, detail }
    line.id, line.agent = scope .. row.id, row.agent or parent and parent.agent
    line.enter = parent and parent.enter
    if row.location or #row.actions > 0 then
      line.enter = function()
        actions.offer(row.label, row.actions, row.location)
      end
    end
    table.insert(lines, line)
    M.add_rows(lines, row.children, indent .. "    ", scope, line)
  end
end

---@param view parallel.View
---@return parallel.Line[]
local function lines_of(view)
  local lines = view.subtitle and panel.plain(view.subtitle, "ParallelDetail") or {}
  if #(view.rows or {}) == 0 then
    vim.list_extend(lines, panel.plain(view.empty or view.text, "ParallelDetail"))
  end
  M.add_rows(lines, view.rows or {}, "", "")
  return keys.add_lines(lines, view.actions or {})
end

---@param shown parallel.Panel
---@param fetch fun(callback: fun(lines: parallel.Line[]))
function M.keep_live(shown, fetch)
  local refresh = sidecar.one_at_a_time(function(done)
    fetch(function(lines)
      shown:draw(lines)
      done()
    end)
  end, folders.current())
  live[shown] = refresh
  shown:on_close(function()
    live[shown] = nil
  end)
  -- The team may have changed while this view waited for its turn.
  refresh()
end

---@param view parallel.ListView
---@return parallel.Panel
function M.open(view)
  local shown = panel.open("list", view.title)
  local lines = lines_of(view)
  shown:draw(lines)
  if #view.actions > 0 then
    -- Their own lines are at the end, which may be out of sight.
    local titles = vim.tbl_map(function(action)
      return action.title
    end, view.actions)
    shown:head(view.title, "", "<CR> act · . " .. table.concat(titles, ", "))
  elseif vim.iter(lines):any(function(line)
    return line.enter ~= nil
  end) then
    shown:head(view.title, "", "<CR> act")
  end
  local task = vim.tbl_get(view, "data", "task")
  if task then
    about[task] = shown
  end
  -- The board's last lanes would be out of sight.
  if task or vim.tbl_get(view, "data", "tasks") then
    shown:fit()
  end
  keys.map(shown)
  if view.refresh then
    M.keep_live(shown, function(callback)
      sidecar.refresh(view.refresh, function(newer)
        callback(lines_of(newer))
      end)
    end)
  end
  return shown
end

return M
