package envspark.e2e;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** SparkR and sparklyr on a cluster that has no R. */
@Order(1)
class RIT {
  static final String SPEC =
      "channels: [conda-forge]\ndependencies: [r-base=4.5, r-sparkr, r-sparklyr, r-dbplyr=2.5.2, r-broom]";
  private static final String ENV = "%envspark.env(slim=true)\n" + SPEC;

  /** What a UDF must be able to do wherever it runs. It gives "ok" and R's home. */
  private static final String PROBE =
      """
      probe <- function(i) {
        setwd(tempdir())
        stopifnot(format(as.POSIXct("2024-01-01", tz = "UTC"), "%H", tz = "Asia/Tokyo") == "09")
        stopifnot(system2("Rscript", c("-e", shQuote("cat(solve(diag(2))[1])")), stdout = TRUE) == "1")
        sizes <- sapply(c("", "Some text"), function(title) {
          png("plot.png", type = "cairo"); plot.new(); title(title); dev.off(); file.size("plot.png")
        })
        paste(if (sizes[2] > sizes[1] + 200) "ok" else "no font", normalizePath(R.home()))
      }
      """;

  private static Note note;
  private static Page page;

  @BeforeAll
  static void start() throws Exception {
    note = new Note(Zeppelin.shared());
    page = new Page(note);
    note.ok(ENV);
  }

  @AfterAll
  static void stop() throws Exception {
    page.close();
    note.close();
  }

  @ParameterizedTest
  @CsvSource({
    "r, sparkr_by_column.R, by column: equal",
    "r, kept_packages.R, kept packages: equal",
    "sparklyr, sparklyr_fast_paths.R, fast paths give equal results."
  })
  void aFastPathGivesWhatThePlainOneGives(String language, String script, String verdict)
      throws Exception {
    assertThat(note.ok("%envspark." + language + "\n" + Files.readString(World.resource(script))))
        .contains(verdict);
  }

  @Test
  void itFeelsLikeAConsole() throws Exception {
    assertThat(
            note.ok(
                "%envspark.r\nvalue <- 'caf\u00e9'\nvalue\nmessage('note')\nf <- function() warning('careful')\nf()\ninvisible(1)\ncat('end')"))
        .isEqualTo("[1] \"caf\u00e9\"\nnote\nWarning in f(): careful\nend");
    assertThat(note.fails("%envspark.r\ng <- function() stop('no')\ng()"))
        .isEqualTo("Error in g(): no\n");
    assertThat(note.fails("%envspark.r\n1 +")).contains("unexpected end of input");
    assertThat(note.run("%envspark.r\nplot(1); plot(2)").of("IMG"))
        .hasSize(2)
        .allMatch(image -> image.startsWith("iVBOR"));
    assertThat(note.run("%envspark.r\ndata.frame(a = c('x\\ty', NA), b = 1:2)").of("TABLE"))
        .containsExactly("a\tb\nx\\ty\t1\nnull\t2\n");
    assertThat(
            note.run("%envspark.r\ndata.frame(a = c(100000, 0.1, NaN), d = as.Date('2027-01-01'))")
                .of("TABLE"))
        .containsExactly("a\td\n100000\t2027-01-01\n0.1\t2027-01-01\nNaN\t2027-01-01\n");
    assertThat(note.fails("%envspark.r\nreadline('Name? ')")).contains("Nobody can answer");
    assertThat(page.complete("%envspark.r\nx <- gapplyC")).contains("gapplyCollect");
    assertThat(note.ok("%envspark.r\nz.put('from_r', z.input('name', 'abc')); z.get('from_r')"))
        .isEqualTo("[1] \"abc\"\n");
  }

