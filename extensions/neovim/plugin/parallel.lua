if vim.g.loaded_parallel then
  return
end
vim.g.loaded_parallel = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Parallel needs Neovim 0.11 or later.", vim.log.levels.WARN)
  return
end

-- Without `bar`, so that `|` and `"` are part of the text.
vim.api.nvim_create_user_command("Parallel", function(command)
  require("parallel").run(
    command.args,
    { range = command.range > 0 and { command.line1, command.line2 } or nil }
  )
end, {
  nargs = "*",
  range = true,
  desc = "Start, steer and review agents",
  complete = function(_, line, cursor)
    return require("parallel").complete(line:sub(1, cursor):match("%f[%a]P%a*%s+(.*)") or "")
  end,
})

vim.api.nvim_set_keymap("n", "<Plug>(parallel-hub)", "<Cmd>Parallel<CR>", { noremap = true })
local names = "task ask plan keep revert next previous explain comment compare waiting timeline changes "
  .. "conflicts diff tour walk review tasks next-task finish"
for name in names:gmatch("%S+") do
  local plug = "<Plug>(parallel-" .. name .. ")"
  vim.api.nvim_set_keymap("n", plug, "<Cmd>Parallel " .. name .. "<CR>", { noremap = true })
  vim.api.nvim_set_keymap("x", plug, ":Parallel " .. name .. "<CR>", { noremap = true, silent = true })
end
vim.api.nvim_set_keymap(
  "n",
  "<Plug>(parallel-worktree)",
  "<Cmd>Parallel task --worktree<CR>",
  { noremap = true }
)
for name, line in pairs({ fix = "task Fix this problem.", why = "ask Explain this problem." }) do
  local keys = ("<Cmd>lua require('parallel').run_on_diagnostic(%q)<CR>"):format(line)
  vim.api.nvim_set_keymap("n", "<Plug>(parallel-" .. name .. ")", keys, { noremap = true })
end
for move in ("next previous first last up down place"):gmatch("%S+") do
  local keys = ("<Cmd>lua require('parallel').step(%q)<CR>"):format(move)
  vim.api.nvim_set_keymap("n", "<Plug>(parallel-tour-" .. move .. ")", keys, { noremap = true })
end
local open_ready = "<Cmd>lua require('parallel').open_ready()<CR>"
vim.api.nvim_set_keymap("n", "<Plug>(parallel-ready)", open_ready, { noremap = true })

vim.schedule(function()
  require("parallel.executable").await_sidecar(function()
    require("parallel").connect()
  end)
end)
