/**
 * One notebook's environment, Spark application and workers. Hosts only translate: they turn what
 * the user typed into a {@link envspark.session.api.Cell}, and show what comes to their {@link
 * envspark.session.api.Output}.
 *
 * <pre>{@code
 * try (Session session = new Session(host)) {
 *   session.run(Cell.of(Cell.Kind.ENV, Map.of(), "dependencies: [python=3.13]"), output);
 *   session.run(Cell.of(Cell.Kind.PYSPARK, Map.of(), "sc.range(10).sum()"), output);
 * }
 * }</pre>
 */
package envspark.session;
