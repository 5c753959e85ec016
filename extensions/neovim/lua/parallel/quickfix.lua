-- Changes and conflicts in the quickfix list.

local notice = require("parallel.notice")
local sidecar = require("parallel.sidecar")
local text = require("parallel.text")

local M = {}

---@type { id: integer, refresh: string, items: table[] }?
local latest

---@param view parallel.ListView
---@return boolean
function M.takes(view)
  return view.refresh == "/changes" or view.refresh == "/conflicts"
end

---@param rows parallel.Row[]
---@param items table[]
---@param parent? parallel.Row Names the file of a row with no place, as a deleted file's is.
---@return table[] items One for each innermost row.
local function collect(rows, items, parent)
  for _, row in ipairs(rows) do
    if #row.children > 0 then
      collect(row.children, items, row)
    else
      local place = row.location
      -- The list has columns of its own for the place.
      local label = row.label:gsub("^%d+: ", ""):gsub("^(#%d+) .*", "%1")
      label = not place and parent and parent.label .. " " .. label or label
      table.insert(items, {
        filename = place and place.file,
        lnum = place and place.line + 1,
        text = text.one_line(label .. "  " .. row.detail),
        type = row.state == "error" and "E" or nil,
      })
    end
  end
  return items
end

---@param view parallel.ListView
function M.open(view)
  local items = collect(view.rows, {})
  if #items == 0 then
    return notice.line(view.empty, "info")
  end
  vim.fn.setqflist({}, " ", { title = "Parallel: " .. view.title, items = items })
  latest = { id = vim.fn.getqflist({ id = 0 }).id, refresh = view.refresh, items = items }
  local window, is_typing = vim.api.nvim_get_current_win(), vim.api.nvim_get_mode().mode ~= "n"
  vim.cmd("botright copen")
  if is_typing then
    vim.api.nvim_set_current_win(window)
  end
end

---Keeps the list live while it is on the screen.
M.refresh = sidecar.one_at_a_time(function(done)
  local list, shown = latest, vim.fn.getqflist({ id = 0, winid = 0 })
  if not list or shown.id ~= list.id or shown.winid == 0 then
    return done()
  end
  sidecar.run(list.refresh, function(view)
    local items = view.kind == "list" and collect(view.rows, {}) or list.items
    if not vim.deep_equal(items, list.items) then
      list.items = items
      local index = vim.fn.getqflist({ id = list.id, idx = 0 }).idx
      vim.fn.setqflist({}, "r", { id = list.id, items = items, idx = math.max(math.min(index, #items), 1) })
    end
    done()
  end)
end)

return M
