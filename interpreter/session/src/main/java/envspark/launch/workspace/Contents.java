package envspark.launch.workspace;

import com.google.auto.value.AutoValue;
import envspark.packer.model.Change;
import envspark.packer.model.Lock;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The facts about a workspace that decide whether running processes can move to another. */
@AutoValue
public abstract class Contents {
  Contents() {}

  /** The hash of the environment. */
  public abstract String hash();

  /** Empty for an environment that was installed or packed by someone else. */
  public abstract Optional<Lock> lock();

  public abstract boolean slim();

  public abstract boolean hasR();

  public abstract String sparkVersion();

  /** The code's zips, which are named by their content. */
  public abstract List<String> code();

  /** The names of the process variables, once it is activated. */
  public abstract Set<String> variables();

  /** Whether executors would get the same files of the two environments. */
  public final boolean hasSameFiles(Contents other) {
    return hash().equals(other.hash()) && slim() == other.slim();
  }

  /** Whether executors that have this would need an update in order to have the {@code other}. */
  public final boolean needsUpdateFor(Contents other) {
    return !hasSameFiles(other) || !code().equals(other.code());
  }

  /** The packages that differ. None are known where one of the two has no lock. */
  public final List<Change> changesTo(Contents other) {
    return lock().isPresent() && other.lock().isPresent()
        ? Change.between(lock().get(), other.lock().get())
        : List.of();
  }

  public static Contents of(
      String hash,
      Optional<Lock> lock,
      boolean slim,
      boolean hasR,
      String sparkVersion,
      List<String> code,
      Set<String> variables) {
    return new AutoValue_Contents(
        hash, lock, slim, hasR, sparkVersion, List.copyOf(code), Set.copyOf(variables));
  }
}
