package envspark.packer.model;

import static java.util.stream.Collectors.toList;

import com.google.auto.value.AutoValue;
import envspark.packer.support.Digests;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Exactly what an environment holds. Its {@link #hash} is the environment's identity. */
@AutoValue
public abstract class Lock {
  Lock() {}

  /** A conda subdir, such as {@code linux-64}. */
  public abstract String platform();

  /** In the order to install them. */
  public abstract List<CondaPackage> conda();

  public abstract List<PipPackage> pip();

  /** In the order to build them. */
  public abstract List<RPackage> r();

  public abstract Map<String, String> variables();

  public static Lock of(
      String platform,
      List<CondaPackage> conda,
      List<PipPackage> pip,
      Map<String, String> variables) {
    return of(platform, conda, pip, List.of(), variables);
  }

  private static Lock of(
      String platform,
      List<CondaPackage> conda,
      List<PipPackage> pip,
      List<RPackage> r,
      Map<String, String> variables) {
    return new AutoValue_Lock(
        platform,
        List.copyOf(conda),
        List.copyOf(pip),
        List.copyOf(r),
        Collections.unmodifiableMap(new TreeMap<>(variables)));
  }

  public static boolean isVariableName(String name) {
    return name.matches("[A-Za-z_][A-Za-z0-9_]*");
  }

  public final Lock withVariables(Map<String, String> variables) {
    return of(platform(), conda(), pip(), r(), variables);
  }

  public final Lock withPip(List<PipPackage> pip) {
    return of(platform(), conda(), pip, r(), variables());
  }

  public final Lock withR(List<RPackage> r) {
    return of(platform(), conda(), pip(), r, variables());
  }

  public final Lock withUrls(UnaryOperator<String> change) {
    return of(
        platform(),
        conda().stream().map(p -> p.at(change.apply(p.url()))).collect(toList()),
        pip().stream().map(p -> p.at(change.apply(p.url()))).collect(toList()),
        r().stream().map(p -> p.at(change.apply(p.url()))).collect(toList()),
        variables());
  }

  public final List<String> urls() {
    return Stream.of(
            conda().stream().map(CondaPackage::url),
            pip().stream().map(PipPackage::url),
            r().stream().map(RPackage::url))
        .flatMap(urls -> urls)
        .collect(toList());
  }

  /** Covers what is installed. Order, mirrors and credentials do not count. */
  public final String hash() {
    Set<String> parts = identities();
    parts.add("platform " + platform());
    variables().forEach((name, value) -> parts.add("variable " + name + "=" + value));
    return Digests.key(parts);
  }

  private Set<String> identities() {
    Set<String> identities = new TreeSet<>();
    conda().forEach(p -> identities.add(p.identity()));
    pip().forEach(p -> identities.add(p.identity()));
    r().forEach(p -> identities.add(p.identity()));
    return identities;
  }
}
