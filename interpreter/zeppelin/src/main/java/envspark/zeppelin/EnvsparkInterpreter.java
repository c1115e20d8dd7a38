package envspark.zeppelin;

import envspark.session.Cell;
import envspark.session.Session;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.zeppelin.interpreter.Interpreter;
import org.apache.zeppelin.interpreter.InterpreterContext;
import org.apache.zeppelin.interpreter.InterpreterException;
import org.apache.zeppelin.interpreter.InterpreterResult;
import org.apache.zeppelin.scheduler.Scheduler;
import org.apache.zeppelin.scheduler.SchedulerFactory;

/** Runs one kind of paragraph in its note's session. */
abstract class EnvsparkInterpreter extends Interpreter {
  private final Cell.Kind kind;
  private final Map<String, ParagraphOutput> running = new ConcurrentHashMap<>();

  EnvsparkInterpreter(Cell.Kind kind, Properties properties) {
    super(properties);
    this.kind = kind;
  }

  /** Starts nothing: Zeppelin also opens for completion, and loses a cancel while it opens. */
  @Override
  public void open() {}

  @Override
  public void close() {}

  @Override
  public InterpreterResult interpret(String text, InterpreterContext context)
      throws InterpreterException {
    ParagraphOutput output = new ParagraphOutput(context);
    running.put(key(context), output);
    try {
      return output.finish(
          session(context).run(Cell.of(kind, context.getLocalProperties(), text), output));
    } finally {
      running.remove(key(context), output);
    }
  }

  @Override
  public void cancel(InterpreterContext context) throws InterpreterException {
    ParagraphOutput output = running.get(key(context));
    if (output != null) {
      session(context).cancel(output);
    }
  }

  @Override
  public int getProgress(InterpreterContext context) {
    ParagraphOutput output = running.get(key(context));
    return output == null ? 0 : output.percent();
  }

  @Override
  public FormType getFormType() {
    return FormType.NATIVE;
  }

  /** One queue for the whole group, so that a note's paragraphs keep their order. */
  @Override
  public Scheduler getScheduler() {
    return SchedulerFactory.singleton()
        .createOrGetFIFOScheduler("envspark-" + getInterpreterGroup().getId());
  }

  private Session session(InterpreterContext context) throws InterpreterException {
    return getInterpreterInTheSameSessionByClassName(Interpreters.Pyspark.class)
        .notes
        .session(context, getProperties());
  }

  private static String key(InterpreterContext context) {
    return context.getNoteId() + "/" + context.getParagraphId();
  }
}
