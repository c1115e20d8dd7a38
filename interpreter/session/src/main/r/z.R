# The names that Zeppelin's own R interpreters define. sharing.R has those for shared values.

ask_form <- function(kind, name, default, note) {
  ask("Form", form = list(kind = kind, name = name, default = as.character(default), note = note))
}

tell_z <- function(method, ...) invisible(call_z(method, ...))

zeppelin_names <- list(
  z.input = function(name, default = "") ask_form("textbox", name, default, FALSE),
  z.textbox = function(name, value = "") ask_form("textbox", name, value, FALSE),
  z.noteTextbox = function(name, value = "") ask_form("textbox", name, value, TRUE),
  z.password = function(name) ask_form("password", name, "", FALSE),
  z.notePassword = function(name) ask_form("password", name, "", TRUE),
  z.angular = function(name) call_z("angular", name),
  z.angularBind = function(name, value) tell_z("angularBind", name, value),
  z.angularUnbind = function(name) tell_z("angularUnbind", name),
  z.run = function(paragraphId) tell_z("run", paragraphId),
  z.runNote = function(noteId) tell_z("runNote", noteId),
  z.runAll = function() tell_z("runNote", ""),
  z.getAsDataFrame = function(name) {
    saved <- call_z("table", name)
    if (!is.null(saved)) return(read_shared(name, saved))
    value <- z_get(name)
    if (is.data.frame(value)) return(value)
    if (!is.character(value)) {
      stop("No single, whole table is saved as ", name,
           ". Save a cell with one result, and pass limit= if it left rows out.", call. = FALSE)
    }
    # Other interpreters leave only text, in which a quote has no meaning.
    utils::read.delim(text = value, quote = "")
  })

define_zeppelin_names <- function(helpers) {
  list2env(zeppelin_names, helpers)
  if (client != "sparkr") return()
  of_session <- function(method) {
    function() if (may_attach && !is.null(helpers$spark)) SparkR::sparkR.callJMethod(helpers$spark, method)
  }
  makeActiveBinding("sc", of_session("sparkContext"), helpers)
  makeActiveBinding("sqlContext", of_session("sqlContext"), helpers)
}
