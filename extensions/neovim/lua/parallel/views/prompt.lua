-- An approval, a question or a plan: all of its text, then the answers.

local actions = require("parallel.actions")
local panel = require("parallel.panel")
local signals = require("parallel.signals")
local turn = require("parallel.turn")

local M = {}

---@param view parallel.PromptView
---@return string
local function countdown(view)
  return view.deadline and (", taken in %d s"):format(math.max(view.deadline - os.time(), 0)) or ""
end

---@param view parallel.PromptView
---@return parallel.Line[]
local function lines_of(view)
  -- Indented, so that no line of the body can pass for an answer.
  local lines = panel.plain(view.body, nil, "    ")
  table.insert(lines, {})
  for _, line in ipairs(lines) do
    line.enter = function()
      actions.offer(view.title, view.actions)
    end
  end
  for _, action in ipairs(view.actions) do
    local line = { { "▸ " .. action.title, "ParallelAction" } }
    if action.title == view.recommended then
      table.insert(line, { "  recommended" .. countdown(view), "ParallelDetail" })
    end
    line.id = action.title
    line.enter = function()
      actions.run(action)
    end
    table.insert(lines, line)
  end
  return lines
end

---The panel closes once the prompt has an answer, from this client or another.
---@param view parallel.PromptView
---@return parallel.Panel
function M.open(view)
  local shown = panel.open("prompt", view.title)
  local function draw()
    shown:head(view.title, view.deadline and view.recommended .. countdown(view) or "", "<CR> answers")
    shown:draw(lines_of(view))
  end
  draw()
  shown:fit()
  if view.deadline then
    shown:every_second(draw)
  end
  ---@param state parallel.TeamState
  local function close_if_answered(state)
    for _, prompt in ipairs(state.prompts) do
      if prompt.id == view.id then
        return
      end
    end
    turn.wait(function()
      shown:close()
    end)
  end
  shown:on_close(signals.on_own("parallel/state", close_if_answered))
  return shown
end

return M
