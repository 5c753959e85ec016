-- What an agent or the team says and does, live. An update rewrites only the lines that it changes.

local actions = require("parallel.actions")
local entry_lines = require("parallel.views.entry").lines
local folders = require("parallel.folders")
local panel = require("parallel.panel")
local sidecar = require("parallel.sidecar")
local signals = require("parallel.signals")
local team = require("parallel.team")
local turn = require("parallel.turn")

local M = {}

local KEYS = "s steer · r raw · <Tab> fold"

---@class parallel.Item
---@field entry parallel.Entry
---@field row integer Of its first line, from zero.
---@field count integer
---@field folded? boolean The user's choice, which outlasts updates.

---@class parallel.Timeline
---@field view parallel.TimelineView
---@field panel parallel.Panel
---@field items parallel.Item[]
---@field by_id table<string, parallel.Item?>
local Timeline = {}
Timeline.__index = Timeline

---@param item parallel.Item
---@return boolean
local function is_folded(item)
  if item.folded == nil then
    return item.entry.folded or item.entry.kind == "raw"
  end
  return item.folded
end

---@param entry parallel.Entry
---@return parallel.Item
function Timeline:add(entry)
  local last = self.items[#self.items]
  local item = { entry = entry, row = last and last.row + last.count or 0, count = 0 }
  table.insert(self.items, item)
  self.by_id[entry.id] = item
  return item
end

---@param item parallel.Item
---@return parallel.Line[]
function Timeline:lines_of(item)
  return entry_lines(item.entry, is_folded(item), not self.view.agent)
end

---@param item parallel.Item
---@param lines parallel.Line[]
function Timeline:redraw(item, lines)
  self.panel:splice(item.row, item.row + item.count, lines)
  -- From the end, where nearly all changes are.
  for index = #self.items, 1, -1 do
    local later = self.items[index]
    if later == item then
      break
    end
    later.row = later.row + #lines - item.count
  end
  item.count = #lines
end

---@param entry parallel.Entry
function Timeline:put(entry)
  local item = self.by_id[entry.id]
  if entry.update == "remove" then
    self.by_id[entry.id] = nil
    return item and self:redraw(item, {})
  elseif not item then
    item = self:add(entry)
  elseif entry.update == "append" then
    -- A copy, since another tab page's timeline may hold the same table.
    item.entry = vim.tbl_extend("force", item.entry, { body = item.entry.body .. entry.body })
  else
    item.entry = entry
  end
  self:redraw(item, self:lines_of(item))
end

---A window whose cursor is on the last line stays there.
---@param entries parallel.Entry[]
function Timeline:update(entries)
  if not self.panel:is_open() then
    return
  end
  local tailing = vim.tbl_filter(function(window)
    return vim.fn.line(".", window) == vim.fn.line("$", window)
  end, vim.fn.win_findbuf(self.panel.buffer))
  for _, entry in ipairs(entries) do
    if not self.view.agent or entry.agent == self.view.agent then
      self:put(entry)
    end
  end
  for _, window in ipairs(tailing) do
    vim.api.nvim_win_set_cursor(window, { vim.fn.line("$", window), 0 })
  end
end

function Timeline:head()
  local agent, title = team.agent(self.view.agent), self.view.title .. (self.view.raw and " (raw)" or "")
  if agent then
    local seconds = math.max(math.floor((agent.endedAt or os.time()) - agent.startedAt), 0)
    title = ("%s  %s %d:%02d"):format(title, agent.state, math.floor(seconds / 60), seconds % 60)
  end
  self.panel:head(title, agent and agent.headline or team.status(), KEYS)
end

---@param raw boolean
---@return string
function Timeline:command(raw)
  return ("/timeline %s%s"):format(self.view.agent or "all", raw and " raw" or "")
end

function Timeline:map_keys()
  ---@param line parallel.Line
  local function fold(line)
    local item = self.by_id[line.entry or ""]
    if item then
      item.folded = not is_folded(item)
      self:redraw(item, self:lines_of(item))
      vim.api.nvim_win_set_cursor(0, { item.row + 1, 0 })
    end
  end
  self.panel:map("<Tab>", "Fold or unfold this entry", fold)
  self.panel:map("<CR>", "Go to this place, or fold or unfold", function(line)
    (line.enter or fold)(line)
  end)
  self.panel:map("s", "Steer this agent", function(line)
    actions.steer(self.view.agent or line.agent)
  end)
  self.panel:map("r", "Switch between entries and raw events", function()
    actions.run({ title = "Raw", command = self:command(not self.view.raw) })
  end)
end

---The sidecar pushes no raw events, so they are fetched: at most once a second, and only after a change.
---@return fun() tick
function Timeline:raw_fetcher()
  local is_outdated = true
  self.panel:on_close(signals.on_own("parallel/state", function()
    is_outdated = true
  end))
  return sidecar.one_at_a_time(function(done)
    if not is_outdated then
      return done()
    end
    is_outdated = false
    sidecar.refresh(self:command(true), function(view)
      self:update(vim.tbl_filter(function(entry)
        return not self.by_id[entry.id]
      end, view.entries or {}))
      done()
    end)
  end, folders.current())
end

---@param view parallel.TimelineView
---@return parallel.Timeline
local function open(view)
  local self = setmetatable({ view = view, items = {}, by_id = {} }, Timeline)
  self.panel = panel.open("timeline", view.title)
  local lines = {}
  for _, entry in ipairs(view.entries) do
    local item = self:add(entry)
    item.count = #vim.list_extend(lines, self:lines_of(item)) - item.row
  end
  self.panel:draw(lines)
  vim.fn.win_execute(vim.fn.bufwinid(self.panel.buffer), "normal! Gzb")
  self:map_keys()
  local function head()
    self:head()
  end
  head()
  self.panel:every_second(head)
  self.panel:on_close(signals.on_own("parallel/state", head))
  if view.raw then
    self.panel:every_second(self:raw_fetcher())
  end
  return self
end

---Listens at once, so that nothing is missed while the window waits for its turn.
---@param view parallel.TimelineView
function M.show(view)
  ---@type parallel.Timeline?, parallel.Entry[]
  local timeline, backlog = nil, {}
  local stop = signals.on_own("parallel/timeline", function(params)
    if view.raw then
      return
    elseif timeline then
      timeline:update(params.entries)
    else
      vim.list_extend(backlog, params.entries)
    end
  end)
  turn.wait(function()
    timeline = open(view)
    timeline:update(backlog)
    timeline.panel:on_close(stop)
    timeline.panel:focus()
  end)
end

return M