  @Test
  void sparkrsUdfsRunInTheRelocatedR() throws Exception {
    String code =
        """
        cars <- createDataFrame(mtcars[c("cyl", "mpg")], numPartitions = 1)
        createOrReplaceTempView(cars, "cars")
        cat(count(dapply(cars, function(rows) head(rows, 3), schema(cars))), nrow(dapplyCollect(cars, identity)), "")
        cat(count(gapply(cars, "cyl", function(key, rows) head(rows, 1), schema(cars))), "")
        cat(nrow(gapplyCollect(cars, "cyl", function(key, rows) broom::tidy(lm(mpg ~ 1, rows)))), "")
        cat(spark.lapply(1, probe)[[1]])
        """;

    assertThat(note.ok("%envspark.r\n" + PROBE + code))
        .containsPattern("3 32 3 3 ok /\\S+/usercache/\\S+/lib/R$");
    assertThat(note.run("%envspark.sql\nselect count(*) n from cars").of("TABLE"))
        .containsExactly("n\n32\n");
    assertThat(note.ok("%envspark.sparklyr\nsdf_nrow(dplyr::tbl(sc, 'cars'))"))
        .isEqualTo("[1] 32\n");
    assertThat(note.run("%envspark.r(limit=2)\ndisplay(cars)").of("TABLE"))
        .containsExactly("cyl\tmpg\n6.0\t21.0\n6.0\t21.0\n");
    assertThat(
            note.ok(
                "%envspark.r\nspark.lapply(1, function(i) length(Sys.glob(file.path(R.home(), '../../bin/*-gcc'))))[[1]]"))
        .as("compilers in a slim archive")
        .isEqualTo("[1] 0\n");
  }

