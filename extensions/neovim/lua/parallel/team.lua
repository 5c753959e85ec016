-- The team's latest state. It tells the user, in one line, when an agent needs them or has ended.

local notice = require("parallel.notice")
local text = require("parallel.text")
local tones = require("parallel.tones")

local M = {}

---@type table<string, number> When each agent last ended. A message can wake one, so it may end again.
local endings = {}
---@type table<string, true> It outlasts a move between trees, since a worktree has the same prompts.
local announced = {}
local connected_at, ready, status = 0, 0, ""
---@type parallel.TeamState?
local latest

---@param alias? string
---@return parallel.Agent?
function M.agent(alias)
  for _, agent in ipairs(latest and latest.agents or {}) do
    if agent.alias == alias then
      return agent
    end
  end
end

---@param alias string
---@return string group
function M.colour(alias)
  local agent = M.agent(alias)
  return agent and tones.agent(agent.colour) or "ParallelDetail"
end

---@return string
function M.status()
  return status
end

---@return parallel.TeamState?
function M.state()
  return latest
end

---@param state parallel.TeamState?
local function remember(state)
  local before, parts = status, { state and state.text ~= "" and state.text or nil }
  vim.list_extend(parts, { ready > 0 and ready .. " ready" or nil })
  vim.list_extend(parts, { state and state.following and "following " .. state.following })
  -- It can hold a file's name, and some status line plugins would evaluate what follows a percent sign.
  latest, status = state, text.one_line(table.concat(parts, ", ")):gsub("%%", "％")
  if status ~= before then
    vim.api.nvim_exec_autocmds("User", { pattern = "ParallelStatus", modeline = false })
    vim.cmd("redrawstatus!")
  end
end

---@param count integer How many tours, answers and reviews wait to be opened.
function M.count_ready(count)
  ready = count
  remember(latest)
end

---Neovim's own bell is off by default, so this one goes straight to the terminal.
function M.ring()
  local send = (vim.api --[[@as table]])["nvim_ui_send"]
  if send then
    send("\a")
  else
    vim.fn.chansend(vim.v.stderr, "\a")
  end
end

function M.reset()
  local seconds, microseconds = vim.uv.gettimeofday()
  endings, connected_at = {}, (seconds or 0) + microseconds / 1e6
  remember(nil)
end

---@param agent parallel.Agent
local function announce_ending(agent)
  -- A reviewer ends in `parallel/ready`.
  if
    agent.role == "reviewer"
    or not agent.endedAt
    or agent.endedAt <= (endings[agent.alias] or connected_at)
  then
    return
  end
  endings[agent.alias] = agent.endedAt
  if agent.announced then
    return
  end
  -- Not its diff: a lead has none, nor has an agent that answered a question.
  local hint = ":Parallel agents " .. agent.alias
  if agent.state == "done" then
    local verdict = agent.verified == nil and "" or agent.verified and ", verified" or ", not verified"
    local level = agent.verified == false and "warning" or "info"
    notice.line(("%s is done%s. %s"):format(agent.label, verdict, agent.detail), level, hint)
  elseif agent.state == "error" then
    notice.line(agent.label .. " failed. " .. agent.detail, "error", hint)
  end
end

---@param state parallel.TeamState
function M.update(state)
  remember(state)
  for _, agent in ipairs(state.agents) do
    announce_ending(agent)
  end
  -- Prompts come last, since the last line is the one that stays on the screen.
  for _, prompt in ipairs(state.prompts) do
    -- A prompt's number is unique only in its sidecar.
    local asker = M.agent(prompt.agent)
    local key = ("%d %s"):format(prompt.id, asker and asker.startedAt or prompt.title)
    if not announced[key] then
      announced[key] = true
      notice.line(prompt.title, "warning", ":Parallel waiting")
    end
  end
end

return M
