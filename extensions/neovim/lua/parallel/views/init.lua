-- Hands each view to the module that draws its shape.

local actions = require("parallel.actions")
local canvas = require("parallel.views.canvas")
local diff = require("parallel.views.diff")
local folders = require("parallel.folders")
local list = require("parallel.views.list")
local notice = require("parallel.notice")
local outline = require("parallel.views.outline")
local progress = require("parallel.progress")
local quickfix = require("parallel.quickfix")
local ready = require("parallel.ready")
local sidecar = require("parallel.sidecar")
local sides = require("parallel.views.sides")
local step = require("parallel.views.step")
local timeline = require("parallel.views.timeline")
local turn = require("parallel.turn")

local M = {}

---@type table<string, { open: fun(view: any): parallel.Panel }>
local SHAPES = {
  diff = diff,
  document = require("parallel.views.document"),
  list = list,
  prompt = require("parallel.views.prompt"),
  tour = require("parallel.views.tour"),
}

---@return boolean
local function is_typing()
  return vim.api.nvim_get_mode().mode:match("^[iRt]") ~= nil
end

---@param folder string
local function open_folder(folder)
  if not is_typing() then
    folders.show(folder)
    sidecar.connect()
  end
end

---@param view parallel.MessageView
local function show_message(view)
  if view.clipboard then
    vim.fn.setreg('"', view.clipboard)
    if vim.fn.has("clipboard") == 1 then
      vim.fn.setreg("+", view.clipboard)
    end
  end
  if view.location then
    turn.wait(function()
      if not is_typing() then
        actions.go_to(view.location)
      end
    end)
  end
  if view.folder then
    turn.wait(function()
      open_folder(view.folder)
    end)
  end
  notice.show(view.text, view.level)
end

---@param view parallel.View
function M.show(view)
  if view.kind == "message" then
    return show_message(view --[[@as parallel.MessageView]])
  elseif view.kind == "timeline" then
    return timeline.show(view --[[@as parallel.TimelineView]])
  elseif not SHAPES[view.kind] then
    return notice.show(("This plugin cannot show a %s. Update it."):format(view.kind), "warning")
  end
  turn.wait(function()
    if view.sides and not is_typing() then
      sides.open(view.sides)
    elseif view.file and not is_typing() then
      canvas.open(view --[[@as parallel.DocumentView]], view.file)
    elseif
      quickfix.takes(view --[[@as parallel.ListView]])
    then
      quickfix.open(view --[[@as parallel.ListView]])
    elseif view.graph then
      outline.open(view --[[@as parallel.ListView]]):focus()
    else
      SHAPES[view.kind].open(view):focus()
    end
  end)
end

---@param view parallel.View
---@return string[] tasks One, or an arena's.
local function tasks_ended_by(view)
  local facts = view.kind == "message" and vim.tbl_get(view, "data") or {}
  return facts.ending and { facts.task } or facts.ended or {}
end

---Runs a command of the user's and shows its answer, after any questions that it asks.
---@param line string
---@param on_success? fun()
---@param folder? string By default the current one.
function M.run(line, on_success, folder)
  folder = folder or folders.current()
  ready.forget(line)
  sidecar.run(
    line,
    progress.until_called(function(view)
      if view.kind == "step" then
        return turn.wait(function()
          step.open(view --[[@as parallel.StepView]], function(answer)
            turn.expect()
            M.run(answer, on_success, folder)
          end)
        end)
      end
      for _, ended in ipairs(tasks_ended_by(view)) do
        list.close_about(ended)
        diff.close_about(ended)
        ready.forget_task(ended)
      end
      if vim.tbl_get(view, "data", "ended") then
        ready.forget("/arenas " .. vim.tbl_get(view, "data", "arena"))
      end
      turn.wait(sidecar.leave_removed)
      M.show(view)
      list.refresh() -- A changed setting, say, is no change to the team's state.
      if view.kind == "message" then
        diff.refresh()
      end
      if on_success and view.level ~= "error" then
        on_success()
      end
    end),
    folder
  )
end

return M
