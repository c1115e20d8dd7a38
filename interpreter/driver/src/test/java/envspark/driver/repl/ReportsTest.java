package envspark.driver.repl;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ReportsTest {
  private static final String MISMATCH =
      "<console>:27: error: type mismatch;\n found   : String\n       val b: Int = \"x\"\n                    ^\n";

  @Test
  void aMessageOfScala212GetsTheCellsOwnLine() {
    assertThat(Reports.withCellsLines(MISMATCH + MISMATCH, "val a = 1\r\n\r\n  val b: Int = \"x\""))
        .isEqualTo(MISMATCH.replace("<console>:27", "On line 3").repeat(2));
  }

  @Test
  void aLineThatTheCellHasTwiceGetsNoNumber() {
    assertThat(Reports.withCellsLines(MISMATCH, "val b: Int = \"x\"\nval b: Int = \"x\""))
        .isEqualTo(MISMATCH.replace("<console>:27: ", ""));
  }

  @Test
  void onlyTheFramesOfTheUsersLibrariesStay() {
    assertThat(
            Reports.withoutSparksFrames(
                """
                java.lang.IllegalStateException: no
                  at org.example.Rates.find(Rates.java:3)
                  at $anonfun$res0$1(<console>:1)
                  at org.apache.spark.rdd.RDD.collect(RDD.scala:1)
                  at java.base/java.lang.Thread.run(Thread.java:1)
                  ... 42 elided
                """))
        .containsExactly(
            "java.lang.IllegalStateException: no", "  at org.example.Rates.find(Rates.java:3)");
  }
}
