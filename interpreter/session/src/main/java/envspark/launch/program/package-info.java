/**
 * Spark for a program under {@code envspark exec}, such as pytest or Rscript.
 *
 * <pre>
 * program (Python or R, with {@link envspark.launch.program.Hooks})
 *    │ starts, at its first Spark session, and writes requests to its stdin
 *    ▼
 * envspark attach ({@link envspark.launch.program.ProgramSpark}) ──launches──▶ driver JVM
 *    │ answers with the driver's port and secret                                   ▲
 *    ▼                                                                             │
 * program ──────────────────────────── pyspark, SparkR or sparklyr ────────────────┘
 * </pre>
 *
 * <p>So a program that never starts Spark starts no JVM, and one that does gets the same driver as
 * a notebook.
 */
package envspark.launch.program;
