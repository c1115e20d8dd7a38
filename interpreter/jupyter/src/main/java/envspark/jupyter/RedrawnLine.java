package envspark.jupyter;

/**
 * Follows the last printed line while a program, such as tqdm, redraws it with carriage returns.
 */
final class RedrawnLine {
  private static final int LONGEST = 1000;

  private String text = "";
  private boolean redrawn;

  void add(String printed) {
    int lineStart = printed.lastIndexOf('\n') + 1;
    if (lineStart > 0) {
      end();
    }
    String rest = printed.substring(lineStart);
    redrawn |= rest.contains("\r");
    // A carriage return at the end leaves the text on the screen, until more comes.
    String all = text + rest;
    text = all.substring(all.replaceFirst("\r+$", "").lastIndexOf('\r') + 1);
    if (text.length() > LONGEST) {
      end();
    }
  }

  /** Other output has come after the line. */
  void end() {
    text = "";
    redrawn = false;
  }

  /** What to print to draw it again. Empty if there is no such line. */
  String text() {
    return redrawn && !text.isBlank() ? text : "";
  }
}
