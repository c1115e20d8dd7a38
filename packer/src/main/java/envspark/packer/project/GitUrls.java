package envspark.packer.project;

/** Repositories as pip names them. */
final class GitUrls {
  private GitUrls() {}

  /** The {@code revision} and the {@code subdirectory} may be empty. */
  static String forPip(String repository, String revision, String subdirectory) {
    String url = repository.replaceFirst("^git\\+", "");
    return "git+"
        + (url.contains("://") ? url : "ssh://" + url.replaceFirst(":", "/"))
        + (revision.isEmpty() || url.endsWith("@" + revision) ? "" : "@" + revision)
        + (subdirectory.isEmpty() ? "" : "#subdirectory=" + subdirectory);
  }
}
