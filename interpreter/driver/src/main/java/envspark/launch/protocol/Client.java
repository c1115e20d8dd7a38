package envspark.launch.protocol;

/** The libraries that attach to a driver. */
public enum Client {
  PYSPARK,
  SPARKR,
  SPARKLYR,
  /** Scala runs in the driver itself. The session attaches, and talks to it as to a worker. */
  SCALA
}
