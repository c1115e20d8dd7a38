package envspark.session;

import envspark.launch.protocol.FromWorker;
import envspark.launch.protocol.ToWorker;
import envspark.packer.support.EnvsparkException;
import envspark.session.api.Cell;
import envspark.session.engine.Engine;
import envspark.session.execution.CellContext;
import envspark.session.state.Installs;
import envspark.session.state.SettingChanges;
import envspark.session.worker.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Answers what workers ask, on the thread whose turn it is. */
final class WorkerRequests implements Worker.Requests {
  private final Engine engine;
  private final SettingChanges settings;
  private final Installs installs;
  private final SharedValues shared;
  private final CellContext context;

  /** False between cells, when only a worker's background threads ask. */
  private final boolean inCell;

  WorkerRequests(
      Engine engine,
      SettingChanges settings,
      Installs installs,
      SharedValues shared,
      CellContext context,
      boolean inCell) {
    this.engine = engine;
    this.settings = settings;
    this.installs = installs;
    this.shared = shared;
    this.context = context;
    this.inCell = inCell;
  }

  /** The same for a hidden request, which must not start Spark. */
  Worker.Requests withoutSpark() {
    WorkerRequests all = this;
    return new Worker.Requests() {
      @Override
      public @Nullable Object answer(FromWorker.Question question)
          throws IOException, InterruptedException {
        if (question instanceof FromWorker.NeedSpark) {
          throw new EnvsparkException(
              "A hidden request cannot start Spark. Run this code as a cell, or send it with store_history on.");
        }
        return all.answer(question);
      }

      @Override
      public String explain(String report) {
        return all.explain(report);
      }

      @Override
      public void cancelSpark(Worker.Interruption code) throws IOException {
        all.cancelSpark(code);
      }
    };
  }

  @Override
  public @Nullable Object answer(FromWorker.Question question)
      throws IOException, InterruptedException {
    if (question instanceof FromWorker.NeedSpark) {
      return spark((FromWorker.NeedSpark) question);
    } else if (question instanceof FromWorker.Form) {
      return context.output().form(((FromWorker.Form) question).form);
    } else if (question instanceof FromWorker.Z) {
      FromWorker.Z call = (FromWorker.Z) question;
      return call.method.equals("failedInput")
          ? failedInput(call.arguments.path(0).asText())
          : shared.call(call.method, call.arguments);
    } else if (question instanceof FromWorker.DropResults) {
      engine.freshness.drop(((FromWorker.DropResults) question).changed);
      return null;
    } else if (!inCell) { // No cancel could reach it, and every cell would wait behind it.
      throw new EnvsparkException(
          "A thread cannot install packages, run a SQL magic or ask for input once its cell has ended. Do that in a cell.");
    } else if (question instanceof FromWorker.NeedTool) {
      return engine.workers.tool(((FromWorker.NeedTool) question).name).toString();
    } else if (question instanceof FromWorker.RunSql) {
      FromWorker.RunSql sql = (FromWorker.RunSql) question;
      engine.runSqlWithin(
          Cell.of(Cell.Kind.SQL, Cell.parseMagicOptions(sql.options), sql.text),
          sql.show,
          new SqlSources(engine, shared));
      return null;
    } else if (question instanceof FromWorker.Install) {
      return installs.run((FromWorker.Install) question);
    }
    FromWorker.Input input = (FromWorker.Input) question;
    return context.output().input(input.prompt, input.password);
  }

  /** Returns a private file, which the worker deletes once it has read it. */
  private String failedInput(String language) throws IOException, InterruptedException {
    Path file = shared.newFile();
    try {
      engine.spark.saveFailedInput(language, file);
      return file.toString();
    } catch (IOException | InterruptedException | RuntimeException e) {
      Files.deleteIfExists(file);
      throw e;
    }
  }

  private ToWorker.Attachment spark(FromWorker.NeedSpark need)
      throws IOException, InterruptedException {
    return (need.use ? settings.useSpark(need.settings) : engine.spark.await()).attach(need.client);
  }

  @Override
  public String explain(String report) {
    return engine.spark.explain(report);
  }

  @Override
  public void cancelSpark(Worker.Interruption code) throws IOException {
    engine.spark.cell().cancel(code);
  }
}
