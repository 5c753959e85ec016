-- One question of a dialog, such as the wizard. Its text stays in a frame while `vim.ui` asks.

local notice = require("parallel.notice")
local page = require("parallel.views.page")
local panel = require("parallel.panel")
local picker = require("parallel.picker")
local popup = require("parallel.popup")
local sidecar = require("parallel.sidecar")
local text = require("parallel.text")
local turn = require("parallel.turn")

local M = {}

---@class parallel.Step
---@field view parallel.StepView
---@field send fun(line: string)
---@field frame? integer The window with its text.
---@field height integer Of that window.
local Step = {}
Step.__index = Step

---@param words? string
---@return string[]
local function lines_of(words)
  return words and words ~= "" and text.lines(words) or {}
end

---@param view parallel.StepView
---@param send fun(line: string)
---@return parallel.Step
local function new(view, send)
  return setmetatable({ view = view, send = send, height = 0 }, Step)
end

function Step:open_frame()
  local view = self.view
  local problem = lines_of(view.problem)
  local lines = vim.list_extend(vim.list_slice(problem), lines_of(view.body))
  if #lines > 0 then
    self.frame, self.height =
      popup.framed(view.title, lines, view.problem and "ParallelError" or "ParallelWorking")
    popup.colour(self.frame, #problem, "ParallelError")
  end
end

---Puts the frame just above Neovim's own prompt. Another picker may be anywhere, but seldom at the very top.
---@param lines? integer What that prompt covers.
function Step:make_room(lines)
  if self.frame and vim.api.nvim_win_is_valid(self.frame) then
    local row = lines and vim.o.lines - math.max(lines, vim.o.cmdheight + 1) or self.height
    vim.api.nvim_win_set_config(self.frame, { relative = "editor", row = row, col = 0 })
  end
  vim.cmd.redraw()
end

function Step:close()
  popup.close(self.frame)
  -- Takes the answered prompt off the command line.
  vim.api.nvim_echo({ { "" } }, false, {})
  vim.cmd.redraw()
end

---@param value string
function Step:answer(value)
  self:close()
  if not sidecar.client() then
    return notice.line("The sidecar has ended. Run the command again.", "error")
  end
  -- At its debug level, Neovim logs every request, and this one may hold a key.
  local level = vim.lsp.log.get_level()
  vim.lsp.log.set_level(vim.log.levels.OFF)
  local sent, problem = pcall(self.send, self.view.command .. " " .. value)
  vim.lsp.log.set_level(level)
  assert(sent, problem)
end

---@param options { prompt: string, default: string }
---@param callback fun(typed: string?)
local function input_secret(options, callback)
  if vim.fn.reg_recording() ~= "" then
    vim.cmd("normal! q") -- The macro would hold the keys.
  end
  local asked, typed = pcall(vim.fn.inputsecret, vim.tbl_extend("force", options, { cancelreturn = vim.NIL }))
  callback(asked and typed ~= vim.NIL and typed or nil)
end

---@param input parallel.Input
---@param cancel fun()
function Step:type(input, cancel)
  if input.multiline then
    self:close()
    return page.open(self.view, input, function(written)
      self:answer(written)
    end)
  end
  local has_title = self.frame ~= nil or #self.view.choices > 0 or input.label == self.view.title
  local prompt = text.one_line(has_title and input.label or self.view.title .. "  " .. input.label) .. ": "
  self:make_room((input.secret or picker.is_built_in(vim.ui.input)) and 1 or nil)
  local ask = input.secret and input_secret or vim.ui.input
  ask({ prompt = prompt, default = input.value }, function(typed)
    if typed then
      self:answer(typed)
    else
      cancel()
    end
  end)
end

function Step:ask()
  local view, input = self.view, self.view.input
  local function cancel()
    self:close()
  end
  if input and #view.choices == 0 then
    return self:type(input, cancel)
  end
  picker.open({
    title = view.title,
    options = vim.tbl_map(function(choice)
      return {
        title = choice.title .. (choice.detail == "" and "" or "  (" .. choice.detail .. ")"),
        take = function()
          self:answer(choice.value)
        end,
      }
    end, view.choices),
    last = input and {
      title = input.label .. "…  (type it)",
      take = function()
        self:type(input, function()
          self:ask()
        end)
      end,
    },
    cancel = cancel,
    reserved = self.height,
    before = function(lines)
      self:make_room(picker.is_built_in(vim.ui.select) and lines or nil)
    end,
  })
end

---@return boolean fits
function Step:show_text()
  self:open_frame()
  if self.height <= vim.o.lines / 2 then
    return true
  end
  popup.close(self.frame)
  self.frame, self.height = nil, 0
  return false
end

---The question waits in the panel until the user turns to it.
---@return parallel.Panel
function Step:park()
  local view = self.view
  local shown = panel.open("step", view.title)
  shown:head(view.title, "", "<CR> answers")
  local lines = view.problem and panel.plain(view.problem, "ParallelError") or {}
  vim.list_extend(lines, view.body ~= "" and panel.plain(view.body) or {})
  table.insert(lines, { { "▸ Press <CR> in this window to answer.", "ParallelAction" } })
  shown:draw(lines)
  shown:map("<CR>", "Answer", function()
    shown:close()
    self:show_text()
    self:ask()
  end)
  return shown
end

---@param view parallel.StepView
---@param send fun(line: string) Runs the command line that answers it.
function M.open(view, send)
  local step = new(view, send)
  if turn.has_typed() then
    step:park()
  elseif step:show_text() then
    step:ask()
  else
    step:park():focus()
  end
end

return M
