# Makes an editor that asks for R's home get the one beside this file. Only top-level code sees this
# R.home: packages and child processes keep the real home, which has the same files.
local({
  home <- file.path(dirname(Sys.getenv("R_PROFILE_USER")), "R")
  Sys.setenv(R_PROFILE_USER = "")
  assign("R.home", envir = as.environment("Autoloads"), function(component = "home") {
    if (component %in% c("doc", "include", "share")) {
      file.path(home, component)
    } else if (component == "home") {
      home
    } else {
      base::R.home(component)
    }
  })
})
