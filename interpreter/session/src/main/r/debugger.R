# Lets the user answer R's own debugger, as after debugonce() or browser().
#
# The debugger reads its commands from the console, which under Rscript is the rest of the script.
# So the unread end of this process's copy of worker.R is always one call of `debug_prompt`. That asks
# the user, and appends the debugger's next command and another such call.

DEBUG_COMMANDS <- c("c", "cont", "f", "n", "s", "where", "help")

tell_debugger <- function(command = NULL) {
  cat(paste0(c(command, ".envspark_debug_prompt()"), "\n"), sep = "",
      file = file.path(folder, "worker.R"), append = TRUE)
}

start_debugger <- function(helpers) {
  helpers$.envspark_debug_prompt <- debug_prompt
  tell_debugger()
}

debug_prompt <- function() {
  frame <- parent.frame()
  command <- NULL
  on.exit(tell_debugger(command))
  # An error that reached the debugger would end this process, which is not interactive.
  command <- tryCatch(next_command(frame), error = function(error) {
    if (conditionMessage(error) == "Cancelled.") return("Q")
    say("the debugger goes on without stopping, since nobody can answer it here. It works in Jupyter.")
    "c"
  })
  if (command == "Q") {
    # R's own Q would leave the loop that answers the session.
    command <- if (is.null(findRestart("envspark_end_cell"))) "c"
    tryInvokeRestart("envspark_end_cell")
  }
  invisible()
}

# Runs what the user types in the `frame`, until that is a command of the debugger.
next_command <- function(frame) {
  repeat {
    line <- trimws(ask("Input", prompt = "Browse> ", password = FALSE))
    if (line == "") return("n")
    if (line %in% c(DEBUG_COMMANDS, "Q")) return(line)
    tryCatch(for (expression in parse(text = line)) run_expression(expression, frame),
             error = function(error) to_stderr(paste0(describe("Error", error), "\n"), "none"))
    try(send_plots())
  }
}
