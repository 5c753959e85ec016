-- The folders that were opened in tab pages of their own. Each has its own connection, since that serves one
-- tree, and the working directory says which is meant.

local M = {}

-- Stands for the folder that Neovim first connected from.
M.FIRST = ""

---@type table<string, string> The root of each folder's tree.
local roots = {}

---@param folder string
---@param root string
function M.note(folder, root)
  roots[folder] = root
end

---@return string[]
function M.all()
  return vim.tbl_keys(roots)
end

---@param folder string
---@return boolean
function M.exists(folder)
  return folder == M.FIRST or vim.uv.fs_stat(folder) ~= nil
end

---@param path string A real path.
---@return string? folder That of the innermost tree which holds it.
---@return string? root
function M.holding(path)
  local found, longest = nil, nil
  for folder, root in pairs(roots) do
    if vim.fs.relpath(root, path) and #root > #(longest or "") then
      found, longest = folder, root
    end
  end
  return found, longest
end

---@return string
function M.current()
  local real = vim.uv.fs_realpath(vim.fn.getcwd()) -- A finished worktree's is gone.
  return real and M.holding(real) or M.FIRST
end

---@param folder string
---@return string directory Where its relay runs.
function M.directory(folder)
  if folder ~= M.FIRST then
    return folder
  end
  return M.current() == M.FIRST and vim.fn.getcwd() or vim.fn.getcwd(-1, -1)
end

---Goes to the folder's tab page, or else opens one.
---@param folder string A real path.
function M.show(folder)
  if not vim.tbl_contains(roots, folder) then
    roots[folder] = folder
  end
  for number, tab in ipairs(vim.api.nvim_list_tabpages()) do
    if vim.uv.fs_realpath(vim.fn.getcwd(-1, number)) == folder then
      return vim.api.nvim_set_current_tabpage(tab)
    end
  end
  vim.cmd.tabnew()
  vim.cmd.tcd({ vim.fn.fnameescape(folder) })
end

---Their buffers stay. One that cannot be closed goes back to the global directory.
---@param folder string
local function close_tabs_of(folder)
  for number = vim.fn.tabpagenr("$"), 1, -1 do
    if vim.fn.haslocaldir(-1, number) == 1 and vim.fn.getcwd(-1, number) == folder then
      local window = vim.fn.win_getid(1, number)
      if not pcall(vim.cmd.tabclose, { tostring(number) }) then
        vim.fn.win_execute(window, "silent! tcd " .. vim.fn.fnameescape(vim.fn.getcwd(-1, -1)))
      end
    end
  end
end

---@return string[] folders Those that are no longer on disk.
function M.drop_removed()
  local removed = vim.tbl_filter(function(folder)
    return not M.exists(folder)
  end, M.all())
  for _, folder in ipairs(removed) do
    roots[folder] = nil
    close_tabs_of(folder)
  end
  return removed
end

return M
