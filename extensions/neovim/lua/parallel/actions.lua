-- What <CR> can do in a view: go to a place, or run one of the sidecar's actions.

local notice = require("parallel.notice")
local panel = require("parallel.panel")
local picker = require("parallel.picker")
local text = require("parallel.text")
local turn = require("parallel.turn")

local M = {}

---@param window integer
---@return boolean
local function is_for_files(window)
  return not panel.is_panel(window)
    and vim.bo[vim.api.nvim_win_get_buf(window)].buftype == ""
    and vim.fn.win_gettype(window) == ""
    and not vim.wo[window].winfixbuf
end

---Shows the place beside the panels, which stay.
---@param location parallel.Location
---@return integer window
function M.display(location)
  local buffer = vim.fn.bufadd(location.file)
  vim.bo[buffer].buflisted = true
  local windows = { vim.fn.bufwinid(buffer), vim.fn.win_getid(), vim.fn.win_getid(vim.fn.winnr("#")) }
  local window = vim.iter(vim.list_extend(windows, vim.api.nvim_tabpage_list_wins(0))):find(function(found)
    return found > 0 and is_for_files(found)
  end)
  if window then
    vim.fn.win_execute(window, "normal! m'")
  end
  -- With 'nohidden', a window that has unsaved text refuses another buffer.
  if not (window and pcall(vim.api.nvim_win_set_buf, window, buffer)) then
    window = vim.api.nvim_open_win(buffer, false, { split = "above", win = -1 })
  end
  vim.api.nvim_win_set_cursor(window, { math.min(location.line + 1, vim.fn.line("$", window)), 0 })
  vim.fn.win_execute(window, "normal! zv")
  return window
end

---A buffer would show its bytes. The path is given too, since there may be no viewer, as over SSH.
---@param file string
local function open_picture(file)
  local _, problem = vim.ui.open(file)
  notice.show((problem and "No viewer was found for " or "Opening ") .. file, problem and "warning" or "info")
end

---@param location parallel.Location
function M.go_to(location)
  if not vim.uv.fs_stat(location.file) then
    return notice.line(vim.fn.fnamemodify(location.file, ":.") .. " is not on disk.", "warning")
  end
  if vim.endswith(location.file, ".png") then
    return open_picture(location.file)
  end
  vim.api.nvim_set_current_win(M.display(location))
end

---Moves the view with a followed agent. It never moves the focus, or a cursor that is about to type.
---@param params { location: parallel.Location }
function M.reveal(params)
  local mode = vim.api.nvim_get_mode().mode
  if mode == "n" and vim.fn.getcmdwintype() == "" and vim.uv.fs_stat(params.location.file) then
    vim.fn.win_execute(M.display(params.location), "normal! zz")
  end
end

---@param action parallel.Action
---@param folder? string Whose sidecar offered it, if that may not be the current one's.
function M.run(action, folder)
  ---@param line string
  local function send(line)
    turn.expect()
    -- Required late, since the views require this module.
    require("parallel.views").run(line, nil, folder)
  end
  if not action.input then
    return send(action.command)
  end
  local label = text.one_line(action.input)
  vim.ui.input({ prompt = label .. (vim.endswith(label, "?") and " " or ": ") }, function(typed)
    -- An empty answer cancels, unless the label allows it.
    if typed and (vim.trim(typed) ~= "" or action.input:find("may be empty", 1, true)) then
      send(action.command .. " " .. typed)
    end
  end)
end

---@param alias? string Without one, all agents at work.
function M.steer(alias)
  M.run({ title = "Steer", command = "/send " .. (alias or "all"), input = "Message to " .. (alias or "all") })
end

---Goes straight to the location if there is nothing else to choose.
---@param title string
---@param actions parallel.Action[]
---@param location? parallel.Location
function M.offer(title, actions, location)
  if #actions == 0 then
    return location and M.go_to(location)
  end
  local options = vim.tbl_map(function(action)
    return {
      title = action.title,
      take = function()
        M.run(action)
      end,
    }
  end, actions)
  if location then
    table.insert(options, 1, {
      title = location.line == 0 and "Open the file" or "Go to the line",
      take = function()
        M.go_to(location)
      end,
    })
  end
  picker.open({ title = title, options = options })
end

return M
