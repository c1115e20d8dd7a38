package envspark.driver.udfs;

import com.fasterxml.jackson.databind.JsonNode;
import envspark.driver.support.TaskReport;
import envspark.driver.support.Wire;
import java.io.IOException;

/**
 * One task's report of the call that failed. Its first line is JSON with the fields below. The rest
 * is the worker's own format, which only the same language reads again.
 */
public final class FailedInput {
  final TaskReport task;
  final byte[] content;

  /** "Python" or "R". */
  final String language;

  /** A part of the error's message, by which it can be found in Spark's report. */
  final String error;

  /** The sentences for the end of the error. They hold no rows, but may hold a group's key. */
  public final String hint;

  /** R's error with its call stack. Empty for Python, whose own is in Spark's report. */
  public final String log;

  /** False where the input is too large or cannot be saved. The hint then says so. */
  final boolean kept;

  FailedInput(TaskReport task, byte[] content) throws IOException {
    this.task = task;
    this.content = content;
    int end = 0;
    while (end < content.length && content[end] != '\n') {
      end++;
    }
    JsonNode header = Wire.JSON.readTree(content, 0, end);
    language = header.path("language").asText();
    error = header.path("error").asText();
    hint = header.path("hint").asText();
    log = header.path("log").asText();
    kept = header.path("kept").asBoolean();
  }
}
