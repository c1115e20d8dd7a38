# The site profile of an R that an editor has embedded. It gives the running process the variables
# that 'envspark exec' would have started it with.
local({
  start <- file.path(dirname(Sys.getenv("R_PROFILE")), "start")

  read_variables <- function(input) {
    on.exit(close(input))
    bytes <- raw()
    while (length(more <- readBin(input, "raw", 65536))) bytes <- c(bytes, more)
    entries <- readBin(bytes, "character", sum(bytes == 0))
    values <- sub("^[^=]*=", "", entries, useBytes = TRUE)
    Encoding(values) <- "unknown"
    names(values) <- sub("=.*", "", entries, useBytes = TRUE)
    values
  }

  # Our Renviron has replaced the user's own R_PROFILE, but Linux keeps the first values.
  site_profile <- unname(read_variables(file("/proc/self/environ", "rb", raw = TRUE))["R_PROFILE"])
  Sys.unsetenv("R_PROFILE")
  if (!is.na(site_profile)) {
    Sys.setenv(R_PROFILE = site_profile)
  } else {
    site_profile <- file.path(R.home("etc"), "Rprofile.site")
  }
  # The editor gave these as links, which move when the environment changes.
  folders <- as.list(file.path(R.home(), c("doc", "include", "share")))
  names(folders) <- c("R_DOC_DIR", "R_INCLUDE_DIR", "R_SHARE_DIR")
  do.call(Sys.setenv, folders)

  activate <- function(values) {
    Sys.unsetenv(setdiff(names(Sys.getenv()), c(names(values), "R_HOME")))
    do.call(Sys.setenv, as.list(values))
    # R has read these two before any profile.
    .libPaths(unlist(strsplit(Sys.getenv(c("R_LIBS", "R_LIBS_USER")), ":", fixed = TRUE)))
    packages <- strsplit(Sys.getenv("R_DEFAULT_PACKAGES"), ",", fixed = TRUE)[[1]]
    if (length(packages)) options(defaultPackages = setdiff(trimws(packages), "NULL"))
  }

  # The command stays behind, and so keeps the cache from pruning this session's environment.
  values <- read_variables(pipe(paste(shQuote(start), "hold", Sys.getpid(), "&"), "rb"))
  if (!"CONDA_PREFIX" %in% names(values)) {
    message(
      "envspark: this session has no Spark, since its environment could not be opened. For the ",
      "cause, run ", file.path(dirname(dirname(start)), "bin", "R"), " in a terminal. Then restart R."
    )
  } else if (normalizePath(file.path(values[["CONDA_PREFIX"]], "lib", "R")) != normalizePath(R.home())) {
    # A process cannot exchange its libR.so, and the new packages may not fit the old one.
    message("envspark: the environment has changed, and is ready now. Restart R to use it and Spark.")
  } else {
    activate(values)
  }
  if (file.exists(site_profile)) source(site_profile)
})
