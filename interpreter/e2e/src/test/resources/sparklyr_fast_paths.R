# source() this where `sc` is a connection through envspark. It compares the fast paths of
# copy_to, collect and spark_apply with sparklyr's own code on generated frames, and stops at a difference.

local({
  set.seed(as.integer(Sys.getenv("SEED", "1")))
  namespace <- asNamespace("sparklyr")
  originals <- new.env()
  lazyLoad(file.path(system.file("R", package = "sparklyr"), "sparklyr"), originals)

  with_functions <- function(functions, work) {
    put <- function(functions) for (name in names(functions)) {
      unlockBinding(name, namespace)
      assign(name, functions[[name]], namespace)
      lockBinding(name, namespace)
    }
    before <- mget(as.character(names(functions)), namespace)
    on.exit(put(before))
    put(functions)
    work
  }
  plainly <- function(work) {
    patched <- c("spark_serialize_rds", "spark_tbl_sql", "readDateArray", "readString", "write_bin_args",
                 "sdf_collect_static")
    with_functions(mget(patched, originals), work)
  }
  # Only the plain paths call these.
  quickly <- function(work) {
    refuse <- function(...) stop("A plain path was taken.")
    with_functions(list(readDate = refuse, spark_db_query_fields = refuse), work)
  }
  expect_same <- function(what, fast, plain) {
    if (!identical(fast, plain, num.eq = FALSE)) stop(what, " differs: ", toString(all.equal(fast, plain)))
  }

  generate <- function(rows) {
    pick <- function(...) sample(c(...), rows, replace = TRUE)
    latin <- iconv("caf\u00e9", "UTF-8", "latin1")
    data.frame(
      int = pick(NA, 0L, .Machine$integer.max, -.Machine$integer.max, sample(1e6, 4)),
      real = pick(NA, NaN, NA_real_ + 1, Inf, -Inf, -0, 5e-324, rnorm(4)),
      flag = pick(NA, TRUE, FALSE),
      text = pick(NA, "", "NA", "n", " l\n", "\u4e16\U0001F600", latin, strrep("c", 300), letters[1:3]),
      day = .Date(pick(NA, 0, -1, -141500, 18000.7, sample(30000, 4))),
      time = .POSIXct(pick(NA, 0, -1.5, runif(4, 0, 2e9)), "Asia/Tokyo"),
      level = factor(pick(NA, "b", "\u00e4")),
      nothing = NA)
  }

  # Spark's own view of a table, so that a fault of collect cannot hide one of copy_to.
  contents <- function(table) {
    frame <- sparklyr::spark_dataframe(table)
    texts <- sparklyr::invoke(frame, "selectExpr", list("spark_partition_id() as part", "to_json(struct(*)) as row"))
    list(sparklyr::invoke(frame, "%>%", list("schema"), list("json")), sparklyr::sdf_collect(texts))
  }
  is_copied_by_column <- function(table) {
    plan <- sparklyr::invoke(sparklyr::spark_dataframe(table), "%>%", list("rdd"), list("toDebugString"))
    grepl("CopiedRows", plan)
  }
  for (case in list(c(rows = 2, parts = 3), c(rows = 1001, parts = 2))) {
    frame <- generate(case[["rows"]])
    copy <- function() sparklyr::copy_to(sc, frame, "fast_paths", TRUE, FALSE, case[["parts"]])
    look <- function(table) list(is_copied_by_column(table), table$lazy_query, contents(table), sparklyr::collect(table))
    fast <- look(quickly(copy()))
    plain <- plainly(look(copy()))
    stopifnot(fast[[1]] == (sparklyr::spark_version(sc) >= "4"), !plain[[1]])
    expect_same("copy_to", fast[-1], plain[-1])
  }
  expect_same("collect", quickly(sparklyr::collect(dplyr::tbl(sc, "fast_paths"))), plain[[4]])
  # Each of these has only types that the driver collects by column.
  numbers <- "int, real, flag, nothing, bigint(int) * 4294967291 big, float(real) small, tinyint(int % 99) b, smallint(int % 999) s"
  for (query in c(sprintf("select %s, text, level from fast_paths %s", numbers, c("", "limit 1", "where int = 1.5")),
                  "select flag, count(*) n from fast_paths group by flag order by flag", "select '' a, 1 b",
                  "select * from values ('', '<NA>', string(X'41ff')), ('', 'b', null) t(a, b, c)",
                  "select 'a\\u0003b' a", "select 'a\\u0000b' a", "select int(raise_error('No.')) a from range(1)")) {
    table <- sparklyr::invoke(sparklyr::spark_session(sc), "sql", query)
    outcome <- function() {
      tryCatch(sparklyr::sdf_collect(table), warning = conditionMessage,
               error = function(error) sub("(?s)\n.*", "", conditionMessage(error), perl = TRUE))
    }
    own <- namespace$invoke_static
    by_column <- function(sc, class, ...) if (class == "sparklyr.Utils") stop("A plain path was taken.") else own(sc, class, ...)
    fast <- with_functions(if (sparklyr::spark_version(sc) >= "4") list(invoke_static = by_column) else list(), outcome())
    expect_same(query, fast, plainly(outcome()))
  }
  missing_table <- function() tryCatch(dplyr::tbl(sc, "no_such_table"), error = conditionMessage)
  expect_same("A missing table's error", missing_table(), plainly(missing_table()))

  # It returns what it was given as text, beside generated rows. A binary column keeps the worker
  # from reading by column, and another class keeps it from writing so.
  echo <- function(rows, context) {
    fast <- !"binary" %in% names(rows)
    stopifnot(environment(get("spark_worker_apply", globalenv()))$by_column$has_frames() == fast)
    if (fast) assign("writeDouble", function(...) stop("A plain path was taken."), globalenv())
    rows$binary <- NULL
    given <- c(deparse(rows, control = "exact"), Encoding(rows$text))
    result <- cbind(given = c(paste(given, collapse = ""), character(nrow(context) - 1)), context)
    if (fast) result else structure(result, class = c("other", "data.frame"))
  }
  environment(echo) <- globalenv()
  # sparklyr cannot pass times to the function. Small groups have columns of nothing but nulls.
  input <- cbind(key = c(1:8, sample(9:11, 22, replace = TRUE)), generate(30)[-6])
  sparklyr::copy_to(sc, input, "fast_paths", TRUE, FALSE)
  returned <- transform(generate(15), level = NULL)
  types <- list(given = "character", int = "integer", real = "double", flag = "logical", text = "character",
                day = "date", time = "timestamp", nothing = "logical")
  applied <- function(more, key) {
    table <- sparklyr::sdf_sql(sc, paste(
      "select /*+ coalesce(1) */ *, bigint(int) * 9 as big, float(real) as small, 1.5 as decimal", more, "from fast_paths"))
    columns <- c(if (length(key)) list(key = "integer"), types)
    contents(sparklyr::spark_apply(table, echo, columns, memory = FALSE, group_by = key, context = returned))
  }
  for (key in list(NULL, "key")) expect_same("spark_apply", applied("", key), applied(", X'01' as binary", key))
  sparklyr::invoke(sparklyr::spark_session(sc), "%>%", list("catalog"), list("dropTempView", "fast_paths"))
  writeLines("sparklyr's fast paths give equal results.")
})
