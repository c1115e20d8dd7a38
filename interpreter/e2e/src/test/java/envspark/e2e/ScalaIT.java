package envspark.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Scala in a Zeppelin note on YARN, beside the other languages. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ScalaIT {
  private static final String SCALA = "%envspark.scala\n";

  private static final String ON_EXECUTORS =
      SCALA
          + """
          case class Person(name: String, age: Int)
          val k = 10
          val people = Seq(Person("a", 1), Person("bé", 2)).toDS()
          println(people.map(p => p.copy(age = p.age + k)).collect().toList)
          println(sc.parallelize(1 to 1).map(i => Person(sys.env("CONTAINER_ID").take(9), i)).first())
          people.createOrReplaceTempView("people")
          spark.udf.register("plus", (x: Int) => x + k)
          // The end.""";

  private static final String FROM_EXECUTORS =
      "List(Person(a,11), Person(bé,12))\nPerson(container,1)";
  private static final String MISTAKE = SCALA + "val fine = 1\n\nval wrong: Int = \"x\"";

  private static Note note;
  private final Path marker = World.marker();
  private final String mark =
      "java.nio.file.Files.write(java.nio.file.Paths.get(\"" + marker + "\"), Array[Byte](1))";

  @BeforeAll
  static void start() throws Exception {
    note = new Note(Zeppelin.shared());
    note.ok(World.ENV);
    note.ok("%envspark\nkept = spark.range(7)");
    note.ok(SCALA + "val mine = 42");
  }

  @AfterAll
  static void stop() throws Exception {
    note.close();
  }

  private static void assertNothingIsLost() throws Exception {
    assertThat(note.ok(SCALA + "println(mine + spark.range(1).count())")).startsWith("43");
    assertThat(note.ok("%envspark\nkept.count()")).isEqualTo("7\n");
  }

  @Test
  void classesAndClosuresRunOnExecutorsAndAreSharedWithTheOtherLanguages() throws Exception {
    assertThat(note.ok(ON_EXECUTORS)).startsWith(FROM_EXECUTORS);
    assertThat(note.run("%envspark.sql\nselect plus(max(age)) n from people").of("TABLE"))
        .containsExactly("n\n12\n");
    // A jar of the session's own gives its tasks another class loader from Spark 4 on.
    Path jar = World.CHECKOUT.resolve("interpreter/guard/target/envspark-guard-0.1.0-SNAPSHOT.jar");
    note.ok("%envspark.sql\nadd jar " + jar);
    note.ok("%envspark\nspark.udf.register('twice', lambda x: 2 * x, 'int')");
    assertThat(
            note.run(SCALA + "z.show(people.filter(_.age > 1).selectExpr(\"twice(plus(age)) n\"))")
                .succeeds()
                .of("TABLE"))
        .containsExactly("n\n24\n");
  }

  @Test
  void valuesCrossWholeOrNotAtAll() throws Exception {
    note.ok(
        SCALA
            + """
            z.put("scalaData", Map("n" -> Seq(1L << 40, 2L), "day" -> java.time.LocalDate.of(2020, 2, 29), "no" -> None))
            z.put("scalaFrame", spark.range(3))
            z.put("scalaObject", new Thread("own"))""");
    assertThat(
            note.ok(
                "%envspark\nz.put('pythonData', {'a': [1, 2], 'b': 0.1, 'c': None})\nprint(z.get('scalaData'), z.get('scalaFrame').count())"))
        .isEqualTo("{'n': [1099511627776, 2], 'day': datetime.date(2020, 2, 29), 'no': None} 3\n");
    assertThat(note.fails("%envspark\nz.get('scalaObject')")).contains("an object of type Thread");
    assertThat(
            note.ok(
                SCALA
                    + "println((z.get(\"pythonData\"), z.get(\"scalaObject\").asInstanceOf[Thread].getName))"))
        .startsWith("(Map(a -> List(1, 2), b -> 0.1, c -> null),own)");
  }

  @Test
  void formsAndCompletionWork() throws Exception {
    String paragraph =
        note.add(
            SCALA
                + "println((z.textbox(\"who\", \"sun\"), z.select(\"day\", Seq((1, \"Mon\"), (2, \"Tue\"))).asInstanceOf[Int] + 1))");
    assertThat(note.rerun(paragraph, Map.of()).text()).startsWith("(sun,2)");
    assertThat(note.rerun(paragraph, Map.of("who", "moon", "day", "2")).text())
        .startsWith("(moon,3)");
    try (Page page = new Page(note)) {
      assertThat(page.complete(SCALA + "sc.parallel")).contains("parallelize");
    }
  }

  @Test
  void errorsNameTheirLineOrCause() throws Exception {
    // Zeppelin leaves the paragraph's first line in, so this is the number in its editor.
    assertThat(note.fails(MISTAKE)).contains("On line 4", "type mismatch");
    assertThat(note.fails(SCALA + "println((1, ")).contains("middle of a statement");
    assertThat(note.fails(SCALA + "sc.range(0, 1, 1, 1).map(1 / _).collect()"))
        .contains("ArithmeticException: / by zero")
        .hasSizeLessThan(1000);
    assertThat(note.ok(SCALA + "// Nothing.")).isEmpty();
    assertThat(note.ok(SCALA + "println(scala.io.StdIn.readLine())")).isEqualTo("null\n");
  }

  @Test
  void aCancelEndsALoopOrAJobAndAnExitEndsOnlyItsCell() throws Exception {
    assertThat(note.cancelAt(marker, SCALA + mark + "\nwhile (true) {}").text())
        .contains("Cancelled");
    Files.delete(marker);
    String job = "sc.range(0, 1, 1, 1).foreach { _ => " + mark + "; Thread.sleep(600000) }";
    assertThat(
            note.cancelAt(marker, SCALA + "try " + job + " finally println(spark.range(5).count())")
                .text())
        .contains("5\n", "Cancelled");
    assertThat(note.fails(SCALA + "scala.util.Try(sys.exit(3))\nprintln(\"went on\")"))
        .contains("exit(3) has ended only this cell")
        .doesNotContain("went on");
    assertNothingIsLost();
  }

  @Test
  void aCancelLetsAnOverwriteFinishButNotTheRestOfItsCell() throws Exception {
    String paragraph =
        note.start(
            SCALA
                + """
                val slow = udf { (n: Long) => %s; while (new java.io.File("%s").exists) Thread.sleep(50); n }
                spark.range(1).select(slow($"id") as "n").write.mode("overwrite").saveAsTable("from_scala")
                println("went on")"""
                    .formatted(mark, marker));
    await().atMost(Duration.ofMinutes(2)).until(() -> Files.exists(marker));
    note.cancel(paragraph);
    await().during(Duration.ofSeconds(2)).until(() -> note.status(paragraph).equals("RUNNING"));
    Files.delete(marker);
    assertThat(note.result(paragraph).text()).contains("has finished").doesNotContain("went on");
    assertThat(note.run("%envspark.sql\nselect * from from_scala").of("TABLE"))
        .containsExactly("n\n0\n");
  }

  @Test
  @Order(Integer.MAX_VALUE)
  void codeThatIgnoresCancelsCostsOnlyScalasVariablesAndARestartClearsAll() throws Exception {
    // A cancel may land on any turn of a loop, so the loop that turns must be inside the try.
    String work = "{ " + mark + "; while (true) Thread.sleep(50) }";
    String paragraph =
        note.start(SCALA + "while (true) try " + work + " catch { case _: Throwable => }");
    await().atMost(Duration.ofMinutes(1)).until(() -> marker.toFile().length() > 0);
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofSeconds(1))
        .until(
            () -> {
              note.cancel(paragraph);
              return !note.status(paragraph).equals("RUNNING");
            });
    assertThat(note.result(paragraph).text()).contains("Scala was given up");
    assertThat(note.ok("%envspark\nkept.count()")).isEqualTo("7\n");
    assertThat(note.ok(ON_EXECUTORS)).startsWith(FROM_EXECUTORS);
    assertThat(note.ok("%envspark.session\nrestart")).contains("what Scala has loaded");
  }

  @Test
  void scala212WorksToo() throws Exception {
    Map<String, String> variables = Cluster.shared().variables();
    variables.put("SPARK_HOME", World.spark("3.5.5").toString());
    Run run =
        World.envspark(
            variables,
            "run",
            World.note(World.folder(), World.ENV, ON_EXECUTORS, SCALA + "spark.stop()", MISTAKE));
    assertThat(run.out()).as(run.err()).contains(FROM_EXECUTORS);
    assertThat(run.out() + run.err()).contains("On line 3: error: type mismatch");
  }
}
