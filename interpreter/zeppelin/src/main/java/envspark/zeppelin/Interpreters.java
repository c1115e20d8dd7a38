package envspark.zeppelin;

import envspark.packer.cache.TraceLog;
import envspark.packer.support.Traces;
import envspark.session.api.Cell;
import java.io.IOException;
import java.util.Properties;
import org.apache.zeppelin.interpreter.InterpreterException;
import org.apache.zeppelin.scheduler.SchedulerFactory;

/** Zeppelin tells a group's interpreters apart by their classes. */
public final class Interpreters {
  private Interpreters() {}

  /** {@code %envspark}, which also holds the sessions of the whole group. */
  public static final class Pyspark extends EnvsparkInterpreter {
    final Notes notes = new Notes(new NoteFiles(ServerSettings.read()));

    public Pyspark(Properties properties) {
      super(Cell.Kind.PYSPARK, properties);
    }

    @Override
    public void open() throws InterpreterException {
      Traces.keepWith(new TraceLog(System.getenv()));
      ServerWatch.start();
      notes.watchTrash();
      try {
        DeathNotice.arm(getInterpreterGroup().getId());
      } catch (IOException e) {
        throw new InterpreterException(e);
      }
    }

    @Override
    public void close() {
      DeathNotice.disarm();
      notes.close();
      // Each holds a thread of a fixed pool, and Zeppelin 0.10 would not give it back.
      SchedulerFactory.singleton().removeScheduler(getScheduler().getName());
    }
  }

  /** {@code %envspark.env}. */
  public static final class Env extends EnvsparkInterpreter {
    public Env(Properties properties) {
      super(Cell.Kind.ENV, properties);
    }
  }

  /** {@code %envspark.session}. */
  public static final class Settings extends EnvsparkInterpreter {
    public Settings(Properties properties) {
      super(Cell.Kind.SESSION, properties);
    }
  }

  /** {@code %envspark.sql}. */
  public static final class Sql extends EnvsparkInterpreter {
    public Sql(Properties properties) {
      super(Cell.Kind.SQL, properties);
    }
  }

  /** {@code %envspark.sh}. */
  public static final class Shell extends EnvsparkInterpreter {
    public Shell(Properties properties) {
      super(Cell.Kind.SH, properties);
    }
  }

  /** {@code %envspark.r}. */
  public static final class R extends EnvsparkInterpreter {
    public R(Properties properties) {
      super(Cell.Kind.R, properties);
    }
  }

  /** {@code %envspark.scala}. */
  public static final class Scala extends EnvsparkInterpreter {
    public Scala(Properties properties) {
      super(Cell.Kind.SCALA, properties);
    }
  }

  /** {@code %envspark.sparklyr}. */
  public static final class Sparklyr extends EnvsparkInterpreter {
    public Sparklyr(Properties properties) {
      super(Cell.Kind.SPARKLYR, properties);
    }
  }
}
