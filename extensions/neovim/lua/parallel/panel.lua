-- The windows that views are drawn in: timelines and tours at the side of a tab page, a thread below its
-- lines, and the rest at the bottom.

local text = require("parallel.text")

local M = {}

local namespace = vim.api.nvim_create_namespace("parallel.panel")

local SLOTS = { timeline = "side", tour = "side", thread = "below" }
local SMALLEST_TO_SPLIT = 14
local LEFT_TO_OTHERS = 6

---@class parallel.Line
---@field [integer] { [1]: string, [2]: string? } Pieces of text, each with its highlight group.
---@field id? string The cursor stays with this when the panel is drawn again.
---@field agent? string Whom the line is about.
---@field entry? string The timeline entry that it is a part of.
---@field enter? fun() What <CR> does here.
---@field action? parallel.Action The view's action that it stands for.
---@field sign? { [1]: string, [2]: string } A text for the sign column, and its highlight group.

---@class parallel.Panel
---@field buffer integer
---@field lines parallel.Line[]
local Panel = {}
Panel.__index = Panel

---@type table<integer, parallel.Panel?> By buffer.
local panels = {}

-- Only lines on the screen are coloured, since a diff can have tens of thousands.
vim.api.nvim_set_decoration_provider(namespace, {
  on_win = function(_, _, buffer)
    return panels[buffer] ~= nil
  end,
  on_line = function(_, _, buffer, row)
    local start = 0
    for _, piece in ipairs(panels[buffer].lines[row + 1] or {}) do
      if piece[2] then
        local colour = { end_col = start + #piece[1], hl_group = piece[2], ephemeral = true, strict = false }
        vim.api.nvim_buf_set_extmark(buffer, namespace, row, start, colour)
      end
      start = start + #piece[1]
    end
  end,
})

---@param window integer
---@return boolean
function M.is_panel(window)
  return vim.b[vim.api.nvim_win_get_buf(window)].parallel_view ~= nil
end

---@param kind string
---@param above? integer
---@return vim.api.keyset.win_config
local function room_for(kind, above)
  local height = above and vim.fn.winheight(above) or 0
  if height >= SMALLEST_TO_SPLIT then
    return { split = "below", win = above, height = math.floor(height / 2) }
  elseif SLOTS[kind] then
    return { split = "right", win = -1, width = math.max(math.floor(vim.o.columns * 0.45), 20) }
  end
  return { split = "below", win = -1, height = math.max(math.floor(vim.o.lines * 0.4), 3) }
end

---@param buffer integer
---@param kind string
---@param above? integer
---@return integer window
local function place(buffer, kind, above)
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local shown = vim.b[vim.api.nvim_win_get_buf(window)].parallel_view
    if shown and SLOTS[shown] == SLOTS[kind] then
      vim.api.nvim_win_set_buf(window, buffer)
      return window
    end
  end
  return vim.api.nvim_open_win(buffer, false, room_for(kind, above))
end

---@param window integer
---@param kind string
local function dress(window, kind)
  local options = vim.wo[window][0]
  options.number, options.relativenumber, options.signcolumn =
    false, false, kind == "tour" and "yes" or "auto"
  options.spell, options.list, options.foldenable, options.conceallevel = false, false, false, 0
  options.wrap, options.linebreak, options.breakindent = true, true, true
  options.breakindentopt = (kind == "list" or kind == "hub") and "shift:2" or ""
  options.winfixwidth, options.winfixheight = SLOTS[kind] ~= nil, SLOTS[kind] ~= "side"
end

---@param words string
---@return string
local function literal(words)
  -- 'winbar' and 'statusline' evaluate what follows a percent sign.
  return (text.shorten(text.one_line(words), 200):gsub("%%", "%%%%"))
end

---@param title string
---@param detail string
---@param keys string
---@return string bar For 'winbar' or 'statusline'.
function M.bar(title, detail, keys)
  -- Where room is short, the keys go. Without keys, the detail's start does: a headline ends in its cost.
  local rest = keys == "" and "%<" .. literal(detail) or literal(detail) .. "%<%=" .. literal(keys) .. " "
  return "%#ParallelTitle# " .. literal(title) .. "%#ParallelDetail#  " .. rest
end

---Replaces the view that the panel shows. The focus stays where it is.
---@param kind string
---@param title string
---@param above? integer The window to open below, if that has the room.
---@return parallel.Panel
function M.open(kind, title, above)
  local buffer = vim.api.nvim_create_buf(false, true)
  local self = setmetatable({ buffer = buffer, lines = {} }, Panel)
  panels[buffer] = self
  self:on_close(function()
    panels[buffer] = nil
  end)
  local options = vim.bo[buffer]
  options.bufhidden, options.modeline, options.modifiable, options.undolevels = "wipe", false, false, -1
  vim.b[buffer].parallel_view = kind
  vim.api.nvim_buf_set_name(buffer, ("parallel://%d/%s"):format(buffer, kind))
  self:map("q", "Close the panel", function()
    local origin = vim.w.parallel_origin
    self:close()
    vim.fn.win_gotoid(origin or 0)
  end)
  self:map("<CR>", "Open or act on this line", function(line)
    if line.enter then
      line.enter()
    end
  end)
  dress(place(buffer, kind, above), kind)
  options.filetype = "parallel"
  self:head(title, "", "")
  return self
end

---@param pieces parallel.Line
---@param fields table Its other fields.
---@return any line
function M.line(pieces, fields)
  for name, value in pairs(fields) do
    pieces[name] = value
  end
  return pieces
end

---@param body string
---@param group? string
---@param indent? string
---@return parallel.Line[]
function M.plain(body, group, indent)
  return vim.tbl_map(function(line)
    return { { (indent or "") .. line, group } }
  end, text.lines(body))
end

---@return boolean
function Panel:is_open()
  return vim.api.nvim_buf_is_loaded(self.buffer)
end

---Leaves alone a user who has begun to type or select since they asked for the view.
function Panel:focus()
  local origin = vim.api.nvim_get_current_win()
  if vim.api.nvim_get_mode().mode:match("^nt?$") and vim.api.nvim_get_current_buf() ~= self.buffer then
    vim.fn.win_gotoid(vim.fn.bufwinid(self.buffer))
    vim.w.parallel_origin = origin
  end
end

---Grows the window until it shows all of the view, or little is left of the others.
---@param least? integer So many lines are shown even at the others' cost.
function Panel:fit(least)
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    local wanted = vim.api.nvim_win_text_height(window, {}).all + 1 -- With the title.
    local height = math.min(wanted, math.max(vim.o.lines - LEFT_TO_OTHERS, (least or 0) + 1))
    vim.api.nvim_win_set_height(window, math.max(height, vim.api.nvim_win_get_height(window)))
  end
end

---Puts the cursor on a line, and that at the top of the window.
---@param row integer From one.
function Panel:scroll_to(row)
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.fn.win_execute(window, ("normal! %dzt0"):format(row))
  end
end

function Panel:close()
  if self:is_open() then
    vim.api.nvim_buf_delete(self.buffer, { force = true })
  end
end

---Calls back once, when the view is closed or replaced.
---@param callback fun()
function Panel:on_close(callback)
  vim.api.nvim_create_autocmd("BufUnload", { buffer = self.buffer, once = true, callback = callback })
end

---@param key string
---@param description string
---@param callback fun(line: parallel.Line)
function Panel:map(key, description, callback)
  vim.keymap.set("n", key, function()
    callback(self.lines[vim.fn.line(".")] or {})
  end, { buffer = self.buffer, nowait = true, desc = description })
end

---@param tag string Where the help lists this view's keys.
function Panel:map_help(tag)
  self:map("g?", "List the keys", function()
    -- Only a plugin manager builds the help's tags, so the file is found without them.
    local file = vim.api.nvim_get_runtime_file("doc/parallel.txt", false)[1]
    vim.cmd.sview({ vim.fn.fnameescape(file) })
    vim.bo.filetype = "help"
    vim.fn.search([[\V*]] .. tag .. "*")
    vim.cmd("normal! zt")
  end)
end

---The title goes above the view, and its keys below.
---@param title string
---@param detail string
---@param keys string
function Panel:head(title, detail, keys)
  keys = keys == "" and "q closes" or keys .. " · q closes"
  -- With one status line for all windows, the keys join the title.
  local has_foot = vim.o.laststatus < 3
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    vim.wo[window][0].winbar = M.bar(title, detail, has_foot and "" or keys)
    if has_foot then
      vim.wo[window][0].statusline = " " .. literal(keys) .. "%<%=%P "
    end
  end
end

---@param callback fun()
function Panel:every_second(callback)
  local timer = vim.fn.timer_start(1000, function()
    callback()
  end, { ["repeat"] = -1 })
  self:on_close(function()
    vim.fn.timer_stop(timer)
  end)
end

---@param one parallel.Line
---@param other parallel.Line
---@return boolean
local function look_alike(one, other)
  if #one ~= #other or one.sign ~= other.sign then
    return false
  end
  for index, piece in ipairs(one) do
    if piece[1] ~= other[index][1] or piece[2] ~= other[index][2] then
      return false
    end
  end
  return true
end

---@param buffer integer
---@param first integer
---@param last integer
---@param lines parallel.Line[]
local function write(buffer, first, last, lines)
  local texts = {}
  for row, line in ipairs(lines) do
    local whole = ""
    for _, piece in ipairs(line) do
      whole = whole .. piece[1]
    end
    local is_broken = whole:find("\n", 1, true) or whole:find("\0", 1, true)
    texts[row] = is_broken and whole:gsub("[%z\n]", " ") or whole
  end
  if last ~= first then
    vim.api.nvim_buf_clear_namespace(buffer, namespace, first, last)
  end
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, first, last, false, texts)
  vim.bo[buffer].modifiable = false
  for row, line in ipairs(lines) do
    if line.sign then
      local sign = { sign_text = line.sign[1], sign_hl_group = line.sign[2] }
      vim.api.nvim_buf_set_extmark(buffer, namespace, first + row - 1, 0, sign)
    end
  end
