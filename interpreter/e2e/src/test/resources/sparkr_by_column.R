# Compares SparkR's paths by column with its own, on generated frames. It needs a running Spark, and
# prints "by column: equal" at its end. The variable SEEDS, such as 1:50, gives other frames.

local(envir = new.env(parent = baseenv()), {
  sparkr <- asNamespace("SparkR")
  patch <- environment(sparkr$createDataFrame)
  rows <- patch$rows
  plain_create <- patch$own
  by_column_call <- sparkr$callJStatic
  set_call <- function(call) parent.env(patch)$replace_function("callJStatic", call)

  plain_collect <- function(...) {
    set_call(environment(by_column_call)$own)
    on.exit(set_call(by_column_call))
    SparkR::collect(...)
  }

  same <- function(what, ours, plain) {
    if (identical(ours, plain, num.eq = FALSE) && identical(encodings(ours), encodings(plain))) return()
    utils::str(list(ours = ours, plain = plain))
    stop("seed ", seed, ": ", what, " differs")
  }
  encodings <- function(value) rapply(list(value), Encoding, "character")
  outcome <- function(work) tryCatch(work, condition = conditionMessage)

  latin <- iconv("caf\u00e9", "UTF-8", "latin1")
  pick <- function(n, ...) sample(c(...), n, replace = TRUE)
  makers <- list(
    integer = function(n) pick(n, -5:5, 108L, 114L, .Machine$integer.max, -.Machine$integer.max),
    double = function(n) pick(n, stats::rnorm(5), NaN, Inf, -Inf, -0, 1e-320, 3),
    logical = function(n) pick(n, TRUE, FALSE),
    string = function(n) pick(n, "", "NA", "l", "r", "a b", "\u65e5\u672c", "\U1F600", latin, strrep("x", 108)),
    factor = function(n) factor(pick(n, "u", "v", "\u00fc")),
    date = function(n) .Date(pick(n, -354285, -141428, -1, 0, 19000:19005, 2932896)),
    time = function(n) .POSIXct(pick(n, -1.25, 0, 1.7e9 + stats::runif(5) * 3e7), pick(1, "", "UTC", "Asia/Tokyo")))

  # Every kind of column, in any order, each with no, some or only missing values.
  generate <- function(n, kinds = names(makers)) {
    columns <- lapply(makers[sample(kinds)], function(make) {
      column <- make(n)
      column[stats::runif(n) < pick(1, 0, 0.3, 0.3, 0.9, 1)] <- NA
      column
    })
    as.data.frame(columns)
  }

  written <- function(write) {
    sink <- rawConnection(raw(), "wb")
    on.exit(close(sink))
    write(sink)
    rawConnectionValue(sink)
  }
  read <- function(bytes, reader) {
    source <- rawConnection(bytes)
    on.exit(close(source))
    reader(source)
  }
  bound <- function(listed, names) stats::setNames(do.call(rbind.data.frame, listed), unlist(names))

  # The bytes that the JVM would send to a task for each row.
  jvm_rows <- function(frame) {
    rdd <- sparkr$callJStatic("org.apache.spark.sql.api.r.SQLUtils", "dfToRowRDD", frame@sdf)
    sparkr$callJMethod(sparkr$callJMethod(rdd, "rdd"), "collect")
  }

  check_writing <- function(local) {
    local <- Filter(Negate(is.factor), local)
    same("writing", unlist(rows$write_rows(rows$columns_of(local))),
         written(function(sink) sparkr$writeRowSerialize(sink, split(local, seq(nrow(local))))))
  }

  check_reading <- function(frame) {
    sent <- jvm_rows(frame)
    names <- as.list(SparkR::columns(frame))
    same("reading", rows$frame_of_batch(rows$read_batch(unlist(sent), length(names)), names),
         bound(read(unlist(sent), sparkr$readMultipleObjects), names))
    groups <- split(sent, sort(sample(9, length(sent), replace = TRUE)))
    for (keys in list(sent, jvm_rows(SparkR::select(frame, names[1:2])))) {
      bytes <- unlist(Map(list, groups, list(charToRaw("r")), keys[seq_along(groups)]), use.names = FALSE)
      ours <- rows$read_groups(bytes, length(names), sparkr$readObject)
      plain <- read(bytes, sparkr$readMultipleObjectsWithKeys)
      same("keys", ours$keys, plain$keys)
      same("groups", lapply(ours$data, rows$frame_of_batch, names), lapply(plain$data, bound, names))
    }
  }

  lineage <- function(frame) sparkr$callJMethod(sparkr$callJMethod(frame@sdf, "rdd"), "toDebugString")
  placed <- function(frame) plain_collect(SparkR::selectExpr(frame, "*", "spark_partition_id()"))

  check_creating <- function(local, ...) {
    ours <- SparkR::createDataFrame(local, ...)
    plain <- plain_create(local, ...)
    stopifnot(!grepl("RRDD", lineage(ours)), grepl("RRDD", lineage(plain)))
    same("the schema", SparkR::dtypes(ours), SparkR::dtypes(plain))
    same("createDataFrame", placed(ours), placed(plain))
    ours
  }

  check_collecting <- function(frame, ...) {
    stopifnot(inherits(by_column_call("org.apache.spark.sql.api.r.SQLUtils", "dfToCols", frame@sdf)[[1]],
                       "envspark_pieces"))
    same("collect", SparkR::collect(frame, ...), plain_collect(frame, ...))
  }

  seeds <- eval(str2lang(Sys.getenv("SEEDS", "1:2")))
  for (seed in seeds) {
    set.seed(seed)
    for (again in 1:10) check_writing(generate(sample(8:40, 1)))
    local <- generate(sample(30:60, 1))
    stream <- globalenv()$.Random.seed
    frame <- check_creating(local, numPartitions = if (seed %% 2 == 0) 3)
    check_collecting(frame, stringsAsFactors = seed %% 2 == 0)
    same("the random stream", globalenv()$.Random.seed, stream)
    check_reading(frame)
  }

  # Rows that fill several blocks.
  block_bytes <- rows$BLOCK_BYTES
  rows$BLOCK_BYTES <- 500
  tryCatch(check_writing(generate(50)), finally = rows$BLOCK_BYTES <- block_bytes)

  # Types that only Spark has, and some that are left to SparkR.
  ids <- SparkR::sql("select if(id % 5 = 1, null, id) n, id from range(0, 30, 1, 1)")
  others <- SparkR::selectExpr(
    ids, "timestamp_micros(n * 1234567 - 9000000)", "timestamp_micros(if(id = 0, null, id))",
    "timestamp_micros(id)", "cast(null as timestamp)", "cast(null as date)", "cast(null as string)",
    "n * 300000000000000007", "cast(n as tinyint)", "cast(n / 7 as float)", "cast(n / 7 as decimal(20, 9))",
    "if(id = 3, double('NaN'), n)", "if(id = 3, -2147483648, cast(n as int))")
  check_collecting(others)
  check_reading(others)
  check_collecting(SparkR::selectExpr(ids, "id", "array(n)", "struct(n)", "binary(string(id))", "null",
                                      "repeat('x', if(id = 2, 12000, 1))", "repeat('y', 600)"))
  # An error before the last value would leave the rest in SparkR's connection.
  for (failing in c("if(id = 29, concat('a', chr(0), 'b'), 'c')", "date'9999-12-03' + int(id)")) {
    frame <- SparkR::selectExpr(ids, failing)
    same(failing, outcome(SparkR::collect(frame)), outcome(plain_collect(frame)))
  }
  for (odd in list(data.frame(a.b = 1:9), data.frame(a = complex(9)), data.frame(a = I(1:9)))) {
    same("a complaint", outcome(SparkR::dtypes(SparkR::createDataFrame(odd))),
         outcome(SparkR::dtypes(plain_create(odd))))
  }

  # Bytes that look like the start of a row, and long values, are read by SparkR.
  for (value in list(c(charToRaw("d"), as.raw(c(108, 0, 0, 0, 1, 0, 0, 0))),
                     c(charToRaw("c"), rows$big_endian(30000L), rep(as.raw(120), 30000)))) {
    bytes <- rep(c(charToRaw("l"), rows$big_endian(1L), value), 20)
    same("the plain reader",
         read(bytes, function(source) rows$read_input(source, 1L, rows$read_batch, sparkr$readMultipleObjects)),
         read(bytes, sparkr$readMultipleObjects))
  }

  # In real tasks, each function hands back its input whole, and whether it was read by column.
  local <- generate(60, setdiff(names(makers), "factor"))
  local$group <- rep(1:3, 20)
  frame <- SparkR::createDataFrame(local)
  names <- SparkR::columns(frame)
  listed <- lapply(jvm_rows(frame), sparkr$readRowList)
  echo <- eval(envir = globalenv(), quote(function(...) {
    read <- globalenv()[["data"]]
    seen <- list(...)
    seen$by_column <- inherits(read, "envspark_batch") || inherits(read[[1]], "envspark_batch")
    data.frame(seen = rawToChar(serialize(seen, NULL, ascii = NA)))
  }))
  seen <- function(frame) lapply(SparkR::collect(frame)$seen, function(text) unserialize(charToRaw(text)))
  same("dapply's input", seen(SparkR::dapply(frame, echo, "seen string")),
       list(list(bound(listed, names), by_column = TRUE)))
  same("gapply's input", seen(SparkR::gapply(frame, "group", echo, "seen string")),
       lapply(1:3, function(key) list(list(key), bound(listed[local$group == key], names), by_column = TRUE)))
  constant <- eval(quote(function(rows) local), list2env(list(local = local), parent = globalenv()))
  same("dapply's result", plain_collect(SparkR::dapply(frame, constant, SparkR::schema(frame))),
       plain_collect(frame))
  cat("by column: equal\n")
})
