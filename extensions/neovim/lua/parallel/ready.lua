-- Tours, answers and reviews that have become ready. They are announced, and wait until the user opens them.

local actions = require("parallel.actions")
local notice = require("parallel.notice")
local team = require("parallel.team")

local M = {}

---@type parallel.Ready[] The latest first.
local waiting = {}

---@param news parallel.Ready[]
local function keep(news)
  waiting = news
  team.count_ready(#waiting)
end

---@param news parallel.Ready
function M.announce(news)
  if #news.actions == 0 then
    return notice.show(news.text, news.level)
  end
  keep(vim.list_extend({ news }, waiting))
  notice.line(news.text, news.level, ":Parallel " .. news.actions[1].command:sub(2))
end

---@return parallel.Ready[]
function M.waiting()
  return waiting
end

---@param line? string A command line that has been run, by whatever way.
---@return boolean was_waiting
function M.forget(line)
  local before = #waiting
  keep(vim.tbl_filter(function(news)
    return not vim.iter(news.actions):any(function(action)
      return action.command == line
    end)
  end, waiting))
  return #waiting < before
end

---Its news would lead nowhere.
---@param task string One that has ended.
function M.forget_task(task)
  keep(vim.tbl_filter(function(news)
    return not vim.iter(news.actions):any(function(action)
      return action.command:match("^%S+ (%S+)") == task
    end)
  end, waiting))
end

---@param news? parallel.Ready By default the latest.
function M.open(news)
  news = news or waiting[1]
  if not news then
    notice.line("Nothing is ready that you have not opened.", "info")
  elseif #news.actions == 1 then
    actions.run(news.actions[1])
  else
    actions.offer(news.text, news.actions)
  end
end

return M
