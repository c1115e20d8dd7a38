package envspark.session.engine;

import static java.util.Objects.requireNonNull;

import envspark.launch.SparkSettings;
import envspark.launch.workspace.Workspace;
import envspark.session.settings.Settings;
import java.io.Closeable;
import java.io.IOException;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

/**
 * The workspace and the settings that are in effect, with which every new worker and application
 * starts. Nothing else keeps them: the other classes of a session ask here.
 */
public final class CurrentWorkspace implements Closeable {
  final EarlierWorkspaces earlier = new EarlierWorkspaces();
  private @Nullable Workspace workspace;
  private @Nullable Settings settings;
  private @Nullable SparkSettings sparkSettings;

  CurrentWorkspace() {}

  /** False until the notebook has named an environment. */
  public boolean isPresent() {
    return workspace != null;
  }

  public Workspace get() {
    return requireNonNull(workspace);
  }

  void moveTo(Workspace next) throws IOException {
    Workspace left = workspace;
    if (!next.equals(left)) {
      workspace = next.retain();
      if (left != null) {
        earlier.add(left, next);
      }
    }
  }

  /** Reads the site's spark-defaults.conf again, and puts the notebook's settings over it. */
  void useSettings(Settings next) throws IOException {
    sparkSettings = get().settings(next.spark());
    settings = next;
  }

  Settings settings() {
    return requireNonNull(settings);
  }

  /** The site's settings and the notebook's together. */
  public SparkSettings sparkSettings() {
    return requireNonNull(sparkSettings);
  }

  @Override
  public void close() throws IOException {
    IOUtils.close(earlier, workspace);
    workspace = null;
  }
}
