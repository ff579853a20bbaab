-- Sends the requests that load.mjs wrote out, counts wrong statuses, and prints JSON.
-- A request is the next head and the next tail, each list going round on its own.

local heads, tails
local allowed = {}

local function pieces(path)
  local list = {}
  for piece in assert(io.open(path, "rb")):read("*a"):gmatch("[^%z]+") do
    list[#list + 1] = piece
  end
  return list
end

function init(args)
  heads, tails = pieces(args[1]), pieces(args[2])
  for status in args[3]:gmatch("%d+") do
    allowed[tonumber(status)] = true
  end
  sent, wrong, example = 0, 0, ""
end

function request()
  sent = sent + 1
  return heads[(sent - 1) % #heads + 1] .. tails[(sent - 1) % #tails + 1]
end

function response(answered, _, body)
  if not allowed[answered] then
    wrong, example = wrong + 1, answered .. " " .. body
  end
end

local worker

function setup(thread)
  worker = thread
end

function done(summary, latency)
  local errors = summary.errors
  io.stderr:write(worker:get("example"))
  print(string.format(
    '{"sent": %d, "answered": %d, "wrong": %d, "broken": %d, "micros": %d, "p50": %d, "p99": %d}',
    worker:get("sent"), summary.requests, worker:get("wrong"),
    errors.connect + errors.read + errors.write + errors.timeout,
    summary.duration, latency:percentile(50), latency:percentile(99)))
end
