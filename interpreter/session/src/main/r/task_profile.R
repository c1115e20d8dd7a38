# A part of task.R: samples the stack in the tasks of a cell with profile=true.

INTERVAL <- 0.01
samples_file <- NULL

start_profile <- function() {
  if (!file.exists(file.path(folder, "profile"))) return()
  # The executor removes a draft that a killed process has left.
  samples_file <<- report_path("samples~")
  # Waiting counts too, as it does in Python. Before version 4.4, R can only count CPU time.
  clock <- if ("event" %in% names(formals(utils::Rprof))) list(event = "elapsed")
  try(do.call(utils::Rprof, c(list(samples_file, interval = INTERVAL), clock)))
}

report_profile <- function() {
  if (is.null(samples_file)) return()
  utils::Rprof(NULL)
  samples <- table(grep("^\"", readLines(samples_file, warn = FALSE), value = TRUE))
  unlink(samples_file)
  samples_file <<- NULL
  if (is.null(users_function) || length(samples) == 0) return()
  stacks <- lapply(strsplit(gsub("^\"|\" $", "", names(samples)), "\" \"", fixed = TRUE),
                   shown_frames, names_in_code(users_function))
  seconds <- as.vector(samples) * INTERVAL
  total <- tapply(rep(seconds, lengths(stacks)), unlist(stacks), sum)
  own <- tapply(seconds, factor(vapply(stacks, `[[`, "", 1), names(total)), sum, default = 0)
  write_report("profile", sprintf("%.3f\t%.3f\t0\t%s", own, total, names(total)))
}

# The innermost comes first. The time within a package goes to the function that the user has called.
shown_frames <- function(stack, mentioned) {
  at <- match("envspark_function", stack)
  if (is.na(at)) return(paste0("(", running, " itself: starting, and reading and writing rows)"))
  inner <- stack[seq_len(at - 1)]
  unique(c(inner[sub(".*:", "", inner) %in% mentioned], OWN))
}

# The names in this function, and in all functions of the user's that it names.
names_in_code <- function(first) {
  found <- character()
  waiting <- list(first)
  while (length(waiting)) {
    code <- waiting[[1]]
    waiting <- waiting[-1]
    if (typeof(code) != "closure" || isNamespace(topenv(environment(code)))) next
    new <- setdiff(all.names(body(code)), c(found, "..."))
    found <- c(found, new)
    waiting <- c(waiting, lapply(new, function(name) {
      tryCatch(get0(name, environment(code), mode = "function"), error = function(e) NULL)
    }))
  }
  found
}
