-- Turns what follows `:Parallel` into a command line, adding what only the editor knows: the place.

local actions = require("parallel.actions")
local compose = require("parallel.compose")
local diff = require("parallel.views.diff")
local documents = require("parallel.documents")
local hub = require("parallel.views.hub")
local notice = require("parallel.notice")
local picker = require("parallel.picker")
local progress = require("parallel.progress")
local sidecar = require("parallel.sidecar")
local turn = require("parallel.turn")
local views = require("parallel.views")

local M = {}

-- Known here, so that the buffer to write in opens before the next key, and before the sidecar is up.
local STARTERS = {
  task = "What should the agent do?",
  ask = "What do you want to know?",
  plan = "What should it plan?",
}
local SHORT = { t = "task", a = "ask", p = "plan" }

---@class parallel.Context
---@field range? { [1]: integer, [2]: integer } The first and the last line, counted from one.
---@field problem? string A diagnostic's message.

---@type parallel.CommandInfo[]?
local known

function M.forget()
  known = nil
end

---@param callback fun(commands: parallel.CommandInfo[])
local function with_commands(callback)
  if known then
    return callback(known)
  end
  sidecar.request(
    "parallel/commands",
    vim.empty_dict(),
    progress.until_called(function(_, result)
      known = result and result.commands
      callback(known or {})
    end)
  )
end

---@param text string
---@return boolean
local function starts_with_place(text)
  local path = text:match("^(.-):%d")
  return path ~= nil and (not path:find("%s") or vim.uv.fs_stat(path) ~= nil)
end

---@param ... string Some may be empty.
---@return string
local function joined(...)
  local words = vim.tbl_filter(function(word)
    return word ~= ""
  end, { ... })
  return table.concat(words, " ")
end

---@param name string
---@param text string
---@param place string
---@param context parallel.Context
local function start_agent(name, text, place, context)
  local at = context.range and "--at=" .. place or ""
  local problem = context.problem and "--problem=" .. vim.json.encode(context.problem) or ""
  ---@param written string
  ---@param on_success? fun()
  local function submit(written, on_success)
    turn.expect()
    -- It takes its turn behind earlier commands.
    with_commands(function()
      views.run(joined("/" .. name, at, problem, written), on_success)
    end)
  end
  local worktree = text:match("^%-%-worktree%S*%s*$") and vim.trim(text) or ""
  if text ~= "" and worktree == "" then
    return submit(text)
  end
  local about =
    joined(context.range and vim.fs.basename(place) or "", worktree ~= "" and "in a worktree" or "")
  compose.open(STARTERS[name], about, function(written, on_success)
    submit(joined(worktree, written), on_success)
  end)
end

---@param place? string
---@param problem? string Why there is none.
local function ask_for_comment(place, problem)
  if not place then
    return notice.line(problem or "Only lines of a file or a diff take comments.", "warning")
  end
  actions.run({ title = "Comment", command = "/comment " .. place, input = "Your comment" })
end

---Asks which task is meant, unless that is the only one, or the one whose worktree this is.
---@param line string
---@param title string
---@param is_required boolean
local function pick_task(line, title, is_required)
  sidecar.request("parallel/complete", { line = line .. " " }, function(_, found)
    local here, options = vim.fs.basename(vim.fn.getcwd()), {}
    for _, item in ipairs(found and found.items or {}) do
      if item.text == here then
        return views.run(line .. " " .. here)
      end
      table.insert(options, {
        title = joined(item.text, item.detail ~= "" and " (" .. item.detail .. ")" or ""),
        take = function()
          actions.run({ title = title, command = line .. " " .. item.text })
        end,
      })
    end
    if #options == 0 or (#options == 1 and not is_required) or turn.has_typed() then
      return views.run(line)
    end
    turn.wait(function()
      picker.open({ title = title, options = options })
    end)
  end)
end

---@param line string What follows `:Parallel`.
---@param context parallel.Context
function M.run(line, context)
  local word, text = line:match("^%s*/?(%S*)%s*(.*)")
  if word == "" then
    return hub.open()
  end
  -- Taken now, since the cursor may have moved on by the time that the sidecar is up.
  local buffer, file = vim.api.nvim_get_current_buf(), vim.api.nvim_buf_get_name(0)
  local place = file .. ":" .. (context.range and table.concat(context.range, "-") or vim.fn.line("."))
  local name = SHORT[word:lower()] or word:lower()
  local is_file = file ~= "" and vim.bo.buftype == ""
  if STARTERS[name] and context.range and not is_file then
    return notice.line("Only lines of a file can be sent along.", "error")
  elseif STARTERS[name] then
    return start_agent(name, text, place, context)
  end
  if name == "understand" and is_file and (text == "" or text == "%") then
    text = file
  end
  local in_diff, problem = diff.place(name, context.range)
  if name == "comment" and text == "" then
    -- Asked at once, since the next keys are the comment.
    return ask_for_comment(in_diff or is_file and place or nil, problem)
  end
  turn.expect()
  with_commands(function(commands)
    local command = vim.iter(commands):find(function(found)
      return found.name == name
    end)
    local first = command and command.arguments[1] or {}
    local lacks_place = first.kind == "place" and not starts_with_place(text)
    if lacks_place and (in_diff or documents.of(buffer)) then
      views.run(joined("/" .. word, in_diff or place, text))
    elseif lacks_place and first.required and problem then
      notice.line(problem, "warning")
    elseif command and text == "" and first.kind == "choice" and vim.startswith(first.name, "task") then
      pick_task("/" .. name, command.title, first.required)
    else
      views.run(joined(vim.startswith(word, "@") and word or "/" .. word, text))
    end
  end)
end

---Starts an agent on the worst diagnostic at the cursor. Neovim gives a server's code actions only that
---server's own diagnostics, so the sidecar never sees these.
---@param line string
function M.run_on_diagnostic(line)
  local worst ---@type vim.Diagnostic?
  for _, found in ipairs(vim.diagnostic.get(0, { lnum = vim.fn.line(".") - 1 })) do
    if found.source ~= "parallel" and (not worst or found.severity < worst.severity) then
      worst = found
    end
  end
  if not worst then
    return notice.line("There is no diagnostic on this line.", "warning")
  end
  M.run(line, { range = { worst.lnum + 1, (worst.end_lnum or worst.lnum) + 1 }, problem = worst.message })
end

return M
