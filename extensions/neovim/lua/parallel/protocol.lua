---@meta
-- The parts of docs/protocol.schema.json that the plugin reads. Lines count from zero.

---@class parallel.Location
---@field file string
---@field line integer

---@class parallel.Action
---@field title string
---@field command string
---@field input? string

---@class parallel.MessageView
---@field kind "message"
---@field level parallel.Level
---@field text string
---@field location? parallel.Location
---@field clipboard? string
---@field folder? string
---@field data? table

---@class parallel.Row
---@field id string
---@field label string
---@field detail string
---@field state string
---@field agent? string
---@field location? parallel.Location
---@field actions parallel.Action[]
---@field children parallel.Row[]

---@class parallel.ListView
---@field kind "list"
---@field title string
---@field subtitle? string
---@field rows parallel.Row[]
---@field empty string
---@field refresh? string
---@field actions parallel.Action[]
---@field graph? { nodes: { id: string }[], keys: table<string, string> }
---@field data? table

---@class parallel.Thread
---@field id string
---@field location parallel.Location
---@field end integer
---@field about string
---@field posts { by: "human"|"model", markdown: string }[]

---@class parallel.DocumentView
---@field kind "document"
---@field title string
---@field markdown string
---@field stream? string
---@field thread? parallel.Thread
---@field file? string
---@field qr? string[]
---@field actions parallel.Action[]

---@class parallel.DocumentPiece
---@field stream string
---@field text string
---@field done boolean
---@field error? string

---@class parallel.DiffHunk
---@field header string
---@field line integer
---@field authors string[]
---@field lines string[]
---@field kept boolean
---@field uncovered integer[]
---@field actions parallel.Action[]

---@class parallel.DiffFile
---@field path string
---@field file string
---@field status "added"|"changed"|"deleted"|"renamed"
---@field oldPath? string
---@field shown string
---@field coverage? string
---@field hunks parallel.DiffHunk[]
---@field note string

---@class parallel.DiffView
---@field kind "diff"
---@field title string
---@field files parallel.DiffFile[]
---@field warnings string[]
---@field sides? parallel.Sides
---@field empty string
---@field actions parallel.Action[]
---@field refresh? string

---@class parallel.Sides
---@field file string
---@field line integer
---@field left string
---@field leftTitle string
---@field right? string
---@field rightTitle string

---@class parallel.PromptView
---@field kind "prompt"
---@field id integer
---@field agent string
---@field title string
---@field body string
---@field actions parallel.Action[]
---@field recommended? string
---@field deadline? number

---@class parallel.Input
---@field label string
---@field value string
---@field multiline boolean
---@field secret boolean

---@class parallel.StepView
---@field kind "step"
---@field title string
---@field body string
---@field problem? string
---@field choices { value: string, title: string, detail: string }[]
---@field input? parallel.Input
---@field command string

---@class parallel.Entry
---@field id string
---@field agent string
---@field title string
---@field body string
---@field state string
---@field kind string
---@field folded boolean
---@field update "replace"|"append"|"remove"
---@field location? parallel.Location

---@class parallel.TimelineView
---@field kind "timeline"
---@field title string
---@field agent? string
---@field raw boolean
---@field entries parallel.Entry[]

---@class parallel.Stop
---@field number string
---@field title string
---@field tone string
---@field depth integer
---@field current boolean
---@field command string

---@class parallel.Highlight: parallel.Span
---@field label string
---@field captured string[]

---@class parallel.TourView
---@field kind "tour"
---@field id string
---@field title string
---@field progress string
---@field outline parallel.Stop[]
---@field heading string
---@field label string
---@field tone string
---@field authors string[]
---@field markdown string
---@field notes string
---@field stream? string
---@field highlights parallel.Highlight[]
---@field moves table<string, string?>
---@field actions parallel.Action[]
---@field warnings string[]

---@alias parallel.View
---| parallel.MessageView
---| parallel.ListView
---| parallel.DocumentView
---| parallel.DiffView
---| parallel.PromptView
---| parallel.StepView
---| parallel.TimelineView
---| parallel.TourView

---@class parallel.Ready
---@field level parallel.Level
---@field text string
---@field actions parallel.Action[]

---@class parallel.Agent
---@field alias string
---@field name string
---@field state string
---@field label string
---@field colour integer
---@field detail string
---@field headline string
---@field role? string
---@field verified? boolean
---@field startedAt number
---@field endedAt? number
---@field announced boolean

---@class parallel.TeamState
---@field agents parallel.Agent[]
---@field prompts parallel.PromptView[]
---@field errands { title: string, progress: string, cancel: string }[]
---@field following? string
---@field text string

---@class parallel.CommandInfo
---@field name string
---@field arguments { kind: string, required: boolean }[]

---@class parallel.Terminal
---@field title string
---@field command string[]
---@field folder string
---@field focus boolean

---@class parallel.LineEdit
---@field start integer
---@field end integer
---@field lines string[]

---@class parallel.Offer
---@field uri string
---@field sha256 string
---@field edits parallel.LineEdit[]
---@field force boolean

---@class parallel.Marks
---@field uri string
---@field version integer
---@field marks { start: integer, end: integer, colour: integer, deleted: boolean }[]
