-- For wrk: asks in turn for each path in the file that is named after --, and prints the totals as a last line of JSON.
local requests, turn = {}, 0

function init(arguments)
  for path in io.lines(arguments[1]) do requests[#requests + 1] = wrk.format("GET", path) end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(string.format('{"requests": %d, "failed": %d, "seconds": %f, "slowest_ms": %f}',
    summary.requests, failed, summary.duration / 1e6, latency.max / 1e3))
end
