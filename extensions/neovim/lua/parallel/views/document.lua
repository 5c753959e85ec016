-- Markdown, whose end may still be streaming in.

local keys = require("parallel.keys")
local markdown = require("parallel.markdown")
local panel = require("parallel.panel")
local streams = require("parallel.streams")
local thread = require("parallel.views.thread")

local M = {}

---@param view parallel.DocumentView
---@return parallel.Panel
function M.open(view)
  if view.thread then
    return thread.open(view)
  end
  local shown, stream = panel.open("document", view.title), view.stream and streams.take(view.stream)
  local function draw()
    -- The code is indented, or the cursor would lie on it.
    local lines = vim.tbl_map(function(line)
      return { { " " }, { line, "ParallelQr" } }
    end, view.qr or {})
    shown:draw(keys.add_lines(vim.list_extend(lines, markdown.lines(view.markdown, stream)), view.actions))
  end
  if stream then
    stream.draw = draw
  end
  draw()
  if view.qr then
    shown:fit(#view.qr)
  end
  if #view.actions > 0 then
    shown:head(view.title, "", ". actions")
    keys.map(shown)
  end
  return shown
end

return M
