-- Colours a model's Markdown, and shows every character of it. The panels do not get the `markdown` filetype:
-- its highlighter and its plugins conceal link targets, make hyperlinks and fetch images.

local panel = require("parallel.panel")
local text = require("parallel.text")

local M = {}

local SPANS = { ["`"] = "ParallelCode", ["**"] = "ParallelStrong" }

---@param line string
---@return parallel.Line
local function with_spans(line)
  local pieces, taken, from = {}, 0, 1
  while true do
    local start = line:find("[`*]", from)
    if not start then
      table.insert(pieces, { line:sub(taken + 1) })
      return pieces
    end
    local mark = line:sub(start, line:sub(start, start) == "`" and start or start + 1)
    local last = SPANS[mark] and select(2, line:find(mark, start + #mark, true))
    if last then
      local edge, inner = { mark, "ParallelDetail" }, { line:sub(start + #mark, last - #mark), SPANS[mark] }
      vim.list_extend(pieces, { { line:sub(taken + 1, start - 1) }, edge, inner, edge })
      taken = last
    end
    from = (last or start) + 1
  end
end

---@param markdown string
---@param stream? parallel.Stream What follows it.
---@return parallel.Line[]
function M.lines(markdown, stream)
  markdown = markdown .. (stream and stream.text .. (stream.done and "" or "…") or "")
  local lines, in_fence = {}, false
  for index, line in ipairs(markdown == "" and {} or text.lines(markdown)) do
    local is_fence = line:find("^%s*```") ~= nil
    local group = (is_fence or in_fence) and "ParallelCode"
      or line:find("^#+ ") and "ParallelTitle"
      or line:find("^>") and "ParallelDetail"
    lines[index] = group and { { line, group } } or with_spans(line)
    in_fence = in_fence ~= is_fence
  end
  if stream and stream.error == "Cancelled." then
    vim.list_extend(lines, panel.plain(stream.error, "ParallelDetail"))
  elseif stream and stream.error then
    vim.list_extend(lines, panel.plain("Failed: " .. stream.error, "ParallelError"))
  end
  return lines
end

return M