  @Test
  void anErrorInAUdfShowsRsOwnMessage() throws Exception {
    assertThat(note.fails("%envspark.r\nspark.lapply(1, function(i) library(absent))"))
        .contains("On an executor:", "no package called", "add r-absent to");
    assertThat(
            note.fails(
                "%envspark.sparklyr\nspark_apply(sdf_len(sc, 1), function(e) stop('my own words'))"))
        .contains("On an executor:\nError: my own words");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "r\nkept <- 1; mark(); repeat Sys.sleep(1)",
        "r\nkept <- 1; spark.lapply(1:2, function(i) { mark(); Sys.sleep(600) })",
        "r\nkept <- 1; dapplyCollect(createDataFrame(cars, numPartitions = 1), function(rows) { mark(); repeat {} })",
        "sparklyr\nkept <- 1; sdf_nrow(spark_apply(sdf_len(sc, 1), function(e) { mark(); Sys.sleep(600) }, columns = list(id = 'integer')))"
      })
  void cancelFreesTheExecutorAndKeepsVariablesAndSpark(String text) throws Exception {
    Path marker = World.marker();
    assertThat(
            note.cancelAt(
                    marker,
                    "%envspark."
                        + text.replace("mark()", "cat(Sys.getpid(), file = '" + marker + "')"))
                .text())
        .contains("Cancelled. Your variables are kept.");
    if (text.contains("function")) {
      Processes.awaitEnd(marker);
    }
    String count =
        text.contains("sparklyr")
            ? "sparklyr\nkept + sdf_nrow(sdf_len(sc, 2))"
            : "r\nkept + spark.lapply(2, identity)[[1]]";
    assertThat(note.ok("%envspark." + count)).endsWith("[1] 3\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mark(); Sys.sleep(600)",
        "spark.lapply(1, function(i) { mark(); Sys.sleep(600) })"
      })
  void theCleanUpOfACancelledCellGetsItsOwnAnswersFromSparkR(String work) throws Exception {
    Path marker = World.marker();
    note.cancelAt(
        marker,
        "%%envspark.r\ncleaned <- sql('select 0'); tryCatch({ %s }, finally = cleaned <- collect(sql('select 7'))[[1]])"
            .formatted(work.replace("mark()", "cat(1, file = '" + marker + "')")));
    assertThat(note.ok("%envspark.r\nc(cleaned, collect(sql('select 8'))[[1]])"))
        .endsWith("[1] 7 8\n");
  }

  /** When R has let go of a Java object, sparklyr forgets that it owes an answer. */
  @Test
  void theCleanUpOfACancelledCellGetsItsOwnAnswersFromSparklyr() throws Exception {
    Path marker = World.marker();
    note.cancelAt(
        marker,
        """
        %%envspark.sparklyr
        java <- function(class, ...) invoke_static(sc, paste0('java.lang.', class), ...)
        cleaned <- invoke_new(sc, 'java.lang.Object')
        system('(sleep 0.5; echo > %s)', wait = FALSE)
        tryCatch(java('Thread', 'sleep', 600000L), finally = { rm(cleaned); gc(); cleaned <- java('Math', 'negateExact', -7L) })
        """
            .formatted(marker));
    assertThat(note.ok("%envspark.sparklyr\nc(cleaned, java('Math', 'negateExact', -8L))"))
        .endsWith("[1] 7 8\n");
  }

  @Test
  void aCancelWhileRStartsIsNoCrash() throws Exception {
    note.result(note.start("%envspark.r\nquit('no')"));
    Set<ProcessHandle> earlier = ProcessHandle.allProcesses().collect(toSet());
    String paragraph = note.start("%envspark.r\nSys.sleep(600)");
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(10))
        .until(
            () ->
                ProcessHandle.allProcesses()
                    .filter(process -> !earlier.contains(process))
                    .anyMatch(process -> process.info().command().orElse("").endsWith("/exec/R")));
    note.cancel(paragraph);
    assertThat(note.result(paragraph).text()).contains("Cancelled").doesNotContain("are lost");
    assertThat(note.ok("%envspark.r\n1 + 1")).isEqualTo("[1] 2\n");
  }

  @Test
  void aTimeLimitEndsWithItsCell() throws Exception {
    note.ok("%envspark.r\nsetTimeLimit(elapsed = 1, transient = TRUE)");
    assertThat(note.ok("%envspark.r\nfor (i in 1:30) Sys.sleep(0.05); i")).endsWith("[1] 30\n");
  }

  /** A wait that ends with its thread still interrupted often makes SparkR's server hang up. */
  @RepeatedTest(5)
  void aCancelIsNoErrorThatSparkRCodeCouldCatch() throws Exception {
    Path marker = World.marker();
    note.cancelAt(
        marker,
        """
        %%envspark.r
        invisible(sql('select 0'))
        caught <- 'nothing'
        system('(sleep 0.3; echo > %s)', wait = FALSE)
        tryCatch(repeat sparkR.callJStatic('java.util.concurrent.locks.LockSupport', 'park'), error = function(e) caught <<- e)
        """
            .formatted(marker));
    assertThat(note.ok("%envspark.r\ncaught")).endsWith("[1] \"nothing\"\n");
  }

  /** R sees this if its signal is late. Only some such calls close it. */
  @Test
  void sparkRGoesOnAfterAnInterruptedCallHasCostItsConnection() throws Exception {
    assertThat(
            note.ok(
                """
                %envspark.r
                invisible(sql('select 0'))
                interrupt <- function() sparkR.callJMethod(sparkR.callJStatic('java.lang.Thread', 'currentThread'), 'interrupt')
                try(for (i in 1:500) interrupt())
                collect(sql('select 8'))[[1]]
                """))
        .endsWith("[1] 8\n");
  }

  @ParameterizedTest
  @ValueSource(strings = {"r\nsql(\"%s\")", "sparklyr\nDBI::dbExecute(sc, \"%s\")"})
  void aCancelledOverwriteNeverBegins(String language) throws Exception {
    String table = "t" + UUID.randomUUID().toString().replace("-", "");
    note.ok(
        "%%envspark.sql\ncreate table %1$s (n int) using parquet location '/tmp/%1$s'; insert into %1$s values (1)"
            .formatted(table));
    note.ok("%envspark." + language.formatted("select 1"));
    Path marker = World.marker();
    // The optimizer works the constant out, which takes seconds of backtracking.
    String code =
        language.formatted(
            "insert overwrite "
                + table
                + " select 99 where not repeat('a', 27) rlike '(.*a){27}b'");
    assertThat(
            note.cancelAt(
                    marker,
                    "%envspark."
                        + code.replaceFirst(
                            "\n", "\nsystem('(sleep 0.5; echo > " + marker + ")', wait = FALSE)\n"))
                .text())
        .contains("Cancelled. Your variables are kept.");
    assertThat(note.run("%envspark.sql\nselect * from " + table).of("TABLE"))
        .containsExactly("n\n1\n");
  }

  @Test
  void settingsThatCodeGivesTakeEffectAtFirstAndAreNamedLater() throws Exception {
    Run run =
        World.envspark(
            Cluster.shared().variables(),
            "run",
            World.note(
                World.folder(),
                "%envspark.session\nspark.master local[1]",
                ENV,
                "%envspark.r\ns <- sparkR.session(appName = 'mine', sparkConfig = list(spark.driver.memory = '700m'))\ncat(unlist(sparkR.conf()[c('spark.app.name', 'spark.driver.memory')]), '')",
                "%envspark.r\ns <- sparkR.session(sparkConfig = list(spark.executor.memory = '2g'))",
                "%envspark.session\nrestart",
                "%envspark.sparklyr\nconfig <- spark_config()\nconfig$spark.driver.memory <- '800m'\nsc <- spark_connect('local', config = config)\ncat(spark_context_config(sc)$spark.driver.memory)"));
    assertThat(run.succeeds().out()).isEqualTo("mine 700m 800m");
    assertThat(run.err())
        .containsOnlyOnce("not applied, since Spark is already running: spark.executor.memory.");
  }

  @Test
  void sparklyrConnectsTwentyTimesWhileItsExampleRunsInAnotherNotebook() throws Exception {
    FutureTask<String> example = new FutureTask<>(() -> ExamplesIT.run("sparklyr.zpln"));
    new Thread(example).start();
    // The last connection stays open until the example has ended.
    String connects =
        note.ok(
            "%envspark.sparklyr\nsum(replicate(20, { rows <- sdf_nrow(sdf_len(sc, 1)); spark_disconnect(sc); rows })) + sdf_nrow(sdf_len(sc, 1))");
    assertThat(connects).endsWith("[1] 21\n");
    assertThat(example.get())
        .containsPattern("\\(Intercept\\) +1.08")
        .containsPattern("Petal_Width +2.23");
  }

  @Test
  void scriptsAndTheShellRun() throws Exception {
    Path folder = World.folder();
    World.write(folder.resolve("environment.yml"), SPEC);
    World.write(
        folder.resolve("job.R"),
        PROBE
            + "library(SparkR)\nsparkR.session()\nstopifnot(startsWith(probe(), 'ok'), startsWith(spark.lapply(1, probe)[[1]], 'ok'))");

    World.envspark(
            Cluster.shared().variables(),
            "submit",
            "--env",
            folder.resolve("environment.yml"),
            "--slim",
            "--deploy-mode",
            "cluster",
            folder.resolve("job.R"))
        .succeeds();

    try (Terminal terminal =
        new Terminal(Cluster.shared().variables(), folder, "shell --r --env environment.yml")) {
      terminal.await("slim=true would spare each node");
      terminal.await("SparkSession available");
      terminal.type("spark.lapply(6, function(i) i * 7)[[1]]\nquit('no')\n");
      terminal.await("[1] 42");
      assertThat(terminal.exit()).isZero();
    }
  }

  @Test
  void debiansRIsShippedWithItsLibraries() throws Exception {
    Path folder = World.folder();
    Run.of(
            World.variables(),
            "cp",
            "-rL",
            World.systemPart("ls -d /usr/lib/R"),
            folder.resolve("R"))
        .succeeds();
    String library =
        World.find("\"(.*)\"", note.ok("%envspark.r\nsystem.file(package = 'SparkR')"));
    Run.of(World.variables(), "cp", "-rL", library, folder.resolve("R/site-library")).succeeds();
    Run.of(
            World.variables(),
            System.getProperty("java.home") + "/bin/jar",
            "--create",
            "--no-manifest",
            "--file",
            folder.resolve("R.zip"),
            "-C",
            folder,
            "R")
        .succeeds();
    String where =
        "\nfar <- function(i) c(probe(), grep('libR.so|blas|libpcre2', readLines('/proc/self/maps'), value = TRUE))\ncat(spark.lapply(1, far)[[1]], sep = '\\n')";

    Run run =
        World.envspark(
            Cluster.shared().variables(),
            "run",
            World.note(folder, "%envspark.env(archive=R.zip)", "%envspark.r\n" + PROBE + where));

    assertThat(run.succeeds().out().lines())
        .hasSizeGreaterThan(3)
        .allMatch(line -> line.contains("/filecache/"))
        .first()
        .asString()
        .startsWith("ok ");
    assertThat(
            World.envspark(
                    World.withSpark(),
                    "run",
                    World.note(folder, "%envspark.env(prefix=R)", "%envspark.r\n6 * 7"))
                .succeeds()
                .out())
        .isEqualTo("[1] 42\n");

    Path module = folder.resolve("R/modules/internet.so");
    Files.writeString(
        module,
        Files.readString(module, ISO_8859_1).replace("libcurl.so.4", "libgone.so.4"),
        ISO_8859_1);
    World.envspark(World.withSpark(), "run", World.note(folder, "%envspark.env(prefix=R)"))
        .failsWith("libgone.so.4 (for modules/internet.so)");
  }

  @Test
  void anRPackageIsAddedLive() throws Exception {
    String there =
        "spark.lapply(1, function(i) as.character(jsonlite::toJSON(digest::digest('a', 'crc32', serialize = FALSE))))[[1]]";
    assertThat(note.fails("%envspark.r\nkept <- 5\n" + there)).contains("r-digest");

    assertThat(note.ok("%envspark.r\ninstall.packages('digest')"))
        .contains("dependencies: r-digest", "added r-digest");

    assertThat(
            note.ok(
                "%envspark.r\ncat(kept, digest::digest('a', 'crc32', serialize = FALSE), "
                    + there
                    + ")"))
        .isEqualTo("5 e8b7be43 [\"e8b7be43\"]");
  }

  @Test
  void sparklyrsPortOnAnExecutorLetsNoOtherUserIn() throws Exception {
    World.systemPart("[ $(id -u) = 0 ] && command -v setpriv");
    // A connection that was let in stays silent until the time-out, whose status is 124.
    String code =
        """
        knock <- function(rows) {
          ports <- sub(".*:", "", grep("^->", showConnections()[, "description"], value = TRUE))
          script <- shQuote("exec 3<>/dev/tcp/127.0.0.1/$0 || exit 9; timeout 3 cat <&3")
          data.frame(x = system2("setpriv", c("--reuid=65534", "bash", "-c", script, tail(ports, 1))))
        }
        cat("status", collect(spark_apply(sdf_len(sc, 1), knock, columns = list(x = "integer")))$x)
        """;

    assertThat(note.ok("%envspark.sparklyr\n" + code.replace("collect(", "dplyr::collect(")))
        .endsWith("status 0");
  }

  @Test
  void aPackageGoesAndARestartKeepsTheApplicationForBothLibraries() throws Exception {
    String onExecutors =
        "%envspark.r\nspark.lapply(1, function(x) nzchar(system.file(package = 'praise')))[[1]] + 2 * nzchar(system.file(package = 'praise'))";
    String id = "%envspark.r\ncat(sparkR.conf('spark.app.id')[[1]])";
    String application = World.find("application_\\w+$", note.ok(id).strip());
    note.ok(
        "%envspark.r\ncreateOrReplaceTempView(sql('select 1'), 'left_over')\ninstall.packages('praise')");
    assertThat(note.ok(onExecutors)).endsWith("[1] 3\n");
    assertThat(note.ok("%envspark.r\nremove.packages('praise')")).contains("removed r-praise");
    assertThat(note.ok(onExecutors)).endsWith("[1] 0\n");
    note.ok("%envspark.sparklyr\nsdf_nrow(spark_apply(sdf_len(sc, 1), identity))");

    note.ok("%envspark.session\nrestart");

    assertThat(note.ok(id).strip()).endsWith(application);
    assertThat(note.ok("%envspark.r\n'left_over' %in% tableNames()")).isEqualTo("[1] FALSE\n");
    assertThat(note.ok("%envspark.sparklyr\n'left_over' %in% DBI::dbListTables(sc)"))
        .endsWith("[1] FALSE\n");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "r\ndapplyCollect(sql('select 1'), %s)",
        "sparklyr\nspark_apply(sdf_len(sc, 1), %s, columns = list(id = 'integer')) %%>%% collect()"
      })
  void aFunctionsOutputAndItsOwnErrorAndCallStackAreShown(String call) throws Exception {
    assertThat(
            note.ok(
                "%envspark."
                    + call.formatted(
                        "function(rows) { print('printed'); message('said'); warning('warned'); rows }")))
        .containsPattern(
            "(\\[stage \\d+, task \\d]) \\[1] \"printed\"\n\\1 said\n\\1 Warning: warned\n");
    note.fails(
        "%envspark."
            + call.formatted("function(rows) { message(strrep('x', 9000)); stop('first') }"));

    assertThat(
            note.fails(
                "%envspark."
                    + call.formatted(
                        "function(rows) { inner <- function(n) stop('bad row:\\nError code 7'); inner(3) }")))
        .contains(
            "On an executor:\nError: bad row:\nError code 7\nCall stack:\n  1: your function\n  2: inner(3)\n  3: stop(")
        .doesNotContain("first");
  }

  /** Every group fails, so the error that is shown must be that of the input that is kept. */
  @Test
  void theGroupThatFailedFailsAlikeOnTheDriver() throws Exception {
    String error =
        note.fails(
            """
            %envspark.r
            flowers <- data.frame(kind = as.character(iris$Species), size = iris$Sepal.Length, who = "PRIVATE")
            check <- function(rows, who, kind) stop("bad ", kind)
            f <- function(key, rows) { check; rows$size <- 0; do.call("check", list(rows, rows$who[[1]], key[[1]])) }
            gapplyCollect(repartition(createDataFrame(flowers), 5, column("kind")), "kind", f)
            """);
    String kind = World.find("(?<=Error: bad )\\w+", error);

    assertThat(error)
        .contains(
            "3: check(..., ..., ...)",
            "the group (\"" + kind + "\"), of 50 rows",
            "z.failedInput()")
        .doesNotContain("PRIVATE");
    assertThat(
            note.ok(
                """
                %envspark.r
                input <- z.failedInput()
                right <- flowers[flowers$kind == input[[1]][[1]], ]
                cat(isTRUE(all.equal(input[[2]][order(input[[2]]$size), ], right[order(right$size), ], check.attributes = FALSE)), "")
                cat(tryCatch(do.call(f, input), error = conditionMessage))
                """))
        .isEqualTo("TRUE bad " + kind);
    assertThat(note.ok("%envspark.session\nlogs")).doesNotContain("PRIVATE");
  }

  @Test
  void aBatchOrAnElementThatFailedIsKeptUpToTheLimit() throws Exception {
    assertThat(
            note.fails(
                "%envspark.r\ncollect(dapply(sql('select id * 1d x from range(0, 3, 1, 1)'), function(d) { d$x <- -1; stop('no') }, 'x double'))"))
        .contains("a batch of 3 rows");
    assertThat(note.ok("%envspark.r\ncat(z.failedInput()[[1]]$x)")).isEqualTo("0 1 2");

    note.fails(
        "%envspark.r\nf <- function(i) { i <- i - 613; stopifnot(i != 0) }\nspark.lapply(c(1, 613), f)");
    assertThat(note.ok("%envspark.r\ndput(z.failedInput())")).isEqualTo("list(613)\n");
    assertThat(note.fails("%envspark.r\ndebugonce(f); do.call(f, z.failedInput())"))
        .contains("nobody can answer", "i != 0 is not TRUE");

    assertThat(
            note.fails(
                "%envspark.r\nspark.lapply(list(rep(strrep('x', 1e6), 53)), function(texts) stop('no'))"))
        .contains("larger than the limit of 50 MB");
    assertThat(note.fails("%envspark.r\nz.failedInput()"))
        .contains("larger than the limit of 50 MB");
  }

  @Test
  void sparkApplysFailedInputHasItsContextAndKey() throws Exception {
    assertThat(
            note.fails(
                """
                %envspark.sparklyr
                f <- function(rows, context, k) { n <- nrow(rows); rows <- NULL; if (k == context$bad) stop(n, " bad"); n }
                ids <- dplyr::tbl(sc, dplyr::sql("select int(id div 3) k, concat('PRIV', 'ATE') who from range(0, 5, 1, 1)"))
                spark_apply(ids, f, group_by = "k", context = list(bad = 1), columns = list(k = "integer", n = "integer"))
                """))
        .contains("Error: 2 bad", "the group (k = 1), of 2 rows")
        .doesNotContain("PRIVATE");
    assertThat(note.ok("%envspark.session\nlogs")).doesNotContain("PRIVATE");
    assertThat(
            note.ok(
                "%envspark.sparklyr\ninput <- z.failedInput()\ncat(input[[1]]$who, tryCatch(do.call(f, input), error = conditionMessage))"))
        .isEqualTo("PRIVATE PRIVATE 2 bad");
  }

  @Test
  void aSegfaultShowsItsCallStackWithoutRows() throws Exception {
    assertThat(
            note.fails(
                """
                %envspark.r
                crash <- function(rows) tools::pskill(Sys.getpid(), 11)
                dapplyCollect(sql("select concat('PRIV', 'ATE')"), function(rows) { crash; do.call("crash", list(rows)) })
                """))
        .contains("R crashed: segfault", "1: your function", "3: crash(...)")
        .doesNotContain("PRIVATE", "unexpectedly");
    assertThat(note.ok("%envspark.session\nlogs")).doesNotContain("PRIVATE");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "r(profile=true)\ndapplyCollect(sql('select 1'), %s)",
        "sparklyr(profile=true)\nspark_apply(sdf_len(sc, 1), %s, columns = list(id = 'integer'))"
      })
  void aProfileNamesTheUsersFunctionsAndNoPlumbing(String call) throws Exception {
    assertThat(
            note.ok(
                "%envspark."
                    + call.formatted(
                        "function(rows) { nap <- function() Sys.sleep(0.5); nap(); rows }")))
        .containsPattern("\\d +Sys.sleep\n")
        .containsPattern("\\d +nap\n")
        .containsPattern("\\d +your function\n")
        .doesNotContain("withCallingHandlers", "call_user", "compute");
  }

  @Test
  void theDebuggerTakesItsCommandsInJupyter() throws Exception {
    Path folder = World.folder();
    World.write(folder.resolve("environment.yml"), SPEC);
    Path python = JupyterIT.installedJupyter().resolve("bin/python");
    Path script = World.resource("r_debugger.py");

    Run run = Run.of(Run.builder(World.withSpark(), python, script).directory(folder.toFile()));

    assertThat(run.succeeds().out())
        .containsSubsequence(
            "[1] 42",
            "object 'absent' not found",
            "y is 1, 0 unused>",
            "<ok , 0 unused>",
            "[1] 99",
            "<ok , 0 unused>")
        .doesNotContain("after Q");
  }

  @Test
  void aWrongNumberOfColumnsAndAWrongQueryAreSaidPlainly() throws Exception {
    assertThat(
            note.fails(
                "%envspark.r\ncollect(dapply(sql('select 1'), function(rows) data.frame(1, 2, 3), 'a double, b double'))"))
        .contains("The function returned 3 column(s), and its schema has 2.");
    assertThat(
            note.fails(
                "%envspark.r\ncollect(gapply(sql('select 1 k'), 'k', function(key, rows) data.frame(1), 'a double, b double'))"))
        .contains("The function returned 1 column(s), and its schema has 2.");
    assertThat(note.fails("%envspark.r\nsql('select nope from range(1)')"))
        .startsWith("AnalysisException: ")
        .contains("nope")
        .doesNotContain("org.apache", "\t");
  }
}
