package envspark.cli;

import java.util.List;

/** A notebook that has been rewritten in envspark's own cells. */
final class Conversion {
  /** The whole of the new file. */
  final String text;

  /** What a person should look at. Each names its cell. */
  final List<String> remarks;

  Conversion(String text, List<String> remarks) {
    this.text = text;
    this.remarks = remarks;
  }
}