end

---Replaces some lines. Those at their start and end that look the same are not written again.
---@param first integer From zero.
---@param last integer Exclusive.
---@param lines parallel.Line[]
function Panel:splice(first, last, lines)
  local head, tail, shared, was_empty = 0, 0, math.min(#lines, last - first), #self.lines == 0
  while head < shared and look_alike(lines[head + 1], self.lines[first + head + 1]) do
    head = head + 1
  end
  while head + tail < shared and look_alike(lines[#lines - tail], self.lines[last - tail]) do
    tail = tail + 1
  end
  local rest = vim.list_slice(self.lines, last + 1)
  for index = #self.lines, first + 1, -1 do
    self.lines[index] = nil
  end
  vim.list_extend(vim.list_extend(self.lines, lines), rest)
  if head + tail < math.max(#lines, last - first) then
    -- Even an empty buffer has a line.
    local changed = vim.list_slice(lines, head + 1, #lines - tail)
    write(self.buffer, first + head, was_empty and -1 or last - tail, changed)
  end
end

---Where the cursor's line will be or, if that goes, the next one that stays.
---@param old parallel.Line[]
---@param row integer
---@param new parallel.Line[]
---@return integer?
local function row_after(old, row, new)
  if not (old[row] and old[row].id) then
    return
  end
  local rows = {}
  for index, line in ipairs(new) do
    rows[line.id or ""] = index
  end
  for index = row, #old do
    if rows[old[index].id] then
      return rows[old[index].id]
    end
  end
end

---@param lines parallel.Line[]
function Panel:draw(lines)
  if not self:is_open() then
    return
  end
  local views = {}
  for _, window in ipairs(vim.fn.win_findbuf(self.buffer)) do
    local view = vim.api.nvim_win_call(window, vim.fn.winsaveview)
    local row = row_after(self.lines, view.lnum, lines)
    -- At the top, what is new there should come into view.
    local top = row and view.topline > 1 and math.max(view.topline + row - view.lnum, 1) or 1
    views[window] = row and { lnum = row, col = view.col, topline = top }
  end
  self:splice(0, #self.lines, lines)
  for window, view in pairs(views) do
    vim.api.nvim_win_call(window, function()
      vim.fn.winrestview(view)
    end)
  end
end

return M
