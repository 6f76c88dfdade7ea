# Runs R's side of each benchmark. A line of input names a folder that peers.py has filled.
# "ready" is printed when the clock starts, "first" after the first run, and "done" at the end.
restore <- function(item) {
  switch(item$kind,
    plain = unlist(item$value),
    array = {
      values <- readBin(item$file, "double", prod(unlist(item$shape)))
      if (length(item$shape) > 1) dim(values) <- unlist(item$shape)
      values
    },
    factor = factor(restore(item$codes) + 1, seq_along(item$levels), unlist(item$levels)),
    text = as.character(restore(item$factor)),
    frame = list2DF(lapply(item$columns, restore)),
    sparse = Matrix::sparseMatrix(
      i = restore(item$rows), p = restore(item$starts), x = restore(item$values),
      dims = unlist(item$shape), index1 = FALSE
    )
  )
}

say <- function(word) {
  cat(word, "\n", sep = "")
  flush(stdout())
}

run <- function() {
  job <- jsonlite::read_json("job.json")
  scope <- list2env(lapply(job$data, restore), parent = globalenv())
  evaluate <- function(code) {
    sink(nullfile())
    on.exit(sink())
    suppressMessages(suppressWarnings(eval(code, scope)))
  }
  evaluate(str2expression(job$setup))
  code <- str2expression(job$code)
  once <- function() {
    start <- Sys.time()
    scope$result <- evaluate(code)
    as.numeric(Sys.time() - start, units = "secs")
  }
  gc()
  say("ready")
  times <- once()
  say("first")
  while (times[1] < job$slow && (length(times) < 2 || sum(times) < job$repeat_for)) {
    times <- c(times, once())
  }
  list(seconds = min(times), answer = evaluate(str2expression(job$answer)))
}

input <- file("stdin", "r")
while (length(folder <- readLines(input, 1))) {
  home <- setwd(folder)
  reply <- tryCatch(run(), error = function(e) list(error = conditionMessage(e)))
  jsonlite::write_json(reply, "reply.json", auto_unbox = TRUE, digits = I(17), null = "null")
  setwd(home)
  say("done")
}
