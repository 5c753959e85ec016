-- A graph's rows as an outline. The folds are kept by id, since the lines change under them.

local actions = require("parallel.actions")
local keys = require("parallel.keys")
local list = require("parallel.views.list")
local panel = require("parallel.panel")
local sidecar = require("parallel.sidecar")
local tones = require("parallel.tones")

local M = {}

local HINTS = "<CR> act · <Tab> fold · a add · r rename · d remove · u undo · g? keys"

---@class parallel.OutlineLine: parallel.Line
---@field row? parallel.Row
---@field node? parallel.Row The row itself, or the one that it is a note about.
---@field branch? string The nearest row that can be folded, which may be this one.

---@param view parallel.ListView
---@param folded table<string, boolean?>
---@return parallel.OutlineLine[]
local function lines_of(view, folded)
  local lines, is_node = panel.plain(view.subtitle or view.empty, "ParallelDetail"), {}
  for _, node in ipairs(view.graph.nodes) do
    is_node[node.id] = true
  end
  local function add(rows, indent, parent)
    for _, row in ipairs(rows) do
      local node, has_children = is_node[row.id] and row or parent, #row.children > 0
      local sign = has_children and (folded[row.id] and "▸ " or "▾ ") or node == row and "• " or ""
      local pieces = {
        { indent .. sign, "ParallelDetail" },
        tones.mark(row.state),
        { row.label, node == row and "ParallelStrong" or nil },
        { row.detail == "" and "" or "  " .. row.detail, "ParallelDetail" },
      }
      table.insert(
        lines,
        panel.line(pieces, {
          id = row.id,
          row = row,
          node = node,
          agent = node.agent,
          branch = has_children and row.id or parent and parent.id,
          enter = function()
            actions.offer(row.label, #row.actions > 0 and row.actions or node.actions)
          end,
        })
      )
      add(folded[row.id] and {} or row.children, indent .. "  ", row)
    end
  end
  add(view.rows, "", nil)
  return keys.add_lines(lines, view.actions)
end

---@param view parallel.ListView
---@param line parallel.OutlineLine
---@param title string
---@return parallel.Action?
local function action_for(view, line, title)
  -- A key that destroys must not reach from a note to its whole branch.
  local node = title ~= "Remove" and line.node or {}
  for _, offered in ipairs({ line.row and line.row.actions or {}, node.actions or {}, view.actions }) do
    for _, action in ipairs(offered) do
      if action.title == title then
        return action
      end
    end
  end
end

---@param old parallel.ListView
---@param new parallel.ListView
---@return string? id
local function first_added(old, new)
  local known = {}
  for _, node in ipairs(old.graph.nodes) do
    known[node.id] = true
  end
  for _, node in ipairs(new.graph.nodes) do
    if not known[node.id] then
      return node.id
    end
  end
end

---@param view parallel.ListView
---@return parallel.Panel
function M.open(view)
  local shown, folded = panel.open("list", view.title), {}
  shown:draw(lines_of(view, folded))
  shown:head(view.title, "", HINTS)
  shown:fit()
  shown:map_help("parallel-outline")
  keys.map(shown)

  local expects_new = false

  ---@param id string
  local function go_to(id)
    for number, line in ipairs(shown.lines) do
      if line.id == id and vim.api.nvim_get_current_buf() == shown.buffer then
        vim.fn.cursor(number, 1)
      end
    end
  end

  local function fold(key, description, is_folded)
    shown:map(key, description, function(line)
      local branch = (line --[[@as parallel.OutlineLine]]).branch
      if branch then
        folded[branch] = is_folded(folded[branch])
        if folded[branch] then
          go_to(branch)
        end
        shown:draw(lines_of(view, folded))
      end
    end)
  end
  for _, key in ipairs({ "<Tab>", "za" }) do
    fold(key, "Fold or unfold the branch", function(was)
      return not was
    end)
  end
  for key, is_folded in pairs({ zc = true, zo = false }) do
    fold(key, is_folded and "Fold the branch" or "Unfold the branch", function()
      return is_folded
    end)
  end
  for key, is_folded in pairs({ zM = true, zR = false }) do
    shown:map(key, is_folded and "Fold all" or "Unfold all", function()
      for _, node in ipairs(view.graph.nodes) do
        folded[node.id] = is_folded
      end
      shown:draw(lines_of(view, folded))
    end)
  end
  for key, title in pairs(view.graph.keys) do
    shown:map(key, title, function(line)
      local action = action_for(view, line --[[@as parallel.OutlineLine]], title)
      if action then
        expects_new = action.input ~= nil or key == "u"
        if key == "a" and line.id then
          folded[line.id] = nil
        end
        actions.run(action)
      end
    end)
  end

  list.keep_live(shown, function(callback)
    sidecar.run(view.refresh, function(newer)
      if newer.kind ~= "list" then
        return callback(panel.plain(newer.text, "ParallelDetail"))
      end
      local added = expects_new and first_added(view, newer --[[@as parallel.ListView]])
      view = newer --[[@as parallel.ListView]]
      callback(lines_of(view, folded))
      if added then
        expects_new = false
        go_to(added)
      end
    end)
  end)
  return shown
end

return M
